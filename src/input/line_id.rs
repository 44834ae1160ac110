//! Naming one line among all of a job's inputs.

use crate::job::Side;

/// A line, by its input and its index among that input's lines, through all of its files. Both count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineId {
    pub input: usize,
    pub ordinal: u64,
}

/// A join's inputs are its sides, the left first.
impl LineId {
    pub fn on(side: Side, ordinal: u64) -> Self {
        Self { input: side as usize, ordinal }
    }

    pub fn side(self) -> Side {
        Side::BOTH[self.input]
    }
}
