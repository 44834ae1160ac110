//! From a command as it was typed to a process, in the folder where it runs.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

use bstr::ByteSlice;
use hashbrown::HashMap;
use itertools::Itertools;
use tempfile::TempDir;

use super::confine::Access;
use super::fork_server::{Channel, is_python, server_line};
use super::group::ProcessGroup;
use super::readable::{children, toolchain};
use crate::input::lock;

const SOURCE_BYTES: u64 = 1 << 20;
/// The largest file that a confined script may write, in the 512-byte blocks of `ulimit -f`.
const MOST_FILE_BLOCKS: u64 = (256 << 20) / 512;
/// How the names of the variables start that a confined script inherits. Others may hold passwords.
const INHERITED: [&str; 9] =
    ["LANG", "LC_", "TZ", "PYTHON", "PYENV_", "ASDF_", "PERL5LIB", "JAVA_HOME", "LD_LIBRARY_PATH"];

/// Where scripts run. The default is the current folder.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// Each run gets a scratch folder with links to this folder's contents, as a task gets those that `-files` names.
    pub folder: Option<PathBuf>,
    /// Where the scratch folders are made.
    pub scratch_parent: PathBuf,
    /// Further files that are linked there, and may be read.
    pub shared: Vec<PathBuf>,
    /// Further variables for the scripts.
    pub environment: Vec<(String, String)>,
    /// If scripts are confined: what they must not read even if it lies among programs. Each path is canonical.
    pub secrets: Option<Vec<PathBuf>>,
}

pub struct Script {
    pub typed: String,
    /// What the shell is given.
    pub(super) line: String,
    /// What starts a fork server for it, if it can have one.
    pub(super) server_line: Mutex<Option<String>>,
    pub(super) idle_servers: Mutex<Vec<(Process, Channel)>>,
    search_path: OsString,
    site: Site,
    /// If the script is confined.
    readable: Option<Vec<PathBuf>>,
}

/// A started command. Its processes end before its folder is removed.
pub(super) struct Process {
    pub group: ProcessGroup,
    /// With the number of links that were put in it.
    scratch: Option<(TempDir, usize)>,
}

impl Process {
    pub fn has_clean_folder(&self) -> bool {
        self.scratch.iter().all(|(folder, links)| {
            let entries = children(folder.path()).collect_vec();
            entries.len() == *links && entries.iter().all(|entry| entry.is_symlink())
        })
    }
}

impl Site {
    /// The file that a word of a command names.
    pub fn file(&self, word: &str) -> Option<PathBuf> {
        let path = self.folder.as_deref().unwrap_or(Path::new("")).join(word);
        path.is_file().then_some(path)
    }

    fn source(&self, word: &str) -> Option<String> {
        let mut bytes = Vec::new();
        std::fs::File::open(self.file(word)?).ok()?.take(SOURCE_BYTES).read_to_end(&mut bytes).ok()?;
        (!bytes.contains(&0)).then(|| bytes.to_str_lossy().into_owned())
    }

    fn scratch(&self) -> io::Result<Option<TempDir>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let scratch = TempDir::with_prefix_in("task-", &self.scratch_parent)?;
        let files = children(folder).chain(self.shared.iter().cloned());
        for file in files.unique_by(|file| file.file_name().map(ToOwned::to_owned)) {
            symlink(&file, scratch.path().join(file.file_name().unwrap_or_default()))?;
        }
        Ok(Some(scratch))
    }
}

