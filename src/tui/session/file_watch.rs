//! Noticing that a file has changed since it was read.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::input::Staleness;
use crate::trace::SharedTrace;
use crate::tui::worker::{Memo, Work, Worker};

/// A folder may hold thousands of files, so they are not looked at on every key.
const INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct FileWatch {
    /// The name of the first such file.
    pub changed: Option<Arc<str>>,
    checked: Option<Instant>,
    check: Memo<(), Option<Arc<str>>>,
}

impl FileWatch {
    pub fn poll(&mut self, worker: &Worker, trace: &SharedTrace) {
        if self.checked.is_some_and(|checked| checked.elapsed() <= INTERVAL) {
            return;
        }
        let trace = Arc::clone(trace);
        let outcome = self.check.poll(worker, (), Work::HOUSEKEEPING, move |_| {
            let inputs = trace.outline().inputs.iter().flat_map(|input| &input.files);
            let mut changed = (inputs.filter(|file| file.staleness() == Some(Staleness::Changed)))
                .chain(trace.outline().scripts.iter().filter(|script| script.staleness().is_some()));
            Ok(changed.next().map(|file| Arc::clone(&file.name)))
        });
        if let Some(outcome) = outcome {
            (self.changed, self.checked) = (outcome.ok().flatten(), Some(Instant::now()));
        }
    }
}
