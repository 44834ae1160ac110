//! Looking for the next line that has a problem.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::input::LineId;
use crate::trace::SharedTrace;
use crate::tui::dialogs::Dialogs;
use crate::tui::worker::{Memo, Work, Worker};

#[derive(Default)]
pub struct ProblemSearch {
    from: Option<LineId>,
    /// For each press that has not been answered yet, whether it goes forwards.
    presses: VecDeque<bool>,
    found: Memo<(), Option<LineId>>,
}

impl ProblemSearch {
    pub fn is_running(&self) -> bool {
        !self.presses.is_empty()
    }

    /// Searches from `selected`, or from wherever the searches that are under way will end.
    pub fn press(&mut self, selected: Option<LineId>, forwards: bool) {
        if !self.is_running() {
            self.from = selected;
        }
        self.presses.push_back(forwards);
    }

    /// The line that the last press leads to, once it is found.
    pub fn poll(&mut self, worker: &Worker, trace: &SharedTrace, dialogs: &mut Dialogs) -> Option<LineId> {
        loop {
            let (trace, from, forwards) = (Arc::clone(trace), self.from, *self.presses.front()?);
            let outcome = self
                .found
                .poll(worker, (), Work::of("searching"), move |_| trace.join()?.next_problem(from, forwards))?;
            self.presses.pop_front();
            match dialogs.report(outcome) {
                Some(Some(line)) if self.presses.is_empty() => return Some(line),
                Some(Some(line)) => self.from = Some(line),
                Some(None) => dialogs.say("No line has a problem."),
                None => self.presses.clear(),
            }
        }
    }
}
