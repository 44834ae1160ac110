//! The right answer for any lines, from the engine.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use itertools::Itertools;

use crate::check::inputs::{CaseLine, File, by_file, text_of};
use crate::engine;
use crate::engine::{BoundJob, RowSink};
use crate::input::{Input, InputFile, ScanOptions, Source, lock};
use crate::job::{Job, Pair, PlainForm, Side};

const MOST_ANSWER_BYTES: usize = 128 << 20;

pub struct Oracle<'a> {
    pub bound: &'a BoundJob,
    pub files: &'a [File],
    /// A side that the scripts read from its file, and so always see whole.
    pub pinned: OnceLock<Side>,
}

impl Oracle<'_> {
    pub fn answer(&self, case: &[CaseLine]) -> Result<String> {
        self.answer_to(&self.bound.plan.job, case)
    }

    /// The result of `job`, much as a script would print it.
    pub fn answer_to(&self, job: &Job, case: &[CaseLine]) -> Result<String> {
        let input = |side: Side| {
            let own = &self.bound.inputs[side];
            if self.pinned.get() == Some(&side) {
                return own.clone();
            }
            let in_memory = |lines: &[CaseLine]| {
                let file = &self.files[lines[0].file];
                let source = Source::in_memory(file.name(), [&file.preamble[..], &text_of(lines)].concat());
                Arc::new(InputFile { source, dialect: file.input.dialect.clone() })
            };
            Input { files: by_file(case).filter(|lines| lines[0].side == side).map(in_memory).collect(), ..own.clone() }
        };
        let bound = BoundJob::with_inputs(job.clone(), Pair::from_fn(input))?;
        let form = bound.plan.plain_form();
        let rows = TextRows { separator: if form == PlainForm::Commas { "," } else { "\t" }, text: Mutex::default() };
        let Some(totals) = engine::run(&bound, &ScanOptions::default(), &rows, false)?.results else {
            return Ok(lock(&rows.text).to_str_lossy().into_owned());
        };
        let totals = (0..totals.len()).map(|index| totals.row(index));
        Ok(if form == PlainForm::Object {
            format!("{{{}}}\n", totals.map(|row| format!("{}: {}", serde_json::json!(row[0]), row[1])).join(", "))
        } else {
            totals.map(|row| row.join(rows.separator) + "\n").collect()
        })
    }
}

struct TextRows {
    separator: &'static str,
    text: Mutex<Vec<u8>>,
}

impl RowSink for TextRows {
    fn encode<'v>(&self, row: impl Iterator<Item = Option<&'v [u8]>>, out: &mut Vec<u8>) {
        out.extend(bstr::join(self.separator, row.map(Option::unwrap_or_default)));
        out.push(b'\n');
    }

    fn write(&self, encoded: &[u8]) -> Result<()> {
        let mut text = lock(&self.text);
        text.extend(encoded);
        ensure!(text.len() <= MOST_ANSWER_BYTES, "the join has too many rows to compare; try --quick or smaller files");
        Ok(())
    }
}
