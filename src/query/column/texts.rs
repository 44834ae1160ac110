//! A column of text. Values are numbered as they are read, so each rule runs once for each distinct value.

use anyhow::Result;
use polars::prelude::{IdxCa, IntoColumn, IntoSeries, NewChunkedArray, PlSmallStr, StringChunked};

use super::built::Built;
use crate::engine::{KeyTable, Keys};
use crate::value::{Spelling, is_missing};

/// What a distinct value costs beside its text: its slot, its entry in the table, and polars' view of it.
const BYTES_PER_DISTINCT: usize = 64;
const RECENT_BITS: u32 = 10;
/// No value packs to this, since a length is below 16.
const NOT_SHORT: u128 = u128::MAX;

pub struct Texts {
    spelling: Spelling,
    is_null_text: bool,
    values: KeyTable,
    codes: Vec<u32>,
    text_bytes: usize,
    /// A cache of short values and their codes. Most columns repeat a few values, which then need no copy or search.
    recent: Vec<(u128, u32)>,
    /// Values that are not numbered yet, each with its row and packed form. Numbering a batch is quicker.
    waiting: Keys,
    waiting_rows: Vec<(usize, u128)>,
    batch_codes: Vec<u32>,
}

impl Texts {
    pub fn new(spelling: Spelling, is_null_text: bool) -> Self {
        let (values, codes, waiting, waiting_rows, batch_codes) = Default::default();
        let recent = vec![(NOT_SHORT, 0); 1 << RECENT_BITS];
        Self { spelling, is_null_text, values, codes, text_bytes: 0, recent, waiting, waiting_rows, batch_codes }
    }

    /// Adds the first `length` bytes of `text`.
    #[inline]
    pub fn push(&mut self, text: &[u8], length: usize) {
        let packed = match text.first_chunk() {
            Some(bytes) if length < 16 => {
                (u128::from_le_bytes(*bytes) & ((1 << (8 * length)) - 1)) << 8 | length as u128
            }
            _ => NOT_SHORT,
        };
        let (known, code) = self.recent[recent_index(packed)];
        if known != packed || packed == NOT_SHORT {
            self.waiting.push(&text[..length]);
            self.waiting_rows.push((self.codes.len(), packed));
        }
        self.codes.push(code);
    }

    /// Numbers the values that are waiting.
    pub fn settle(&mut self) {
        let known = self.values.len();
        self.values.intern_all(&self.waiting, &mut self.batch_codes);
        for ((row, packed), code) in self.waiting_rows.drain(..).zip(&self.batch_codes) {
            self.codes[row] = *code;
            self.recent[recent_index(packed)] = (packed, *code);
        }
        self.waiting.clear();
        self.text_bytes += (known..self.values.len()).map(|code| self.values.get(code as u32).len()).sum::<usize>();
    }

    pub fn dictionary_bytes(&self) -> usize {
        self.values.len() * BYTES_PER_DISTINCT + self.text_bytes * 2
    }

    /// Text is compared as keys and groups are, so several spellings may become one value.
    pub fn finish(mut self) -> Result<Built> {
        let (spellings, mut canonical) = (self.values.len(), Vec::new());
        let mut recoded = Vec::with_capacity(spellings);
        for code in 0..spellings as u32 {
            let value = self.values.get(code);
            canonical.clear();
            self.spelling.push(value, &mut canonical);
            recoded.push(match value {
                b"NULL" if self.is_null_text => Some(code),
                _ if is_missing(&canonical) => None,
                _ if value == canonical => Some(code),
                _ => Some(self.values.intern(&canonical)),
            });
        }
        let is_used = |code: usize| recoded.get(code).is_none_or(|new| *new == Some(code as u32));
        let entries = self.values.keys().iter().enumerate();
        let entries = entries.map(|(code, text)| is_used(code).then(|| String::from_utf8_lossy(text)));
        let dictionary = StringChunked::from_iter_options(PlSmallStr::EMPTY, entries).into_series();
        let mut data = IdxCa::from_vec(PlSmallStr::EMPTY, self.codes).into_series();
        if dictionary.has_nulls() {
            data = IdxCa::from_iter_options(PlSmallStr::EMPTY, recoded.into_iter()).into_series().take(data.idx()?)?;
        }
        Ok(Built { data: data.into_column(), dictionary: Some(dictionary) })
    }
}

#[inline]
fn recent_index(packed: u128) -> usize {
    ((packed as u64 ^ (packed >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS)) as usize
}
