//! The user's own jobs, as the command line gives them. Each job of a chain reads what the one before it wrote.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::rules::{Cut, Streaming};
use super::script::{Script, Site};
use crate::input::Source;

/// How long a script may take over one line, or one small input, unless the user says.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Chain {
    /// At least one.
    pub jobs: Vec<ScriptJob>,
    pub site: Site,
    pub timeout: Option<Duration>,
}

/// Shell commands, and Hadoop's options for them.
#[derive(Clone, Debug)]
pub struct ScriptJob {
    pub mapper: String,
    pub combiner: Option<String>,
    /// A map-only job has none.
    pub reducer: Option<String>,
    pub streaming: Streaming,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScriptRole {
    Mapper,
    Combiner,
    Reducer,
}

impl Chain {
    pub fn time_limit(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// The files that the commands name.
    pub fn files(&self) -> impl Iterator<Item = Arc<Source>> {
        let paths = self.commands().flat_map(Script::words_of).filter_map(|word| self.site.file(&word));
        paths.flat_map(|path| Source::at(&path, None))
    }

    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.jobs.iter().flat_map(ScriptJob::commands).flatten()
    }
}

impl ScriptJob {
    /// In the order of [`ScriptRole`].
    pub fn commands(&self) -> [Option<&str>; 3] {
        [Some(&self.mapper), self.combiner.as_deref(), self.reducer.as_deref()]
    }

    /// Likewise.
    pub fn scripts(&self, site: &Site) -> [Option<Script>; 3] {
        self.commands().map(|command| command.map(|command| Script::new(command, site)))
    }

    /// How the lines of its output are cut into key and value.
    pub fn output_cut(&self) -> &Cut {
        if self.reducer.is_some() { &self.streaming.from_reducer } else { &self.streaming.from_mapper }
    }

    pub fn reducers(&self) -> u32 {
        if self.reducer.is_some() { self.streaming.reducers.unwrap_or(1) } else { 0 }
    }
}

impl ScriptRole {
    /// What the script does.
    pub fn stage(self) -> &'static str {
        match self {
            Self::Mapper => "map",
            Self::Combiner => "combine",
            Self::Reducer => "reduce",
        }
    }
}

impl fmt::Display for ScriptRole {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Mapper => "mapper",
            Self::Combiner => "combiner",
            Self::Reducer => "reducer",
        })
    }
}
