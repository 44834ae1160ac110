//! A job's `-D` properties, and the cuts, partitioner and comparator that they choose.

use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::cut::{Cut, KeyValue};
use super::key_fields::KeyFields;
use super::partition::Partitioner;
use super::sort::Comparator;
use crate::input::Codec;
use crate::job::MAX_REDUCERS;

pub const FIELD_PARTITIONER: &str = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner";
pub const FIELD_COMPARATOR: &str = "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator";
/// The classes that are modelled, the default first. Streaming takes no partitioner of the newer `mapreduce` API.
const PARTITIONERS: [&str; 2] = ["org.apache.hadoop.mapred.lib.HashPartitioner", FIELD_PARTITIONER];
const COMPARATORS: [&str; 3] = [
    "org.apache.hadoop.io.Text$Comparator",
    FIELD_COMPARATOR,
    "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator",
];

pub const REDUCERS: &str = "mapreduce.job.reduces";
const PARTITIONER: &str = "mapred.partitioner.class";
const PARTITION_OPTIONS: &str = "mapreduce.partition.keypartitioner.options";
const COMPARATOR: &str = "mapreduce.job.output.key.comparator.class";
const COMPARISON_OPTIONS: &str = "mapreduce.partition.keycomparator.options";
const KEY_SEPARATOR: &str = "mapreduce.map.output.key.field.separator";
const COMPRESSES: &str = "mapreduce.output.fileoutputformat.compress";
const CODEC: &str = "mapreduce.output.fileoutputformat.compress.codec";
const CODECS: [(&str, Codec); 4] = [
    ("DefaultCodec", Codec::Deflate),
    ("GzipCodec", Codec::Gzip),
    ("BZip2Codec", Codec::Bzip2),
    ("ZStandardCodec", Codec::Zstd),
];
pub const MAPS: &str = "mapreduce.job.maps";
const TASK_TIMEOUT: &str = "mapreduce.task.timeout";
const DEFAULT_TASK_MILLISECONDS: u32 = 600_000;
const PART_SEPARATOR: &str = "mapreduce.output.textoutputformat.separator";

/// Today's name for a property, and the old one that Hadoop keeps equal to it.
pub(super) const OLD_NAMES: [(&str, &str); 25] = [
    (REDUCERS, "mapred.reduce.tasks"),
    (PARTITION_OPTIONS, "mapred.text.key.partitioner.options"),
    (COMPARATOR, "mapred.output.key.comparator.class"),
    (COMPARISON_OPTIONS, "mapred.text.key.comparator.options"),
    (KEY_SEPARATOR, "map.output.key.field.separator"),
    (PART_SEPARATOR, "mapred.textoutputformat.separator"),
    ("mapreduce.job.name", "mapred.job.name"),
    (COMPRESSES, "mapred.output.compress"),
    (CODEC, "mapred.output.compression.codec"),
    ("mapreduce.task.io.sort.mb", "io.sort.mb"),
    ("mapreduce.job.id", "mapred.job.id"),
    (MAPS, "mapred.map.tasks"),
    (TASK_TIMEOUT, "mapred.task.timeout"),
    ("mapreduce.job.user.name", "user.name"),
    ("mapreduce.job.working.dir", "mapred.working.dir"),
    ("mapreduce.input.fileinputformat.inputdir", "mapred.input.dir"),
    ("mapreduce.output.fileoutputformat.outputdir", "mapred.output.dir"),
    ("mapreduce.task.id", "mapred.tip.id"),
    ("mapreduce.task.attempt.id", "mapred.task.id"),
    ("mapreduce.task.output.dir", "mapred.work.output.dir"),
    ("mapreduce.map.input.file", "map.input.file"),
    ("mapreduce.map.input.start", "map.input.start"),
    ("mapreduce.map.input.length", "map.input.length"),
    ("mapreduce.task.partition", "mapred.task.partition"),
    ("mapreduce.task.ismap", "mapred.task.is.map"),
];

