//! What a line means. These rules need no position in the file, so any chunk or Hadoop split can be read alone.

mod dialect;
mod limits;
mod problem;
mod record;
mod split;

pub use dialect::{Dialect, HashLines, RULE_BYTES, Skipped, filler, is_blank, is_plainly_a_comment, trim};
pub use limits::{MAX_COLUMNS, MAX_LINE_BYTES};
pub use problem::{Kind, Note, Problem, Severity};
pub use record::{Record, Shape, for_each_record, for_records_while, is_total_word};
pub use split::{NeedMore, SplitLine, line_end, next_line, write_escaped};
