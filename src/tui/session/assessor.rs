//! Comparing a recording with the right answer, in the background.

use std::sync::Arc;

use crate::check::{Assessment, Misstep};
use crate::report::failure_in_words;
use crate::streaming::Recording;
use crate::table::Tone;
use crate::tui::dialogs::Dialogs;
use crate::tui::keys::{Action, key_for};
use crate::tui::launch::ScriptRequest;
use crate::tui::widgets::Sentence;
use crate::tui::worker::{Memo, Work, Worker};

#[derive(Default)]
pub struct Assessor {
    /// Until it has been assessed.
    recording: Option<Arc<Recording>>,
    assessment: Memo<(), Assessment>,
}

impl Assessor {
    pub fn of(recording: &Arc<Recording>) -> Self {
        Self { recording: Some(Arc::clone(recording)), assessment: Memo::default() }
    }

    /// The assessment, once, when it is done. The user is told what it found.
    pub fn poll(&mut self, worker: &Worker, request: &ScriptRequest, dialogs: &mut Dialogs) -> Option<Arc<Assessment>> {
        let (recording, exercise) = (Arc::clone(self.recording.as_ref()?), Arc::clone(&request.exercise));
        let outcome = self.assessment.poll(worker, (), Work::of("checking"), move |progress| {
            let has_failed = recording.last_job().failed_task().is_some();
            let exercise = if has_failed { None } else { exercise()? };
            Assessment::of(&recording, exercise.as_deref(), progress)
        })?;
        let recording = self.recording.take()?;
        let assessment = dialogs.report(outcome.map_err(|error| error.context("The result cannot be checked")));
        let assessment = assessment.unwrap_or_default();
        dialogs.notice = news(&recording, &assessment).or(dialogs.notice.take());
        Some(assessment.into())
    }
}

fn news(recording: &Recording, assessment: &Assessment) -> Option<Sentence> {
    let (key, job) = (key_for(Action::NextProblem(true)), recording.last_job());
    let (text, tone) = match (assessment.parting.as_ref().map(|parting| parting.misstep), &assessment.standard) {
        (Some(Misstep::Failure), _) => {
            (format!("{key} goes to a failure. {}", failure_in_words(job, job.failed_task()?)?), Tone::Error)
        }
        (Some(_), Some(standard)) if assessment.is_wrong() => {
            (format!("The result differs from {standard}.\n{key} goes to the first wrong step."), Tone::Error)
        }
        (Some(_), Some(standard)) => (
            format!("The result equals {standard}, but only by luck.\n{key} goes to the first wrong step."),
            Tone::Warning,
        ),
        (None, Some(standard)) => {
            (format!("The result equals {standard} for these lines.\njoinscope check tries others."), Tone::Plain)
        }
        (_, None) => return None,
    };
    Some(Sentence { text, tone })
}