#[derive(Clone, Debug)]
pub struct Streaming {
    pub(crate) properties: Vec<(String, String)>,
    /// The number of reducers, if a property gives it.
    pub reducers: Option<u32>,
    /// The number of mappers that the job asks for.
    pub maps: u32,
    pub(crate) from_mapper: Cut,
    /// Also cuts the combiner's output.
    pub(crate) from_reducer: Cut,
    to_reducer: Vec<u8>,
    to_part: Vec<u8>,
    /// Part files hold each line as it was printed, uncompressed, and not as Hadoop would write it.
    pub(crate) keeps_printed_lines: bool,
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
            ensure!(
                !definition.contains(|c: char| c < ' ' && !"\t\n\r".contains(c)),
                "-D {name} holds a control character, which Hadoop cannot read back from the job's XML file"
            );
            let name = OLD_NAMES.iter().find(|(_, old)| *old == name).map_or(name, |(new, _)| new);
            properties.push((name.to_owned(), value.to_owned()));
        }
        properties.extend(partitioner.map(|class| (PARTITIONER.to_owned(), class.to_owned())));
        let get = |name: &str| value_of(&properties, name);
        let number = |name: &str, least: u32| number_in(&properties, name, least..=MAX_REDUCERS);
        let separator = |name: &str| {
            let value = get(name).unwrap_or("\t");
            ensure!(!value.is_empty(), "{name} is empty");
            ensure!(value != "\\t", "Hadoop reads {name}=\\t as a backslash and a t; leave it out to get a tab");
            Ok(value.as_bytes().to_vec())
        };
        let cut = |stage: &str| -> Result<Cut> {
            Ok(Cut {
                separator: separator(&format!("stream.{stage}.output.field.separator"))?,
                key_fields: number(&format!("stream.num.{stage}.output.key.fields"), 1)?.unwrap_or(1) as usize,
            })
        };
        let key_fields = |options: Option<&str>| KeyFields::parse(options.unwrap_or(""), &separator(KEY_SEPARATOR)?);

        let first_fields = number("num.key.fields.for.partition", 1)?.map(|fields| format!("-k1,{fields}"));
        let partitioner = match is_by_fields("partitioner", get(PARTITIONER), &PARTITIONERS)? {
            true => Partitioner::Fields(key_fields(first_fields.as_deref().or(get(PARTITION_OPTIONS)))?),
            false => Partitioner::WholeKey,
        };
        let comparator = match is_by_fields("comparator", get(COMPARATOR), &COMPARATORS)? {
            true => Comparator::Fields(key_fields(get(COMPARISON_OPTIONS))?),
            false => Comparator::Bytes,
        };
        Ok(Self {
            reducers: number(REDUCERS, 0)?,
            maps: number_in(&properties, MAPS, 0..=u32::MAX)?.unwrap_or(1).min(MAX_REDUCERS),
            from_mapper: cut("map")?,
            from_reducer: cut("reduce")?,
            to_reducer: separator("stream.reduce.input.field.separator")?,
            to_part: separator(PART_SEPARATOR)?,
            keeps_printed_lines: false,
            partitioner,
            comparator,
            properties,
        })
    }

    /// Each property as `-D` takes it.
    pub fn definitions(&self) -> impl Iterator<Item = String> {
        self.properties.iter().map(|(name, value)| format!("{name}={value}"))
    }

    /// These options with further ones, which win.
    pub fn with(&self, definitions: &[String], partitioner: Option<&str>) -> Result<Self> {
        Self::new(&self.definitions().chain(definitions.iter().cloned()).collect::<Vec<_>>(), partitioner)
    }

    /// The pieces of a record's line in a part file.
    pub(crate) fn part_line<'r>(&'r self, record: KeyValue<'r>) -> [&'r [u8]; 4] {
        if self.keeps_printed_lines {
            [record.line, b"", b"", b"\n"]
        } else {
            [record.key, &self.to_part, record.value, b"\n"]
        }
    }

    /// The pieces of a record's line as a reducer or a combiner reads it.
    pub(crate) fn reducer_line<'r>(&'r self, key: &'r [u8], value: &'r [u8]) -> [&'r [u8]; 4] {
        [key, &self.to_reducer, value, b"\n"]
    }

    /// What a mapper's record shares with those that it is meant to meet. A line with no tab still starts with that.
    pub(crate) fn uniting_key(&self, record: KeyValue) -> Vec<u8> {
        let has_value = record.key.len() < record.line.len();
        let start = record.key.split(|byte| b",;| ".contains(byte)).next().filter(|_| !has_value);
        self.partitioner.deciding_part(start.unwrap_or(record.key))
    }

    pub(crate) fn number(&self, name: &str, allowed: RangeInclusive<u32>) -> Result<Option<u32>> {
        number_in(&self.properties, name, allowed)
    }

    /// How long a task may read and print nothing. To Hadoop, 0 means for ever.
    pub(crate) fn task_timeout(&self) -> Result<Duration> {
        let milliseconds = self.number(TASK_TIMEOUT, 0..=u32::MAX)?.unwrap_or(DEFAULT_TASK_MILLISECONDS);
        Ok(if milliseconds == 0 { Duration::MAX } else { Duration::from_millis(milliseconds.into()) })
    }

    /// What the part files are compressed with.
    pub(crate) fn output_codec(&self) -> Result<Option<Codec>> {
        let compresses =
            value_of(&self.properties, COMPRESSES).is_some_and(|it| it.trim().eq_ignore_ascii_case("true"));
        if !compresses || self.keeps_printed_lines {
            return Ok(None);
        }
        let name = value_of(&self.properties, CODEC)
            .map_or(Some(CODECS[0].0), |class| class.trim().strip_prefix("org.apache.hadoop.io.compress."));
        let codec = CODECS.iter().find(|(known, _)| Some(*known) == name).map(|(_, codec)| Some(*codec));
        codec.with_context(|| {
            format!(
                "set {CODEC} to org.apache.hadoop.io.compress.DefaultCodec, GzipCodec, BZip2Codec or ZStandardCodec"
            )
        })
    }

    /// The words of the comparator's options that Hadoop passes over in silence, such as `-rn`.
    pub fn ignored_options(&self) -> &[String] {
        if let Comparator::Fields(fields) = &self.comparator { &fields.ignored } else { &[] }
    }
}

