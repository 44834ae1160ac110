//! A job's `-D` properties, and the cuts, partitioner and comparator that they choose.

use anyhow::{Context, Result, bail, ensure};

use super::cut::Cut;
use super::key_fields::KeyFields;
use super::partition::Partitioner;
use super::sort::Comparator;
use crate::job::MAX_REDUCERS;

const REDUCERS: &str = "mapreduce.job.reduces";
const PARTITIONER: &str = "mapred.partitioner.class";
const PARTITION_OPTIONS: &str = "mapreduce.partition.keypartitioner.options";
const COMPARATOR: &str = "mapreduce.job.output.key.comparator.class";
const COMPARISON_OPTIONS: &str = "mapreduce.partition.keycomparator.options";
const KEY_SEPARATOR: &str = "mapreduce.map.output.key.field.separator";
const PART_SEPARATOR: &str = "mapreduce.output.textoutputformat.separator";

/// Today's name for a property, and the old one that Hadoop keeps equal to it.
const OLD_NAMES: [(&str, &str); 12] = [
    (REDUCERS, "mapred.reduce.tasks"),
    (PARTITION_OPTIONS, "mapred.text.key.partitioner.options"),
    (COMPARATOR, "mapred.output.key.comparator.class"),
    (COMPARISON_OPTIONS, "mapred.text.key.comparator.options"),
    (KEY_SEPARATOR, "map.output.key.field.separator"),
    (PART_SEPARATOR, "mapred.textoutputformat.separator"),
    ("mapreduce.job.name", "mapred.job.name"),
    ("mapreduce.map.input.file", "map.input.file"),
    ("mapreduce.map.input.start", "map.input.start"),
    ("mapreduce.map.input.length", "map.input.length"),
    ("mapreduce.task.partition", "mapred.task.partition"),
    ("mapreduce.task.ismap", "mapred.task.is.map"),
];

#[derive(Clone, Debug)]
pub struct Streaming {
    properties: Vec<(String, String)>,
    /// The number of reducers, if a property gives it.
    pub reducers: Option<u32>,
    pub(crate) from_mapper: Cut,
    /// Also cuts the combiner's output.
    pub(crate) from_reducer: Cut,
    pub(crate) to_reducer: Vec<u8>,
    pub(crate) to_part: Vec<u8>,
    pub partitioner: Partitioner,
    pub comparator: Comparator,
}

impl Streaming {
    /// `definitions` are `NAME=VALUE`, as `-D` takes them.
    pub fn new(definitions: &[String], partitioner: Option<&str>) -> Result<Self> {
        let mut properties = Vec::new();
        for definition in definitions {
            let (name, value) =
                definition.split_once('=').with_context(|| format!("-D {definition} should be -D NAME=VALUE"))?;
            let name = OLD_NAMES.iter().find(|(_, old)| *old == name).map_or(name, |(new, _)| new);
            properties.push((name.to_owned(), value.to_owned()));
        }
        let get = |name: &str| properties.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.as_str());
        let number = |name: &str| {
            let parse = |value: &str| value.trim().parse().ok().filter(|number| (1..=MAX_REDUCERS).contains(number));
            let failure = || format!("{name} should be a number from 1 to {MAX_REDUCERS}");
            get(name).map(|value| parse(value).with_context(failure)).transpose()
        };
        let separator = |name: &str| {
            let value = get(name).unwrap_or("\t");
            ensure!(!value.is_empty(), "{name} is empty");
            ensure!(value != "\\t", "Hadoop reads {name}=\\t as a backslash and a t; leave it out to get a tab");
            Ok(value.as_bytes().to_vec())
        };
        let cut = |stage: &str| -> Result<Cut> {
            Ok(Cut {
                separator: separator(&format!("stream.{stage}.output.field.separator"))?,
                key_fields: number(&format!("stream.num.{stage}.output.key.fields"))?.unwrap_or(1) as usize,
            })
        };
        let key_fields = |options: Option<&str>| KeyFields::parse(options.unwrap_or(""), &separator(KEY_SEPARATOR)?);

        let first_fields = number("num.key.fields.for.partition")?.map(|fields| format!("-k1,{fields}"));
        let partitioner = match partitioner.or(get(PARTITIONER)).map(class_name) {
            None | Some("HashPartitioner") => Partitioner::WholeKey,
            Some("KeyFieldBasedPartitioner") => {
                Partitioner::Fields(key_fields(first_fields.as_deref().or(get(PARTITION_OPTIONS)))?)
            }
            Some(other) => bail!("cannot model the partitioner {other}; use KeyFieldBasedPartitioner or the default"),
        };
        let comparator = match get(COMPARATOR).map(class_name) {
            None | Some("Text$Comparator") => Comparator::Bytes,
            Some("KeyFieldBasedComparator") => Comparator::Fields(key_fields(get(COMPARISON_OPTIONS))?),
            Some(other) => bail!("cannot model the comparator {other}; use KeyFieldBasedComparator or the default"),
        };
        Ok(Self {
            reducers: number(REDUCERS)?,
            from_mapper: cut("map")?,
            from_reducer: cut("reduce")?,
            to_reducer: separator("stream.reduce.input.field.separator")?,
            to_part: separator(PART_SEPARATOR)?,
            partitioner,
            comparator,
            properties,
        })
    }

    /// The environment of a task with these properties of its own.
    pub(crate) fn variables(&self, own: &[(&str, String)]) -> Vec<(String, String)> {
        let of_job = self.properties.iter().map(|(name, value)| (name.as_str(), value));
        let mut variables = Vec::new();
        for (name, value) in of_job.chain(own.iter().map(|(name, value)| (*name, value))) {
            let old = OLD_NAMES.iter().find(|(new, _)| *new == name).map(|(_, old)| *old);
            for name in [name].into_iter().chain(old) {
                variables.push((name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), value.clone()));
            }
        }
        variables
    }
}

fn class_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Computed with Hadoop 3.5.0's own classes.
    #[test]
    fn key_fields_go_where_hadoop_sends_them() {
        let old_names = ["map.output.key.field.separator=,", "mapred.text.key.partitioner.options=-k1,1"];
        let streaming = Streaming::new(&old_names.map(String::from), Some("KeyFieldBasedPartitioner")).unwrap();
        for (key, reducers) in [("", [0, 0]), ("a", [1, 6]), ("学费_ios", [3, 2]), ("4368907,1,10001082,4,02", [5, 1])]
        {
            assert_eq!([6, 7].map(|count| streaming.partitioner.reducer_of(key.as_bytes(), count)), reducers);
        }
    }
}
