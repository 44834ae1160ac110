//! Files that hold a table and no text. Each is turned into CSV as it is read, so that a row stands for a line.

mod csv;
mod kind;
mod parquet;
mod workbook;

pub use kind::TableFile;
