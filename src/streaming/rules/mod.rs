//! What Hadoop does to map output: it cuts each line into key and value, partitions by key, and sorts by key.

mod cut;
mod key_fields;
mod partition;
mod properties;
mod sort;
mod variables;

pub use cut::{Cut, KeyValue, hadoop_lines};
pub use partition::{KeyHash, Partitioner, part_file};
pub use properties::{FIELD_COMPARATOR, FIELD_PARTITIONER, MAPS, REDUCERS, Streaming};
pub use sort::Comparator;
pub use variables::{InputSplit, Task};
