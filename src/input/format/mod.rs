//! What a line means. These rules need no position in the file, so any chunk or Hadoop split can be read alone.

mod access_log;
mod dialect;
mod json_lines;
mod limits;
mod line_format;
mod message_log;
mod parser;
mod pattern;
mod problem;
mod record;
mod split;
mod text;

pub use access_log::AccessLog;
pub use dialect::{Dialect, HashLines, RULE_BYTES, filler, is_plainly_a_comment, names_of_fields};
pub use json_lines::JsonLines;
pub use limits::{MAX_COLUMNS, MAX_LINE_BYTES};
pub use line_format::LineFormat;
pub use message_log::{Anchor, MessageLog, is_trace, words};
pub use pattern::PatternLines;
pub use problem::{Kind, Note, Problem, Severity};
pub use record::{Record, Shape, for_each_record, for_records_while, is_total_word};
pub use split::{NeedMore, SplitLine, line_end, next_line, write_escaped};
pub use text::{Skipped, is_blank, trim};
