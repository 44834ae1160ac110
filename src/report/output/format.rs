//! One row in each output format.

use std::path::Path;

use bstr::ByteSlice;
use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use crate::engine::keys::BLOCK_BYTES;
use crate::engine::{Padded, unpadded};
use crate::job::PlainForm;
use crate::text::{escape_controls, without_formula_guard};
use crate::value::{Decimal, DecimalMark};

/// Ends a cell of a table that has not been laid out yet. Tamed text never holds it.
pub const CELL_END: u8 = 0x1f;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Aligned columns under a header
    Table,
    /// What a Streaming job would print
    Plain,
    /// With a header, for spreadsheets
    Csv,
    /// An array of objects
    Json,
    /// An object on each line
    Jsonl,
}

impl Format {
    /// The format that a file's extension asks for.
    pub fn of_path(path: &Path) -> Self {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("csv") => Self::Csv,
            Some("json") => Self::Json,
            Some("jsonl" | "ndjson") => Self::Jsonl,
            _ => Self::Plain,
        }
    }
}

pub struct Encoder {
    pub(crate) format: Format,
    pub(crate) form: PlainForm,
    pub(crate) header: Vec<String>,
    /// Which columns hold numbers, which JSON leaves unquoted and tables align right.
    pub(crate) numeric: Vec<bool>,
    pub(crate) for_terminal: bool,
    /// For each byte, whether a plain or CSV value that holds it needs more than copying.
    needs_care: [bool; 256],
    separator: u8,
    /// A row is only its values and their separators, unless some value needs care.
    is_separated: bool,
}

impl Encoder {
    pub fn new(format: Format, form: PlainForm, header: Vec<String>, numeric: Vec<bool>, for_terminal: bool) -> Self {
        let form = if format == Format::Plain { form } else { PlainForm::Commas };
        let separator = if form == PlainForm::Commas { b',' } else { b'\t' };
        let needs_care = std::array::from_fn(|byte| {
            for_terminal
                || [separator, b'\n', b'\r'].contains(&(byte as u8))
                || (format == Format::Csv && b"\";\t".contains(&(byte as u8)))
        });
        let is_separated = matches!(format, Format::Plain | Format::Csv) && form != PlainForm::Object && !for_terminal;
        Self { format, form, header, numeric, for_terminal, needs_care, separator, is_separated }
    }

    /// Appends a row. In a JSON array or object it starts with a comma, which the first row must lose.
    #[inline]
    pub fn encode<'v>(&self, row: impl Iterator<Item = Option<&'v [u8]>>, out: &mut Vec<u8>) {
        match (self.format, self.form) {
            (Format::Plain, PlainForm::Object) => {
                for (column, value) in row.enumerate() {
                    out.extend_from_slice(if column == 0 { b", " } else { b": " });
                    self.json_value(column, value.or(Some(b"")), out);
                }
            }
            (Format::Plain | Format::Csv, _) => {
                let start = out.len();
                for value in row {
                    self.separated_value(value.unwrap_or_default(), out);
                    out.push(self.separator);
                }
                out.pop();
                // Readers of CSV skip an empty line.
                if out.len() == start && self.format == Format::Csv {
                    out.extend_from_slice(b"\"\"");
                }
                out.push(b'\n');
            }
            (Format::Json | Format::Jsonl, _) => self.json_object(row, out),
            (Format::Table, _) => {
                for value in row {
                    out.extend(escape_controls(&value.unwrap_or_default().to_str_lossy()).bytes().chain([CELL_END]));
                }
                out.push(b'\n');
            }
        }
    }

    #[inline(always)]
    pub fn encode_padded<'v, S: Simd>(
        &self,
        simd: S,
        row: impl Iterator<Item = Option<Padded<'v>>> + Clone,
        out: &mut Vec<u8>,
    ) {
        let start = out.len();
        if !self.is_separated || self.copy_row(simd, row.clone(), out).is_none() {
            out.truncate(start);
            self.encode(unpadded(row), out);
        }
    }

    /// Copies values in whole blocks, which spares a mispredicted branch at the end of each. Gives `None` if the row
    /// may need more than copying.
    #[inline(always)]
    fn copy_row<'v, S: Simd>(
        &self,
        simd: S,
        row: impl Iterator<Item = Option<Padded<'v>>>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let (start, separator, is_csv) = (out.len(), self.separator, self.format == Format::Csv);
        let (mut suspects, mut may_be_formula) = (0, false);
        for value in row {
            let (mut bytes, mut length) = value.unwrap_or((&[0; BLOCK_BYTES], 0));
            let end = out.len() + length;
            may_be_formula |= is_csv && length > 0 && matches!(bytes[0], b' ' | b'\'' | b'=' | b'+' | b'-' | b'@');
            loop {
                let (block, rest) = bytes.split_first_chunk::<BLOCK_BYTES>()?;
                out.extend_from_slice(block);
                let block = u8x16::from_slice(simd, block);
                let is_suspect =
                    block.simd_le(b'\r') | block.simd_eq(separator) | block.simd_eq(b'"') | block.simd_eq(b';');
                suspects |= is_suspect.to_bitmask() & ((1 << length.min(BLOCK_BYTES)) - 1);
                if length <= BLOCK_BYTES {
                    break;
                }
                (bytes, length) = (rest, length - BLOCK_BYTES);
            }
            out.truncate(end);
            out.push(separator);
        }
        *out.get_mut(start + 1..)?.last_mut()? = b'\n';
        (suspects == 0 && !may_be_formula).then_some(())
    }

    #[inline(always)]
    fn separated_value(&self, value: &[u8], out: &mut Vec<u8>) {
        let is_formula = self.format == Format::Csv && is_formula(value);
        let mut needs_care = is_formula | value.starts_with(b"\"");
        // Most values are a few bytes, for which one loop that looks and copies beats a search and a call.
        out.extend(value.iter().map(|byte| {
            needs_care |= self.needs_care[usize::from(*byte)];
            *byte
        }));
        if needs_care {
            out.truncate(out.len() - value.len());
            self.guarded_value(value, is_formula, out);
        }
    }

    fn guarded_value(&self, value: &[u8], is_formula: bool, out: &mut Vec<u8>) {
        let text = value.to_str_lossy();
        let text = if self.for_terminal { escape_controls(&text) } else { text.as_ref().into() };
        let guard = if is_formula { "'" } else { "" };
        // Spreadsheets in some countries also cut at semicolons and tabs, and could start a formula there.
        let is_special = |c: char| {
            [char::from(self.separator), '\n', '\r'].contains(&c) || (self.format == Format::Csv && "\";\t".contains(c))
        };
        let written = if text.contains(is_special) || text.starts_with('"') {
            format!("\"{guard}{}\"", text.replace('"', "\"\""))
        } else {
            format!("{guard}{text}")
        };
        out.extend_from_slice(written.as_bytes());
    }

    fn json_object<'v>(&self, row: impl Iterator<Item = Option<&'v [u8]>>, out: &mut Vec<u8>) {
        out.extend_from_slice(if self.format == Format::Json { b",\n  {" } else { b"{" });
        for (column, value) in row.enumerate() {
            out.extend_from_slice(if column == 0 { b"" } else { b", " });
            json_string(&self.header[column], out);
            out.extend_from_slice(b": ");
            self.json_value(column, value, out);
        }
        out.extend_from_slice(if self.format == Format::Json { b"}" } else { b"}\n" });
    }

    fn json_value(&self, column: usize, value: Option<&[u8]>, out: &mut Vec<u8>) {
        match value {
            None => out.extend_from_slice(b"null"),
            Some(number) if self.numeric[column] && serde_json::from_slice::<serde_json::Number>(number).is_ok() => {
                out.extend_from_slice(number);
            }
            Some(text) => json_string(&text.to_str_lossy(), out),
        }
    }
}

