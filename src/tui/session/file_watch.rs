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
    /// The first such file's name, and how it differs.
    pub changed: Option<(Arc<str>, Staleness)>,
    checked: Option<Instant>,
    check: Memo<(), Option<(Arc<str>, Staleness)>>,
}

impl FileWatch {
    pub fn poll(&mut self, worker: &Worker, trace: &SharedTrace) {
        if self.checked.is_some_and(|checked| checked.elapsed() <= INTERVAL) {
            return;
        }
        let trace = Arc::clone(trace);
        let outcome = self.check.poll(worker, (), Work::HOUSEKEEPING, move |_| {
            let inputs = trace.outline().inputs.iter().flat_map(|input| &input.files);
            let inputs = inputs.filter_map(|file| Some((file, file.staleness()?)));
            let scripts =
                trace.outline().scripts.iter().filter_map(|it| it.staleness().map(|_| (it, Staleness::Changed)));
            let worst = inputs.chain(scripts).min_by_key(|(_, staleness)| *staleness == Staleness::Grown);
            Ok(worst.map(|(file, staleness)| (Arc::clone(&file.name), staleness)))
        });
        if let Some(outcome) = outcome {
            (self.changed, self.checked) = (outcome.ok().flatten(), Some(Instant::now()));
        }
    }
}
