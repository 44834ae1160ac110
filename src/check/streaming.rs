//! What Hadoop Streaming does to lines between scripts, under the job's properties.

use std::cmp::Ordering;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use super::key_fields::KeyFields;
use crate::job::MAX_REDUCERS;
use crate::join::shuffle::{hash_from, reducer_of, reducer_of_hash};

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
    pub(super) from_mapper: Cut,
    /// Also cuts the combiner's output.
    pub(super) from_reducer: Cut,
    pub(super) to_reducer: Vec<u8>,
    pub(super) to_part: Vec<u8>,
    /// None for the default partitioner.
    partition_by: Option<KeyFields>,
    sort_by: KeyFields,
}

/// Where a script's line is cut into key and value.
#[derive(Clone, Debug)]
pub struct Cut {
    pub separator: Vec<u8>,
    pub key_fields: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub line: &'a [u8],
    pub key: &'a [u8],
    pub value: &'a [u8],
}

impl Cut {
    pub fn records<'a>(&self, output: &'a [u8]) -> impl Iterator<Item = Record<'a>> {
        lines(output).map(|line| match line.find_iter(&self.separator).nth(self.key_fields - 1) {
            Some(at) => Record { line, key: &line[..at], value: &line[at + self.separator.len()..] },
            None => Record { line, key: line, value: b"" },
        })
    }
}

/// Lines as Hadoop reads them: a lone CR ends one too.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines().flat_map(|line| line.split(|byte| *byte == b'\r'))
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
        let partition_by = match partitioner.or(get(PARTITIONER)).map(class_name) {
            None | Some("HashPartitioner") => None,
            Some("KeyFieldBasedPartitioner") => Some(key_fields(first_fields.as_deref().or(get(PARTITION_OPTIONS)))?),
            Some(other) => bail!("cannot model the partitioner {other}; use KeyFieldBasedPartitioner or the default"),
        };
        let sort_by = match get(COMPARATOR).map(class_name) {
            None | Some("Text$Comparator") => KeyFields::default(),
            Some("KeyFieldBasedComparator") => key_fields(get(COMPARISON_OPTIONS))?,
            Some(other) => bail!("cannot model the comparator {other}; use KeyFieldBasedComparator or the default"),
        };
        Ok(Self {
            reducers: number(REDUCERS)?,
            from_mapper: cut("map")?,
            from_reducer: cut("reduce")?,
            to_reducer: separator("stream.reduce.input.field.separator")?,
            to_part: separator(PART_SEPARATOR)?,
            partition_by,
            sort_by,
            properties,
        })
    }

    /// The reducer, from 0, that gets `key`.
    pub(super) fn reducer_of(&self, key: &[u8], reducers: u32) -> u32 {
        let hash = match &self.partition_by {
            None => return reducer_of(key, reducers),
            // With no options, it is the hash of a Java string.
            Some(fields) if fields.is_empty() => key
                .to_str_lossy()
                .encode_utf16()
                .fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
            Some(fields) => fields.of(key).fold(0, hash_from),
        };
        reducer_of_hash(hash, reducers)
    }

    pub(super) fn compare(&self, a: &Record, b: &Record) -> Ordering {
        self.sort_by.compare(a.key, b.key)
    }

    /// The environment of a task with these properties of its own.
    pub(super) fn variables(&self, own: &[(&str, String)]) -> Vec<(String, String)> {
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
            assert_eq!([6, 7].map(|count| streaming.reducer_of(key.as_bytes(), count)), reducers);
        }
    }

    #[test]
    fn a_line_with_too_few_separators_is_all_key() {
        let cut = Cut { separator: b",".into(), key_fields: 2 };
        let pairs: Vec<_> = cut.records(b"a,b,c,d\r\na,b\n").map(|record| [record.key, record.value]).collect();
        assert_eq!(pairs, [[&b"a,b"[..], b"c,d"], [b"a,b", b""]]);
    }
}
