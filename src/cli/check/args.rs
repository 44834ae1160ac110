//! The flags of `joinscope check`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum, ValueHint};
use itertools::Itertools;

use crate::check::{Exercise, Student};
use crate::cli::args::WorkArgs;
use crate::cli::launch::Looks;
use crate::cli::scripts::AnswerArgs;
use crate::input::{Source, refuse_output_among};
use crate::report::Format;

const EXAMPLES: &str = "\
Without --each, the scripts run on this machine with your own rights.

Examples:
  joinscope generate demo --scripts
  joinscope check --mapper demo/campus_mapper.py --reducer demo/lucky_reducer.py
  joinscope check words.txt --mapper m.py --reducer r.py --solution-mapper key/m.py --solution-reducer key/r.py
  joinscope check --each 'class/*' --mapper m.py --reducer r.py file1.log file2.log --feedback feedback.txt";
const CHECKING: &str = "Checking";
const CLASS: &str = "A class";

/// Find the faults in your own mapper and reducer, or in a whole class's
#[derive(Args, Clone)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("mapper", |arg| arg.required(true)))]
#[command(mut_arg("combiner", |arg| arg.help("Likewise; it is tried once, twice and never")))]
#[command(mut_arg("maps", |arg| arg.help("How many splits each file is cut into, where splits are tried [default: 2]")))]
#[command(mut_arg("timeout", |arg| arg.help("How long one run of a script may take, and again for each MiB that it reads [default: 10]")))]
pub struct CheckArgs {
    #[command(flatten)]
    pub work: WorkArgs,
    #[command(flatten)]
    pub(super) answer: AnswerArgs,

    /// Of a large input, check only the sample
    #[arg(long, help_heading = CHECKING)]
    quick: bool,
    /// Step through the smallest input that shows the first fault, or the one named
    #[arg(long, value_name = "FAULT", num_args = 0..=1, require_equals = true, conflicts_with = "each", help_heading = CHECKING)]
    pub(super) explore: Option<Option<String>>,
    #[command(flatten)]
    pub(super) looks: Looks,

    /// Check the scripts inside each of these folders, confined; {} in an input's path is the folder
    #[arg(long, value_name = "GLOB", help_heading = CLASS)]
    pub(super) each: Option<PathBuf>,
    /// Leave each report in its folder under this name; as JSON if it ends in .json
    #[arg(long, value_name = "NAME", requires = "each", help_heading = CLASS)]
    pub(super) feedback: Option<PathBuf>,
    /// Run the class's scripts with your own rights
    #[arg(long, requires = "each", help_heading = CLASS)]
    pub(super) unconfined: bool,

    /// Text or json for one verdict; any for a class's table [default: text, or by the extension of -o]
    #[arg(long, ignore_case = true, help_heading = "Output")]
    format: Option<VerdictFormat>,
    /// Write the verdict or the table to a file, whole or not at all
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    pub(super) output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum VerdictFormat {
    #[value(alias = "table")]
    Text,
    Plain,
    Csv,
    Json,
    Jsonl,
}

impl CheckArgs {
    /// With `student`, `{}` in a path is that student's folder. Also returns the inputs' files.
    pub(super) fn exercise(&self, student: Option<&Student>) -> Result<(Exercise, Vec<PathBuf>)> {
        let (exercise, files) = self.answer.exercise(&self.work, student, self.quick)?;
        if let Some(output) = &self.output {
            let arguments = self.work.join.paths().map(|path| student.map_or(path.clone(), |it| it.own(path)));
            let sources =
                files.iter().flat_map(|file| Source::at(file, None)).chain(self.work.chain()?.files().collect_vec());
            refuse_output_among(output, &arguments.collect_vec(), &sources.collect_vec())?;
        }
        Ok((exercise, files))
    }

    /// The paths of the inputs, and of any expected file.
    pub(super) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.work.join.paths().chain(&self.answer.expected)
    }

    pub(super) fn format(&self) -> Format {
        match self.format {
            None => {
                self.output.as_deref().map(Format::of_path).filter(|it| *it != Format::Plain).unwrap_or(Format::Table)
            }
            Some(VerdictFormat::Text) => Format::Table,
            Some(VerdictFormat::Plain) => Format::Plain,
            Some(VerdictFormat::Csv) => Format::Csv,
            Some(VerdictFormat::Json) => Format::Json,
            Some(VerdictFormat::Jsonl) => Format::Jsonl,
        }
    }
}
