//! A moment in a MapReduce.

use std::ops::Range;

use crate::input::LineId;

/// A key's *rank* is explained at [`Shuffle`](super::Shuffle).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Position {
    Input,
    /// The mapper reads this line.
    Map(LineId),
    /// A step of the map phase, from 0, that reads no line of input: a script's end of input, or a combiner's step.
    MapTask(u64),
    /// The values of the key with this rank come together.
    Shuffle(u32),
    /// The reducer reads a key's nth value, or ends the key if it has read them all.
    Reduce {
        rank: u32,
        value: u64,
    },
    /// Several reducers' parts are put together; or, of scripts, a reducer with no input fails.
    Merge,
    Result,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Input,
    Map,
    Shuffle,
    Reduce,
    Result,
}

impl Position {
    pub fn phase(self) -> Phase {
        match self {
            Self::Input => Phase::Input,
            Self::Map(_) | Self::MapTask(_) => Phase::Map,
            Self::Shuffle(_) => Phase::Shuffle,
            Self::Reduce { .. } | Self::Merge => Phase::Reduce,
            Self::Result => Phase::Result,
        }
    }
}

/// The part of the reducers' output that goes with a position.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Printed {
    /// What the keys with these ranks add up to.
    Totals(Range<u32>),
    /// The rows of the key that ended last, if one has.
    RowsOfKey(Option<u32>),
    /// Each reducer's totals, or its number of rows.
    Parts,
}
