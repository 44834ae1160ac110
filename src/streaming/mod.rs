//! Hadoop Streaming: its rules, running a script or a whole job under them, and our own mapper, combiner and reducer.

mod counters;
mod local;
pub mod map_line;
mod mapper;
mod reducer;
mod rules;
mod script;

pub use counters::{BAD_INPUT_MARK, Counters, reducer_reports};
pub use local::{LocalJob, OutputFolder, RecordCounts};
pub use mapper::{MapSink, Settings, ShippedFile, Split, map, needs_line_numbers, plan_without_files, renamed};
pub use reducer::{combine, merge, reduce_partly, reduce_rows, reduce_totals};
pub use rules::{
    Comparator, FIELD_COMPARATOR, FIELD_PARTITIONER, InputSplit, KeyHash, KeyValue, Partitioner, Streaming, Task,
    hadoop_lines, part_file,
};
pub use script::{FailureCause, Limits, Script, Site, require_confinement, stop_all};
