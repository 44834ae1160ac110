//! A whole result in any format: what comes before, between and after its rows.

use std::sync::Mutex;

use anyhow::Result;
use bstr::ByteSlice;
use fearless_simd::Simd;

use super::columns::TextTable;
use super::destination::Destination;
use super::format::{CELL_END, Encoder, Format};
use crate::engine::{Padded, RowSink};
use crate::input::lock;
use crate::job::{PlainForm, Plan};
use crate::text::{BYTE_ORDER_MARK, escape_controls};

/// A table's columns are as wide as its first rows need.
const ROWS_MEASURED: usize = 1000;

/// Prints nothing until its buffer is full or it is finished, so a short result that fails leaves no output.
pub struct Printer {
    encoder: Encoder,
    state: Mutex<PrinterState>,
}

struct PrinterState {
    destination: Destination,
    has_started: bool,
    /// Rows of a table that is not laid out yet, and then its layout.
    waiting: Vec<Vec<String>>,
    table: Option<TextTable>,
}

impl Drop for PrinterState {
    fn drop(&mut self) {
        self.destination.abandon();
    }
}

impl Printer {
    /// `numeric` says which columns hold numbers.
    pub fn new(
        destination: Destination,
        format: Format,
        form: PlainForm,
        header: Vec<String>,
        numeric: Vec<bool>,
    ) -> Self {
        let encoder = Encoder::new(format, form, header, numeric, destination.is_terminal());
        Self {
            encoder,
            state: Mutex::new(PrinterState { destination, has_started: false, waiting: Vec::new(), table: None }),
        }
    }

    pub fn for_plan(destination: Destination, format: Format, plan: &Plan) -> Self {
        let first_measure = plan.header.len() - plan.measure_count();
        let numeric = (0..plan.header.len()).map(|column| column >= first_measure).collect();
        Self::new(destination, format, plan.plain_form(), plan.header.clone(), numeric)
    }

    /// Prints one row. [`RowSink`] is the way to print many from several threads.
    pub fn print(&self, row: &[impl AsRef<str>]) -> Result<()> {
        let mut encoded = Vec::new();
        self.encode(row.iter().map(|value| Some(value.as_ref().as_bytes())), &mut encoded);
        self.write(&encoded)
    }

    pub fn finish(self) -> Result<()> {
        let state = &mut *lock(&self.state);
        let was_empty = !state.has_started;
        self.start(state)?;
        match (self.encoder.format, self.encoder.form) {
            (Format::Table, _) => self.lay_out(state)?,
            (Format::Json, _) => state.destination.put(if was_empty { b"]\n" } else { b"\n]\n" })?,
            (_, PlainForm::Object) => state.destination.put(b"}\n")?,
            _ => {}
        }
        std::mem::replace(&mut state.destination, Destination::to(std::io::sink())).finish()
    }

    fn start(&self, state: &mut PrinterState) -> Result<()> {
        let mut opening = Vec::new();
        match (self.encoder.format, self.encoder.form) {
            _ if std::mem::replace(&mut state.has_started, true) => {}
            (Format::Csv, _) => {
                // Without this, Excel reads a CSV file in the system's own encoding.
                opening.extend(BYTE_ORDER_MARK.iter().filter(|_| state.destination.is_file()));
                self.encoder.encode(self.encoder.header.iter().map(|name| Some(name.as_bytes())), &mut opening);
            }
            (Format::Json, _) => opening.push(b'['),
            (_, PlainForm::Object) => opening.push(b'{'),
            _ => {}
        }
        state.destination.put(&opening)
    }

    fn lay_out(&self, state: &mut PrinterState) -> Result<()> {
        let header: Vec<String> = self.encoder.header.iter().map(|name| escape_controls(name).into_owned()).collect();
        if state.table.is_none() {
            let table = state.table.insert(TextTable::measure(&header, &state.waiting, &self.encoder.numeric));
            state.destination.put(table.heading(&header).as_bytes())?;
        }
        let lines = state.table.iter().flat_map(|table| state.waiting.iter().map(|row| table.line(row)));
        state.destination.put(lines.collect::<String>().as_bytes())?;
        state.waiting.clear();
        Ok(())
    }
}

impl RowSink for Printer {
    #[inline]
    fn encode<'v>(&self, row: impl Iterator<Item = Option<&'v [u8]>>, out: &mut Vec<u8>) {
        self.encoder.encode(row, out);
    }

    #[inline(always)]
    fn encode_padded<'v, S: Simd>(
        &self,
        simd: S,
        row: impl Iterator<Item = Option<Padded<'v>>> + Clone,
        out: &mut Vec<u8>,
    ) {
        self.encoder.encode_padded(simd, row, out);
    }

    fn write(&self, encoded: &[u8]) -> Result<()> {
        if encoded.is_empty() {
            return Ok(());
        }
        let state = &mut *lock(&self.state);
        let leading_comma = match (self.encoder.format, self.encoder.form) {
            _ if state.has_started => "",
            (Format::Json, _) => ",",
            (_, PlainForm::Object) => ", ",
            _ => "",
        };
        self.start(state)?;
        if self.encoder.format != Format::Table {
            return state.destination.put(&encoded[leading_comma.len()..]);
        }
        let cells =
            |line: &[u8]| line.to_str_lossy().split_terminator(char::from(CELL_END)).map(str::to_owned).collect();
        state.waiting.extend(encoded.lines().map(cells));
        if state.waiting.len() >= ROWS_MEASURED { self.lay_out(state) } else { Ok(()) }
    }
}
