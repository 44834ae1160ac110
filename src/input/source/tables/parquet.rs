//! The rows of a Parquet file, under a header.

use std::fs::File;

use anyhow::{Result, bail};
use chrono::DateTime;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;

use super::csv::CsvWriter;
use crate::input::format::write_escaped;

pub fn write_rows(file: File, out: &mut CsvWriter) -> Result<()> {
    let reader = SerializedFileReader::new(file)?;
    let leaves = reader.metadata().file_metadata().schema_descr().columns();
    // The library panics on this type.
    if let Some(column) = leaves.iter().find(|column| column.converted_type() == ConvertedType::INTERVAL) {
        bail!("its column {} holds intervals, which cannot be read; write them as numbers of seconds", column.name());
    }
    let columns = reader.metadata().file_metadata().schema().get_fields();
    for (nth, column) in columns.iter().enumerate() {
        out.plain(if nth > 0 { "," } else { "" });
        out.text(column.name());
    }
    out.end_row()?;
    for row in reader.get_row_iter(None)? {
        let row = row?;
        // A line of nothing but separators would be skipped as a blank one.
        let is_empty = |value: &Field| *value == Field::Null || matches!(value, Field::Str(text) if text.is_empty());
        out.plain(if row.get_column_iter().all(|(_, value)| is_empty(value)) { "\\N" } else { "" });
        for (nth, ((_, value), column)) in row.get_column_iter().zip(columns).enumerate() {
            out.plain(if nth > 0 { "," } else { "" });
            write_value(value, column, out);
        }
        out.end_row()?;
    }
    Ok(())
}

fn write_value(value: &Field, column: &Type, out: &mut CsvWriter) {
    let timestamp = match column.get_basic_info().logical_type_ref() {
        Some(LogicalType::Timestamp(timestamp)) => Some(timestamp),
        _ => None,
    };
    let time = match *value {
        Field::TimestampMillis(count) => DateTime::from_timestamp_millis(count),
        Field::TimestampMicros(count) => DateTime::from_timestamp_micros(count),
        Field::Long(count) if timestamp.is_some_and(|it| it.unit == TimeUnit::NANOS) => {
            Some(DateTime::from_timestamp_nanos(count))
        }
        _ => None,
    };
    match (value, time) {
        (_, Some(time)) => {
            let zone = if timestamp.is_none_or(|it| it.is_adjusted_to_u_t_c) { "+00:00" } else { "" };
            out.plain(format_args!("{}{zone}", time.naive_utc()));
        }
        (Field::Null, _) => {}
        (Field::Str(text), _) => out.text(text),
        (Field::Bytes(bytes), _) if column.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid) => {
            for (nth, byte) in bytes.data().iter().enumerate() {
                out.plain(format_args!("{}{byte:02x}", if [4, 6, 8, 10].contains(&nth) { "-" } else { "" }));
            }
        }
        (Field::Bytes(bytes), _) => {
            let mut text = Vec::new();
            write_escaped(bytes.data(), &mut text);
            out.text(&String::from_utf8_lossy(&text));
        }
        (Field::Float(number), _) => out.plain(number),
        (Field::Double(number), _) => out.plain(number),
        (Field::Group(_) | Field::ListInternal(_) | Field::MapInternal(_), _) => out.text(&value.to_string()),
        _ => out.plain(value),
    }
}
