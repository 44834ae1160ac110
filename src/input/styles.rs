//! Learning each column's style: from the first lines, and from further on where those leave it open.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::files::{Input, InputFile};
use super::format::{Dialect, JsonLines, LineFormat, Shape, for_records_while};
use super::guess::{Alternative, Ambiguity};
use super::scan::{Batch, ScanOptions, scan};
use super::threads::lock;
use crate::job::{Column, ColumnType, ReadOptions, Resolution, Side};
use crate::text::without_formula_guard;
use crate::value::{DateOrder, DecimalMark, Defaults, Profile, Spelling, Style, Type};

/// A wide file has fewer of its lines looked at, though never under a hundred.
const SAMPLED_VALUES: usize = 20_000;

/// Sets each column's style from samples of the side's files, and returns the defaults that were used.
pub fn learn_styles(columns: &mut [Column], samples: &[(&Dialect, &[u8])], options: &ReadOptions) -> Defaults {
    let mut profiles = vec![Profile::default(); columns.len()];
    let mut value = Vec::new();
    for (dialect, head) in samples {
        let mut rows = 0..(SAMPLED_VALUES / (columns.len() * samples.len()).max(1)).clamp(100, 1000);
        for_records_while(dialect, head, |_, record| {
            if record.shape == Shape::Row && rows.next().is_some() {
                for (profile, field) in profiles.iter_mut().zip(&dialect.order) {
                    value.clear();
                    record.split.write_value(head, *field, &mut value);
                    let value = if dialect.has_formula_guards() { without_formula_guard(&value) } else { &value };
                    profile.add(value, record.split.is_quoted(*field));
                }
            }
            !rows.is_empty()
        });
    }
    let has_cents_after_comma = profiles.iter().any(Profile::has_cents_after_comma);
    let mark = samples.iter().map(|(dialect, _)| dialect.default_mark()).all_equal_value().ok();
    let defaults = Defaults {
        stated_mark: options.decimal,
        stated_order: options.date_order,
        mark: mark.filter(|_| !has_cents_after_comma).unwrap_or(DecimalMark::Unknown),
        is_mixed: mark.is_none(),
    };
    columns.iter_mut().zip(&profiles).for_each(|(column, profile)| column.style = style(column, profile, defaults));
    defaults
}

/// A column that the job declares as words is text, whatever its values look like.
fn style(column: &Column, profile: &Profile, defaults: Defaults) -> Style {
    match column.kind {
        ColumnType::Word | ColumnType::FreeText => Style { kind: Type::Text, ..Profile::default().style(defaults) },
        ColumnType::Text | ColumnType::Integer => profile.style(defaults),
    }
}

impl Input {
    /// Reads on until `column` shows its type, decimal mark and date order, if the first lines have not.
    /// Returns whether that has changed its style.
    pub fn settle_style(&mut self, column: usize) -> Result<bool> {
        let Some(own) = self.columns.get(column).filter(|own| own.style.is_open() && self.sampled > 0) else {
            return Ok(false);
        };
        let mut profile = Profile::default();
        self.read_until(|batch| {
            let reader = batch.column(column);
            batch.rows.iter().for_each(|row| profile.add(reader.get(*row), reader.is_quoted(*row)));
            !profile.style(self.defaults).is_open() && !self.defaults.is_mixed
        })?;
        let learned = style(own, &profile, self.defaults);
        Ok(std::mem::replace(&mut self.columns[column].style, learned) != self.columns[column].style)
    }

