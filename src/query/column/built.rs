//! A finished column.

use polars::prelude::{Column, Series};

/// A column that is ready for polars.
#[derive(Clone)]
pub struct Built {
    /// The values, or for text their indexes in the dictionary, which polars groups far faster than strings.
    pub data: Column,
    pub dictionary: Option<Series>,
}

impl Built {
    pub fn bytes(&self) -> u64 {
        let dictionary = self.dictionary.as_ref().map_or(0, |texts| texts.estimated_size() + texts.len() * 16);
        (self.data.as_materialized_series().estimated_size() + dictionary) as u64
    }
}