/// Also escapes the controls that JSON allows raw but a terminal would obey.
pub fn json_string(text: &str, out: &mut Vec<u8>) {
    let start = out.len();
    serde_json::to_writer(&mut *out, text).expect("a vector takes any write");
    if !text.is_ascii() || text.contains('\x7f') {
        let escape = |c: char| {
            if escape_controls(c.encode_utf8(&mut [0; 4])).starts_with(c) {
                c.into()
            } else {
                format!("\\u{:04x}", u32::from(c))
            }
        };
        let written = out[start..].to_str_lossy();
        if escape_controls(&written) != written {
            let escaped: String = written.chars().map(escape).collect();
            out.splice(start.., escaped.bytes());
        }
    }
}

/// Whether a spreadsheet would run `value` rather than show it, or our reader take its own `'` for a guard.
#[inline]
fn is_formula(value: &[u8]) -> bool {
    let starts_one =
        matches!(value.trim_ascii_start(), [b'=' | b'+' | b'-' | b'@', ..]) || matches!(value, [b'\t' | b'\r', ..]);
    (starts_one && Decimal::parse(value, DecimalMark::Point).is_err()) || without_formula_guard(value) != value
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn a_row_is_the_same_whether_its_values_are_padded_or_not() {
        let pieces =
            ["ann", "12", "0123456789abcdef", "学", " ", ",", ";", "\t", "\n", "\r", "\"", "'", "=", "-", "@", "+"];
        let (mut random, header) = (fastrand::Rng::with_seed(1), vec![String::new(); 3]);
        for (format, form) in [(Format::Csv, PlainForm::Commas), (Format::Plain, PlainForm::Tabs)] {
            let encoder = Encoder::new(format, form, header.clone(), vec![false; 3], false);
            for _ in 0..20_000 {
                let kinds = if random.bool() { 4 } else { pieces.len() };
                let mut text =
                    |most| (0..random.usize(..most)).map(|_| pieces[random.usize(..kinds)]).collect::<String>();
                let values = [(); 3].map(|()| (text(3), text(9))).map(|(own, after)| (own.len(), own + &after));
                let row = values[..random.usize(1..=3)].iter().map(|(length, text)| Some((text.as_bytes(), *length)));
                let (mut quick, mut careful) = (b"x\n".to_vec(), b"x\n".to_vec());
                dispatch!(Level::new(), simd => encoder.encode_padded(simd, row.clone(), &mut quick));
                encoder.encode(unpadded(row), &mut careful);
                assert_eq!(quick.as_bstr(), careful.as_bstr());
            }
        }
    }
}
