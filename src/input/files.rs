//! A side's files, with their dialects and the columns that they share.

use std::sync::Arc;

use itertools::Itertools;

use super::format::Dialect;
use super::guess::Ambiguity;
use super::source::Source;
use crate::job::Column;
use crate::text::counted;
use crate::value::{DateOrder, DecimalMark, Defaults};

pub struct InputFile {
    pub source: Arc<Source>,
    pub dialect: Dialect,
}

#[derive(Clone, Default)]
pub struct Input {
    pub files: Vec<Arc<InputFile>>,
    pub columns: Vec<Column>,
    /// How many sampled lines hold data, and how many of those have the columns' width and types.
    pub sampled: usize,
    pub fitting: usize,
    /// An open question that could change the result. The files get the likelier reading, enough for choosing a key.
    pub ambiguity: Option<Ambiguity>,
    /// What is assumed of a column whose values do not show its conventions.
    pub defaults: Defaults,
}

impl Input {
    /// Sets the columns of a side for which none could be guessed.
    pub fn assume_columns(&mut self, columns: Vec<Column>) {
        for file in &mut self.files {
            let dialect = Dialect { width: columns.len(), order: (0..columns.len()).collect(), ..file.dialect.clone() };
            *file = Arc::new(InputFile { source: Arc::clone(&file.source), dialect });
        }
        self.columns = columns;
    }

    /// Lets a pipe be read from its start again, after a look ahead.
    pub fn keep_pipes(&self) {
        self.files.iter().filter(|file| file.source.is_pipe()).for_each(|file| file.source.keep());
    }

    /// Roughly how much text there is; unknown if any of it comes from a pipe.
    pub fn size(&self) -> Option<u64> {
        self.files.iter().map(|file| file.source.size()).sum()
    }

    /// The file's name, or how many there are.
    pub fn title(&self) -> String {
        match &self.files[..] {
            [file] => file.source.name.to_string(),
            files => counted(files.len(), "file"),
        }
    }

    /// The files' dialects and the columns' conventions in a few words, without repeats.
    pub fn summary(&self) -> String {
        let dialects = self.files.iter().map(|file| match file.source.encoding() {
            _ if let Some(table) = file.source.table_file() => table.word().into(),
            Some(encoding) => format!("{}, {}", encoding.name(), file.dialect.summary()),
            None => file.dialect.summary(),
        });
        let conventions = self.columns.iter().filter_map(|Column { style, .. }| match (style.mark, style.order) {
            (DecimalMark::Comma, _) if style.kind.is_number() => Some("decimal comma"),
            (_, Some(DateOrder::Dmy)) if style.kind.has_date() => Some("day first"),
            (_, Some(DateOrder::Mdy)) if style.kind.has_date() => Some("month first"),
            _ => None,
        });
        let conventions: String = conventions.unique().map(|convention| format!(", {convention}")).collect();
        if self.sampled == 0 { "no data".into() } else { dialects.unique().join("; ") + &conventions }
    }
}
