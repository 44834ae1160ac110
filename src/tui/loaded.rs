//! What has been loaded.

use std::sync::Arc;

use crate::check::Assessment;
use crate::trace::{IndexedJoin, SharedTrace};

pub struct Loaded {
    pub trace: SharedTrace,
    /// The index behind a join's trace, for the session and for the Problems and Query tabs.
    pub join: Option<Arc<IndexedJoin>>,
    /// Of a recording, once it has been compared with the right answer.
    pub assessment: Option<Arc<Assessment>>,
    /// Counts loads, so that nothing made from one is shown for another.
    pub generation: u64,
}
