//! A finished column.

use polars::prelude::{Column, Series};

/// A column that is ready for polars.
#[derive(Clone)]
pub struct Built {
    /// Numbers, or for text each value's place in the dictionary. polars groups those far faster.
    pub data: Column,
    pub dictionary: Option<Series>,
}

impl Built {
    pub fn bytes(&self) -> u64 {
        let dictionary = self.dictionary.as_ref().map_or(0, |texts| texts.estimated_size() + texts.len() * 16);
        (self.data.as_materialized_series().estimated_size() + dictionary) as u64
    }
}
