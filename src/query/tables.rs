//! The columns that have been built.

use std::collections::BTreeMap;

use super::catalog::TableId;
use super::column::Built;

pub type Tables = BTreeMap<TableId, Loaded>;

#[derive(Clone, Default)]
pub struct Loaded {
    pub height: usize,
    pub columns: BTreeMap<usize, Built>,
}
