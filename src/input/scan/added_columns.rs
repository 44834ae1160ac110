//! Columns that a batch has beside its file's: `_file`, `_line`, and the periods of its times.

use super::batch::{AddedColumn, Batch, WINDOW_BYTES};
use crate::job::PeriodColumn;
use crate::value::StyleEvidence;

impl AddedColumn {
    /// `push` appends a line's value.
    #[inline]
    pub(super) fn fill(&mut self, lines: u32, mut push: impl FnMut(u32, &mut Vec<u8>)) {
        self.text.clear();
        self.marks.clear();
        for line in 0..lines {
            self.marks.push(self.text.len() as u32);
            push(line, &mut self.text);
        }
        self.marks.push(self.text.len() as u32);
        self.text.extend_from_slice(&[0; WINDOW_BYTES]);
    }

    pub(super) fn fill_with_periods(&mut self, batch: &Batch, column: &PeriodColumn) {
        let (reader, mut rows, mut has_doubts) = (batch.column(column.source), batch.rows.iter().peekable(), false);
        // In a busy log, many lines in a row have the same time.
        let (mut last_time, mut last_period) = (&b""[..], 0..0);
        self.fill(batch.lines, |line, text| {
            let Some(time) = rows.next_if(|row| row.line == line).map(|row| reader.get(*row)) else { return };
            if time == last_time {
                return text.extend_from_within(last_period.clone());
            }
            let start = text.len();
            has_doubts |= column.truncation.push(time, text) != Ok(StyleEvidence::None);
            (last_time, last_period) = (time, start..text.len());
        });
        self.has_doubts = has_doubts;
    }
}
