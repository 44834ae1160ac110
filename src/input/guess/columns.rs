//! A side's columns, and where each of its files has them.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::expected::Expected;
use crate::input::format::Dialect;
use crate::job::{Column, ColumnType};
use crate::value::find_name;

/// Columns with these names, made up where they are empty or taken.
pub fn columns_named(names: &[String]) -> Vec<Column> {
    let mut columns: Vec<Column> = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let name = if name.is_empty() { format!("c{}", index + 1) } else { name.clone() };
        let is_taken = columns.iter().any(|column| column.name == name);
        columns.push(Column::named(if is_taken { format!("{name}_{}", index + 1) } else { name }));
    }
    columns
}

/// Finds the side's columns among a header's names. Declared columns that the header does not name take the
/// remaining fields in order.
pub fn read_by_name(dialect: &mut Dialect, file: &str, expected: Expected) -> Result<()> {
    let names = dialect.names.clone();
    let (fields, own) = (dialect.named_fields(), columns_named(&names[dialect.named_fields()]));
    let mut free = fields.clone().collect_vec();
    let mut take = |column: &Column| {
        let index = find_name(&column.name, free.iter().map(|field| own[*field - fields.start].name.as_str()))?;
        Some(free.remove(index))
    };
    let found: Vec<Option<usize>> = expected.columns.iter().map(&mut take).collect();
    let missing = expected.columns.iter().zip(&found).find(|(_, field)| field.is_none());
    if let Some((column, _)) = missing {
        ensure!(expected.is_declared, "{file} has no column {}, which the other files of its side have", column.name);
        if own.len() != expected.columns.len() {
            return Ok(());
        }
    }
    let mut free = free.into_iter();
    dialect.width = names.len();
    dialect.order = if found.is_empty() {
        free.collect()
    } else {
        found.iter().filter_map(|field| field.or_else(|| free.next())).collect()
    };
    if expected.is_declared {
        dialect.types = vec![ColumnType::Text; names.len()];
        for (column, field) in expected.columns.iter().zip(&dialect.order) {
            dialect.types[*field] = column.kind;
        }
    }
    Ok(())
}