fn value_of<'p>(properties: &'p [(String, String)], name: &str) -> Option<&'p str> {
    properties.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.as_str())
}

fn number_in(properties: &[(String, String)], name: &str, allowed: RangeInclusive<u32>) -> Result<Option<u32>> {
    let parse = |value: &str| value.trim().parse().ok().filter(|number| allowed.contains(number));
    let failure = || format!("{name} should be a number from {} to {}", allowed.start(), allowed.end());
    value_of(properties, name).map(|value| parse(value).with_context(failure)).transpose()
}

/// Whether `class` is one of the `known` that look at a key's fields.
fn is_by_fields(role: &str, class: Option<&str>, known: &[&str]) -> Result<bool> {
    let class = class.map_or(known[0], str::trim);
    if known.contains(&class) {
        return Ok(class != known[0]);
    }
    match known.iter().find(|full| full.rsplit('.').next() == class.rsplit('.').next()) {
        Some(full) => bail!("Hadoop Streaming cannot use the {role} {class}; its name is {full}"),
        None => bail!("cannot model the {role} {class}; use {} or the default", known[1]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Computed with Hadoop 3.5.0's own classes.
    #[test]
    fn key_fields_go_where_hadoop_sends_them() {
        let old_names = ["map.output.key.field.separator=,", "mapred.text.key.partitioner.options=-k1,1"];
        let streaming = Streaming::new(&old_names.map(String::from), Some(FIELD_PARTITIONER)).unwrap();
        for (key, reducers) in [("", [0, 0]), ("a", [1, 6]), ("学费_ios", [3, 2]), ("4368907,1,10001082,4,02", [5, 1])]
        {
            assert_eq!([6, 7].map(|count| streaming.partitioner.reducer_of(key.as_bytes(), count)), reducers);
        }
    }
}
