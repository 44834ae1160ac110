//! Any table of the explorer, whole, as a file.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use super::destination::Destination;
use super::format::Format;
use super::printer::Printer;
use crate::engine::RowSink;
use crate::input::Progress;
use crate::job::PlainForm;
use crate::table::{Entries, Entry, Role, SortOrder, Table, in_all_pages, write_sorted};

/// Writes every record, in the format that the extension asks for. `path` is untouched unless all goes well.
///
/// Returns how many there were. Rows that do not follow the columns, such as a header or a malformed line, are not records.
pub fn export(table: &dyn Table, order: Option<SortOrder>, path: &Path, progress: &Progress) -> Result<u64> {
    let headings = table.headings();
    let header = headings.iter().map(|heading| heading.name.clone()).collect();
    let numeric = headings.iter().map(|heading| heading.role == Role::Number).collect();
    let printer = Printer::new(Destination::file(path)?, Format::of_path(path), PlainForm::Tabs, header, numeric);
    let skipped = AtomicU64::new(0);
    let encode = |entry: &Entry, out: &mut Vec<u8>| match entry.runs_on {
        true => _ = skipped.fetch_add(1, Relaxed),
        false => printer.encode(entry.cells().map(|cell| Some(cell.as_bytes())), out),
    };
    let encode_page = |rows: &[u64]| {
        let mut page = Vec::new();
        table.visit(rows, &mut Entries::new(&mut |entry| encode(entry, &mut page))).map(|()| page)
    };
    match order {
        Some(order) => write_sorted(table, order, progress, encode, |rows| printer.write(rows))?,
        None => in_all_pages(table.row_count(), progress, encode_page, |page| printer.write(&page))?,
    }
    progress.check()?;
    printer.finish().map(|()| table.row_count() - skipped.into_inner())
}
