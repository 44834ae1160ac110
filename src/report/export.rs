//! Any table of the explorer, whole, as a file.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;

use super::{Destination, Format, Printer};
use crate::explore::table::{Entry, Role, Table, in_pages};
use crate::input::Progress;
use crate::job::PlainForm;
use crate::join::RowSink;

/// Writes every row, in the format that the extension asks for. `path` is untouched unless all goes well.
pub fn export(table: &dyn Table, path: &Path, progress: &Progress) -> Result<()> {
    let headings = table.headings();
    let header = headings.iter().map(|heading| heading.name.clone()).collect();
    let numeric = headings.iter().map(|heading| heading.role == Role::Number).collect();
    let printer = Printer::new(Destination::file(path)?, Format::of_path(path), PlainForm::Tabs, header, numeric);
    let encode = |page: &mut Vec<u8>, _, entry: &Entry| {
        printer.encode(
            (0..headings.len()).map(|column| (column < entry.cells().len()).then(|| entry.cell(column).as_bytes())),
            page,
        );
    };
    in_pages(table, 0..table.row_count(), progress, encode, |page| printer.write(&page).map(ControlFlow::Continue))?;
    progress.check()?;
    printer.finish()
}