    /// Adds a column for a key of JSON Lines that the first lines lack, if some later line has a value for it.
    pub fn find_late_key(&mut self, path: &str) -> Result<bool> {
        let with_path = |file: &Arc<InputFile>| {
            let Some(LineFormat::Json(JsonLines { paths })) = &file.dialect.format else { return None };
            let format = LineFormat::Json(JsonLines { paths: [paths, &[path.into()][..]].concat() });
            let order = file.dialect.order.iter().copied().chain([paths.len()]).collect();
            let dialect = Dialect { order, skipped_lines: file.dialect.skipped_lines, ..Dialect::of_format(format) };
            Some(Arc::new(InputFile { source: Arc::clone(&file.source), dialect }))
        };
        let Some(files) = self.files.iter().map(with_path).collect() else { return Ok(false) };
        let mut wider = Self { files, ..self.clone() };
        wider.columns.push(Column { style: Profile::default().style(self.defaults), ..Column::named(path) });
        let is_found = wider.find_value(self.columns.len(), |value| !value.is_empty())?.is_some();
        if is_found {
            *self = wider;
        }
        Ok(is_found)
    }

    /// The first value in `column` that `is_wanted`.
    pub fn find_value(&self, column: usize, is_wanted: impl Fn(&[u8]) -> bool + Sync) -> Result<Option<String>> {
        let mut found = None;
        self.read_until(|batch| {
            let reader = batch.column(column);
            found = batch.rows.iter().find(|row| is_wanted(reader.get(**row))).map(|row| reader.text(*row).to_owned());
            found.is_some()
        })?;
        Ok(found)
    }

    /// Reads batches in order until `is_done`, and returns whether it ever was.
    fn read_until(&self, is_done: impl FnMut(&Batch) -> bool + Send) -> Result<bool> {
        self.keep_pipes();
        let (options, is_done) = (ScanOptions::default(), std::sync::Mutex::new(is_done));
        let progress = Arc::clone(&options.progress);
        let scanned = scan(
            self,
            &options,
            || (),
            |(), batch, turn| {
                turn.wait()?;
                if !progress.is_cancelled() && lock(&is_done)(&batch) {
                    progress.cancel();
                }
                Ok(())
            },
        );
        if progress.is_cancelled() { Ok(true) } else { scanned.map(|_| false) }
    }

    /// Fails if a value of `column` reads two ways, and nothing in the column decides between them.
    pub fn require_one_reading(&self, side: Side, column: usize) -> Result<(), Ambiguity> {
        let Some((Column { name, style, .. }, example)) =
            self.columns.get(column).and_then(|own| Some((own, own.style.ambiguous.as_ref()?)))
        else {
            return Ok(());
        };
        let mark = |mark, meaning| (ReadOptions { decimal: Some(mark), ..ReadOptions::default() }, meaning);
        let order = |order, meaning| (ReadOptions { date_order: Some(order), ..ReadOptions::default() }, meaning);
        let (question, choices) = if style.kind.has_date() {
            let orders =
                [(DateOrder::Dmy, "day first"), (DateOrder::Mdy, "month first"), (DateOrder::Ymd, "year first")];
            ("in which order are its dates written?", orders.map(|(own, meaning)| order(own, meaning)).to_vec())
        } else {
            let marks = [(DecimalMark::Comma, "a comma"), (DecimalMark::Point, "a point")];
            ("what stands before its decimals?", marks.map(|(own, meaning)| mark(own, meaning)).to_vec())
        };
        let alternative = |(options, meaning): (ReadOptions, &str)| {
            let (mark, order) = (options.decimal.unwrap_or_default(), options.date_order);
            let read = Style { kind: style.kind, mark, order, unit: style.unit.clone(), ..Style::default() };
            read.value(example.as_bytes()).ok()?;
            let value =
                Spelling::of_values(&read).apply(example.as_bytes(), &mut Vec::new()).escape_ascii().to_string();
            let rows = vec![vec![format!("{example} is {value}")]];
            Some(Alternative { answer: Resolution::Read(side, options), meaning: meaning.into(), rows })
        };
        let mut alternatives: Vec<_> = choices.into_iter().filter_map(alternative).collect();
        alternatives.dedup_by(|a, b| a.rows == b.rows);
        Err(Ambiguity { question: format!("{name} in {} reads two ways: {question}", self.title()), alternatives })
    }
}
