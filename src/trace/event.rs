//! What happens at one step. `report` puts it into words.

use crate::input::{LineId, Skipped};
use crate::problems::Finding;

pub enum Event {
    Started,
    /// The mapper gives a line a key.
    Keyed {
        line: LineId,
        key: u32,
    },
    /// The mapper prints nothing for a line, for one of these four reasons.
    LeftOut {
        line: LineId,
        error: Option<Finding>,
    },
    Filtered(LineId),
    Repeated(LineId),
    Skipped {
        line: LineId,
        reason: Skipped,
    },
    /// A key's values come together at a reducer.
    Grouped {
        key: u32,
        reducer: u32,
    },
    Read(ValueRead),
    /// A reducer has read all of a key's values.
    KeyEnded {
        key: u32,
        is_reducers_last: bool,
    },
    Merged,
    /// `dropped` lines of the first input had no partner, and did not count.
    Finished {
        dropped: u64,
    },
}

/// A reducer reads one of a key's values.
pub struct ValueRead {
    pub key: u32,
    pub input: usize,
    pub is_keys_first: bool,
    /// The key's values from this input so far, this one included.
    pub count: u64,
    /// How many rows the key would make if it ended here.
    pub rows: u128,
    /// Whether it only matters that this input has the key, and not how often.
    pub only_sets_flag: bool,
}
