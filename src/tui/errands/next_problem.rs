//! Looking for the next line that has a problem.

use std::sync::Arc;

use crate::input::LineId;
use crate::trace::SharedTrace;
use crate::tui::dialogs::Dialogs;
use crate::tui::worker::{Memo, Work, Worker};

pub struct ProblemSearch {
    from: Option<LineId>,
    forwards: bool,
    found: Memo<(), Option<LineId>>,
}

impl ProblemSearch {
    pub fn new(from: Option<LineId>, forwards: bool) -> Self {
        Self { from, forwards, found: Memo::default() }
    }

    /// The line, once it is found. A search that has ended, with one or without, is taken out of `search`.
    pub fn poll(
        search: &mut Option<Self>,
        worker: &Worker,
        trace: &SharedTrace,
        dialogs: &mut Dialogs,
    ) -> Option<LineId> {
        let &mut Self { from, forwards, ref mut found } = search.as_mut()?;
        let trace = Arc::clone(trace);
        let outcome = found.poll(worker, (), Work::of("searching"), move |_| trace.next_problem(from, forwards))?;
        *search = None;
        let line = dialogs.report(outcome)?;
        if line.is_none() {
            dialogs.say("No line has a problem.");
        }
        line
    }
}