impl Script {
    pub fn new(typed: &str, site: &Site) -> Self {
        let words = Self::words_of(typed);
        let first = words.first().map_or("", String::as_str);
        let source = site.source(first);
        let shebang = source.as_deref().and_then(|source| source.strip_prefix("#!")?.split('\n').next());
        let interpreter = shebang.unwrap_or("/bin/sh").trim_matches([' ', '\t']).splitn(2, [' ', '\t']).collect_vec();

        // Hadoop makes a script in the task's folder executable. Naming its interpreter leaves the user's file alone.
        let is_executable = |path: PathBuf| path.metadata().is_ok_and(|it| it.permissions().mode() & 0o100 != 0);
        let needs_interpreter =
            source.is_some() && !first.starts_with('/') && !site.file(first).is_some_and(is_executable);
        let start =
            shlex::try_join(interpreter.iter().map(|word| word.trim_start())).ok().filter(|_| needs_interpreter);
        let line = start.map_or(typed.to_owned(), |start| format!("{start} {typed}"));

        let is_started_by_shebang =
            shebang.is_some() && (needs_interpreter || site.file(first).is_some_and(is_executable));
        let server_line =
            server_line(typed, if is_started_by_shebang { &interpreter } else { &[] }, |word| site.source(word));

        let programs =
            words.iter().map(String::as_str).chain(interpreter).filter(|word| !word.contains('/')).collect_vec();
        let mut folders = programs.iter().filter_map(|program| folder_behind_shim(program)).collect_vec();
        folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
        let readable = site.secrets.as_deref().map(|secrets| {
            let found = programs.iter().copied().chain([first].into_iter().filter(|first| first.starts_with('/')));
            let real = found.flat_map(which::which).flat_map(std::fs::canonicalize);
            let installed =
                real.filter_map(|program| Some(program.parent()?.to_owned())).filter(|it| it.ends_with("bin"));
            let own = site.folder.iter().chain(&site.shared).cloned();
            let named = words.iter().filter(|word| word.starts_with('/')).filter_map(|word| site.file(word));
            toolchain(folders.iter().cloned().chain(installed), secrets).into_iter().chain(own).chain(named).collect()
        });
        // Hadoop finds `mapper.py` in the task's folder.
        let search_path = std::env::join_paths(folders.into_iter().chain([".".into()])).unwrap_or_default();
        Self {
            typed: typed.to_owned(),
            line,
            server_line: server_line.into(),
            idle_servers: Mutex::default(),
            search_path,
            site: site.clone(),
            readable,
        }
    }

    pub fn words_of(command: &str) -> Vec<String> {
        shlex::split(command).unwrap_or_default()
    }

    pub(super) fn can_fork(&self) -> bool {
        lock(&self.server_line).is_some()
    }

    pub fn is_confined(&self) -> bool {
        self.readable.is_some()
    }

    /// The name and text of each script that the command names.
    pub fn sources(&self) -> Vec<(String, String)> {
        Self::words_of(&self.typed)
            .into_iter()
            .filter_map(|word| Some((word.clone(), self.site.source(&word)?)))
            .collect()
    }

    pub(super) fn spawn(
        &self,
        line: &str,
        variables: &[(String, String)],
        [stdin, stdout, stderr]: [Stdio; 3],
    ) -> io::Result<Process> {
        let (scratch, mut command, mut line) = (self.site.scratch()?, Command::new("/bin/sh"), line.to_owned());
        let links = scratch.iter().flat_map(|scratch| children(scratch.path())).count();
        if self.is_confined() {
            let is_inherited =
                |name: &OsString| INHERITED.iter().any(|start| name.to_string_lossy().starts_with(start));
            command.env_clear().envs(std::env::vars_os().filter(|(name, _)| is_inherited(name)));
            line = format!("ulimit -f {MOST_FILE_BLOCKS}; ulimit -c 0; {line}");
        }
        if let Some(scratch) = &scratch {
            command.current_dir(scratch).env("TMPDIR", scratch.path());
            command.envs(self.is_confined().then_some(("HOME", scratch.path())));
        }
        // Otherwise a set is printed in another order on each run, and no two runs can be compared.
        command.env("PYTHONHASHSEED", "0");
        // Containers often set this, and then each `print` is two writes to the pipe.
        command.env_remove("PYTHONUNBUFFERED");
        command
            .args(["-c", &line])
            .env("PATH", &self.search_path)
            .envs(variables.iter().chain(&self.site.environment).cloned());
        let access = self.readable.as_deref().zip(scratch.as_ref());
        let access = access.map(|(readable, scratch)| Access { readable, scratch: scratch.path() });
        let group = ProcessGroup::start(command.stdin(stdin).stdout(stdout).stderr(stderr), access.as_ref())?;
        Ok(Process { group, scratch: scratch.map(|scratch| (scratch, links)) })
    }
}

/// The folder of the Python that `program` starts, if it is a version manager's shim. A shim takes several times as
/// long to start as Python does, so it is asked once.
fn folder_behind_shim(program: &str) -> Option<PathBuf> {
    static KNOWN: LazyLock<Mutex<HashMap<String, Option<PathBuf>>>> = LazyLock::new(Mutex::default);
    let ask = || {
        let shim = which::which(program).ok().filter(|path| path.parent().is_some_and(|it| it.ends_with("shims")))?;
        let question = ["-S", "-c", "import sys; sys.stdout.write(sys.executable)"];
        let answer = Command::new(shim).args(question).stdin(Stdio::null()).output().ok()?.stdout;
        Some(answer.to_path().ok()?.parent()?.to_owned())
    };
    is_python(program).then(|| lock(&KNOWN).entry(program.to_owned()).or_insert_with(ask).clone()).flatten()
}
