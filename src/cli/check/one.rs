//! The verdict on one mapper and reducer.

use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::CheckArgs;
use crate::check::SliceProgress;
use crate::cli::args::destination;
use crate::cli::status::Status;
use crate::report::{Format, verdict_json, verdict_text};
use crate::streaming::Site;
use crate::text::escape_controls;

impl CheckArgs {
    pub(super) fn check_one(&self) -> Result<Status> {
        ensure!(self.format() != Format::Csv, "one verdict is printed as text or json; csv is for the table of --each");
        let commands = self.commands()?;
        let bar = ProgressBar::new_spinner().with_message("Trying the scripts").with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(120));
        let style = ProgressStyle::with_template("The sample passes. Now every line: {wide_bar} {percent}%")?;
        let verdict = self.exercise(None)?.0.judge(&commands, &Site::default(), |SliceProgress { done, total }| {
            bar.set_style(style.clone());
            bar.set_length(total);
            bar.set_position(done);
        })?;
        bar.finish_and_clear();

        let mut destination = destination(self.output.as_deref())?;
        let has_colour = destination.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let text = match self.format() {
            Format::Json | Format::Jsonl if destination.is_terminal() => {
                format!("{}\n", escape_controls(&verdict_json(&verdict).to_string()))
            }
            Format::Json | Format::Jsonl => format!("{}\n", verdict_json(&verdict)),
            _ => verdict_text(&verdict, has_colour),
        };
        destination.put(text.as_bytes())?;
        destination.finish()?;
        Ok(if verdict.faults.is_empty() { Status::Complete } else { Status::Flawed })
    }
}
