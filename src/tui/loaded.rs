//! What has been loaded.

use std::sync::Arc;

use crate::trace::{IndexedJoin, SharedTrace};

pub struct Loaded {
    pub trace: SharedTrace,
    /// The index behind the trace, for the session and for the Problems and Query tabs.
    pub join: Arc<IndexedJoin>,
    /// Counts loads, so that nothing made from one is shown for another.
    pub generation: u64,
}
