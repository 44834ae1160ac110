//! Hadoop Streaming: its rules, running and recording the user's scripts under them, and our own mapper, combiner and reducer.

mod chain;
mod counters;
mod inputs;
mod local;
pub mod map_line;
mod mapper;
mod recording;
mod reducer;
mod rules;
mod script;

pub use chain::{Chain, ScriptJob, ScriptRole};
pub use counters::{BAD_INPUT_MARK, Counters, reducer_reports};
pub use inputs::{InputArgument, ScriptInput, scratch_folder};
pub use local::{LocalJob, OutputFolder, RecordCounts};
pub use mapper::{MapSink, Settings, ShippedFile, Split, map, needs_line_numbers, plan_without_files, renamed};
pub use recording::{Coverage, Excerpt, RecordedJob, RecordedTask, Recording, ScriptSource, ScriptStep, StepOrigin};
pub use reducer::{combine, merge, reduce_partly, reduce_rows, reduce_totals};
pub use rules::{
    Comparator, FIELD_COMPARATOR, FIELD_PARTITIONER, InputSplit, KeyHash, KeyValue, MAPS, Partitioner, REDUCERS,
    Streaming, Task, hadoop_lines, part_file,
};
pub use script::{
    FailureCause, Limits, PythonState, Script, Site, Timing, Variable, known_fixes, require_confinement, stop_all,
};
