//! Any table of the explorer, whole, as a file.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;

use super::destination::Destination;
use super::format::Format;
use super::printer::Printer;
use crate::engine::RowSink;
use crate::input::Progress;
use crate::job::PlainForm;
use crate::table::{Entry, Role, Table, in_pages};

/// Writes every record, in the format that the extension asks for. `path` is untouched unless all goes well.
///
/// Returns how many there were. Rows that do not follow the columns, such as a header or a malformed line, are not records.
pub fn export(table: &dyn Table, path: &Path, progress: &Progress) -> Result<u64> {
    let headings = table.headings();
    let header = headings.iter().map(|heading| heading.name.clone()).collect();
    let numeric = headings.iter().map(|heading| heading.role == Role::Number).collect();
    let printer = Printer::new(Destination::file(path)?, Format::of_path(path), PlainForm::Tabs, header, numeric);
    let encode = |(page, records): &mut (Vec<u8>, u64), _, entry: &Entry| {
        if !entry.runs_on {
            printer.encode(entry.cells().map(|cell| Some(cell.as_bytes())), page);
            *records += 1;
        }
    };
    let mut written = 0;
    in_pages(table, 0..table.row_count(), progress, encode, |(page, records)| {
        written += records;
        printer.write(&page).map(ControlFlow::Continue)
    })?;
    progress.check()?;
    printer.finish().map(|()| written)
}
