//! What our mapper and reducer do at each step.

use anyhow::Result;

use super::sorted::{lines_among, source_of_value};
use super::verdicts::row_count;
use crate::index::Fate;
use crate::input::Severity;
use crate::job::Side;
use crate::problems::{Finding, Problems};
use crate::trace::event::{Event, ValueRead};
use crate::trace::position::Position;
use crate::trace::shuffle::Shuffle;

pub fn event_at(problems: &Problems, shuffle: &Shuffle, position: Position) -> Result<Event> {
    let (index, how) = (&problems.index, problems.index.plan().how);
    Ok(match position {
        Position::Input => Event::Started,
        Position::Map(line) => {
            let is_error = |finding: &Finding| finding.problem.kind.severity() == Severity::Error;
            // Reading the line also shows whether its file has changed.
            let error = problems.of_line(line)?.into_iter().find(is_error);
            match index.fate(line) {
                Fate::Keyed(key) => Event::Keyed { line, key },
                Fate::LeftOut => Event::LeftOut { line, error },
                Fate::Filtered => Event::Filtered(line),
                Fate::Repeated => Event::Repeated(line),
                Fate::Skipped => Event::Skipped { line, reason: index.why_skipped(line)? },
            }
        }
        Position::Shuffle(rank) => Event::Grouped { key: shuffle.key_at(rank), reducer: shuffle.reducer_at(rank) },
        Position::Reduce { rank, value } if value < shuffle.value_count(rank) => {
            let key = shuffle.key_at(rank);
            let (side, earlier) = source_of_value(index, key, value);
            Event::Read(ValueRead {
                key,
                input: side as usize,
                is_keys_first: value == 0,
                count: earlier + 1,
                rows: row_count(index, key, lines_among(index, key, value + 1)),
                only_sets_flag: !how.keeps_any(side),
            })
        }
        Position::Reduce { rank, .. } => {
            Event::KeyEnded { key: shuffle.key_at(rank), is_reducers_last: shuffle.is_last_of_its_reducer(rank) }
        }
        Position::MapTask(_) => unreachable!("each map step of a join reads a line"),
        Position::Merge => Event::Merged,
        Position::Result => {
            let unmatched = index.accounts.left.total().unmatched;
            Event::Finished { dropped: if how.keeps(Side::Left, false) { 0 } else { unmatched } }
        }
    })
}
