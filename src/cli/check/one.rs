//! The verdict on one mapper and reducer.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::CheckArgs;
use crate::check::{Evidence, Exercise, Fault, SliceProgress};
use crate::cli::args::destination;
use crate::cli::launch::{allows_colour, has_screen};
use crate::cli::repeat::typed_command_line;
use crate::cli::status::Status;
use crate::report::{Format, verdict_json, verdict_text};
use crate::streaming::Chain;
use crate::text::{escape_controls, listed};
use crate::tui::{ScriptOrigin, ScriptRequest, Start, Subject};

impl CheckArgs {
    pub(super) fn check_one(&self) -> Result<Status> {
        ensure!(self.format() != Format::Csv, "one verdict is printed as text or json; csv is for the table of --each");
        ensure!(self.explore.is_none() || has_screen(), "--explore needs a terminal");
        let chain = self.work.chain()?;
        let bar = ProgressBar::new_spinner().with_message("Trying the scripts").with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(120));
        let style = ProgressStyle::with_template("The sample passes. Now every line: {wide_bar} {percent}%")?;
        let exercise = self.exercise(None)?.0;
        let verdict = exercise.judge(&chain, |SliceProgress { done, total }| {
            bar.set_style(style.clone());
            bar.set_length(total);
            bar.set_position(done);
        })?;
        bar.finish_and_clear();
        if let Some(name) = self.explore.as_ref().filter(|_| !verdict.faults.is_empty()) {
            let is_meant = |fault: &&Fault| name.as_ref().is_none_or(|name| name == fault.cause.kind().id());
            let names = || listed(verdict.kinds().iter().map(|kind| kind.id()));
            let fault = verdict
                .faults
                .iter()
                .find(is_meant)
                .with_context(|| format!("the faults to explore are {}", names()))?;
            self.explore_fault(chain, exercise, &fault.evidence)?;
        }

        let mut destination = destination(self.output.as_deref())?;
        let has_colour = destination.is_terminal() && allows_colour();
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

    fn explore_fault(&self, mut chain: Chain, exercise: Exercise, evidence: &Evidence) -> Result<()> {
        chain.jobs[0].streaming.reducers = Some(evidence.reducers);
        let exercise = Arc::new(exercise);
        let request = ScriptRequest {
            chain,
            origin: ScriptOrigin::Evidence(evidence.excerpt()),
            exercise: Arc::new(move || Ok(Some(Arc::clone(&exercise)))),
            command_line: Box::new(|_, _| typed_command_line()),
        };
        self.looks.open(Subject::Scripts(request.into()), None, Start::FirstWrongStep).map(drop)
    }
}
