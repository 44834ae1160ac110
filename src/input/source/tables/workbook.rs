//! One sheet of an `.xlsx` workbook. A line has its row's number, unless a cell above it holds a line break.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use calamine::{Cell, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use itertools::Itertools;

use super::csv::CsvWriter;
use crate::input::format::MAX_COLUMNS;
use crate::text::listed;
use crate::value::find_name;

/// The limits of a workbook once it is unpacked. All but its sheets are held in memory.
const MOST_HELD_BYTES: u64 = 100_000_000;
const MOST_SHEET_BYTES: u64 = 2_000_000_000;
const MOST_TAG_BYTES: u64 = 1 << 20;
const MOST_ROWS: u32 = 1 << 20;

type Workbook = Xlsx<BufReader<File>>;

/// With no `name`, the sheet is the only one that is visible and has any values.
pub fn write_sheet(file: File, name: Option<&str>, out: &mut CsvWriter) -> Result<()> {
    require_limits(&file)?;
    let mut workbook = Xlsx::new(BufReader::new(file)).context("the workbook is damaged")?;
    let Some((sheet, width)) = choose_sheet(&mut workbook, name)? else { return Ok(()) };
    let (mut row, mut column) = (0, 0);
    let end_row = |column: u32, out: &mut CsvWriter| {
        out.plain(",".repeat((width - 1 - column) as usize));
        out.end_row()
    };
    for_each_cell(&mut workbook, &sheet, |cell| {
        let (own_row, own_column) = cell.get_position();
        ensure!((own_row, own_column) >= (row, column), "the cells of {sheet} are out of order");
        while row < own_row {
            end_row(std::mem::take(&mut column), out)?;
            row += 1;
        }
        out.plain(",".repeat((own_column - std::mem::replace(&mut column, own_column)) as usize));
        write_value(cell.get_value(), out);
        Ok(())
    })?;
    end_row(column, out)
}

/// The sizes that an archive states can be false, so its parts are unpacked and measured.
fn require_limits(file: &File) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file).context("it is a damaged workbook or zip archive")?;
    ensure!(
        archive.index_for_name("xl/workbook.xml").is_some(),
        "it is a zip archive, and no .xlsx workbook; unpack it"
    );
    let (mut held, mut sheets, mut piece) = (0, 0, Vec::new());
    for index in 0..archive.len() {
        let part = archive.by_index(index)?;
        let (name, stated) = (String::from_utf8_lossy(part.name_raw()).to_lowercase(), part.size());
        let (size, most) = match name.starts_with("xl/worksheets/") {
            _ if name.starts_with("xl/media/") || name.starts_with("xl/pivotcache/") => continue,
            true => (&mut sheets, MOST_SHEET_BYTES),
            false => (&mut held, MOST_HELD_BYTES),
        };
        let too_large = "the workbook unpacks to over 2 GB of sheets, or 100 MB of other parts; save it as CSV";
        ensure!(u64::saturating_add(*size, stated) <= most, too_large);
        let mut part = BufReader::new(part);
        while let length @ 1.. = part.by_ref().take(MOST_TAG_BYTES).read_until(b'<', &mut piece)? as u64 {
            *size += length;
            ensure!(*size <= most, too_large);
            ensure!(length < MOST_TAG_BYTES || !name.ends_with(".xml"), "the workbook has a value of over 1 MiB");
            piece.clear();
        }
    }
    Ok(())
}

/// A sheet's name and its number of columns. `None` if it has no values.
fn choose_sheet(workbook: &mut Workbook, name: Option<&str>) -> Result<Option<(String, u32)>> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).collect_vec();
    let names = sheets.iter().map(|sheet| sheet.name.as_str());
    let candidates: Vec<String> = match name {
        Some(name) => {
            let by_number = || name.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < sheets.len());
            let index = find_name(name, names.clone()).or_else(by_number);
            let index = index.with_context(|| format!("it has no sheet {name}, only {}", listed(names)))?;
            vec![sheets[index].name.clone()]
        }
        None => sheets.iter().filter(|it| it.visible == SheetVisible::Visible).map(|it| it.name.clone()).collect(),
    };
    let mut filled = Vec::new();
    for sheet in candidates {
        let mut width = 0;
        for_each_cell(workbook, &sheet, |cell| {
            let (row, column) = cell.get_position();
            ensure!(
                row < MOST_ROWS && (column as usize) < MAX_COLUMNS,
                "{sheet} has over 1,048,576 rows or 1,024 columns"
            );
            width = width.max(column + 1);
            Ok(())
        })?;
        filled.extend((width > 0).then_some((sheet, width)));
    }
    if filled.len() > 1 {
        bail!("it has the sheets {}; choose one with --sheet", listed(filled.iter().map(|(name, _)| name)));
    }
    Ok(filled.pop())
}

/// Visits the cells that have values.
fn for_each_cell(
    workbook: &mut Workbook,
    sheet: &str,
    mut visit: impl FnMut(Cell<DataRef>) -> Result<()>,
) -> Result<()> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        if *cell.get_value() != DataRef::Empty {
            visit(cell)?;
        }
    }
    Ok(())
}

fn write_value(value: &DataRef, out: &mut CsvWriter) {
    match value {
        DataRef::Empty => {}
        DataRef::Int(whole) => out.plain(whole),
        // A spreadsheet keeps 15 digits, so that 0.1 + 0.2 is 0.3.
        DataRef::Float(number) => out.plain(format!("{number:.14e}").parse().unwrap_or(*number)),
        DataRef::Bool(truth) => out.plain(truth),
        DataRef::DateTime(time) => write_time(time, out),
        DataRef::Error(error) => out.text(&error.to_string()),
        DataRef::SharedString(text) => out.text(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => out.text(text),
    }
}

fn write_time(time: &ExcelDateTime, out: &mut CsvWriter) {
    let ((year, month, day, hour, minute, second, millisecond), days) = (time.to_ymd_hms_milli(), time.as_f64());
    if time.is_duration() || days < 1.0 {
        let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400.0).round() as u64);
        return out.plain(format_args!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60));
    }
    out.plain(format_args!("{year:04}-{month:02}-{day:02}"));
    if days.fract() != 0.0 {
        out.plain(format_args!(" {hour:02}:{minute:02}:{second:02}"));
    }
    if millisecond > 0 {
        out.plain(format_args!(".{millisecond:03}"));
    }
}
