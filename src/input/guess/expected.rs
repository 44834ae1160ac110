//! What the job and the flags say of a file before it is read.

use crate::job::{Column, Demands, ReadOptions, Side};

#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub side: Side,
    pub options: &'a ReadOptions,
    /// The side's columns, if they are known.
    pub columns: &'a [Column],
    /// Whether the job declares `columns`, with their types.
    pub is_declared: bool,
    pub demands: &'a Demands,
}
