//! The lines that travel from mapper to reducer, as the combiner and the reducer read them.
//!
//! A line is tab-separated: key, tag, the side's carried values, and then perhaps a count of lines
//! and the total of each measured column. Without totals, each measured value counts once for each line.

use std::io::{Read, Write};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;
use memchr::memchr;

use crate::engine::{PART_END, key};
use crate::input::{MAX_LINE_BYTES, escaped};
use crate::job::{Pair, Plan, Side, SidePlan};
use crate::streaming::map_line;
use crate::streaming::rules::{Cut, KeyValue};
use crate::text::{counted, fit};
use crate::value::Decimal;

const BLOCK_BYTES: usize = 128 << 10;
/// A byte of input becomes at most four, as `\xNN`, and a column may travel in the key and beside it.
const LONGEST_LINE: usize = 8 * MAX_LINE_BYTES;

/// What one line, or a run of equal lines, says about its key.
pub struct MapValue {
    pub side: Side,
    /// The carried values, as a key.
    pub carried: Vec<u8>,
    pub count: u64,
    /// The total of each measured column. On a side whose repeats count once, it is that of one line.
    pub amounts: Vec<Decimal>,
}

impl MapValue {
    /// The value of one of the side's carried columns.
    pub fn column(&self, side: &SidePlan, column: usize) -> &[u8] {
        key::part(&self.carried, side.carried.partition_point(|carried| *carried < column))
    }
}

/// Appends what follows a line's carried values.
pub fn write_totals(count: u64, amounts: &[Decimal], out: &mut Vec<u8>) {
    out.push(b'\t');
    out.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
    for amount in amounts {
        write!(out, "\t{amount}").expect("a vector takes any write");
    }
}

/// Calls `visit` with each value in `input`. The key comes with the first of the values that share it.
pub fn for_each_value(
    plan: &Plan,
    input: impl Read,
    mut visit: impl FnMut(Option<&[u8]>, &mut MapValue, u64) -> Result<()>,
) -> Result<()> {
    let tags = Pair::from_fn(|side| {
        let mut tag = Vec::new();
        map_line::write_value(plan.sides[side].tag.as_bytes(), &mut tag);
        tag
    });
    let mut value = MapValue { side: Side::Left, carried: Vec::new(), count: 0, amounts: Vec::new() };
    // No key holds a tab, so the first line's key always counts as new.
    let (mut last_key, mut key) = (b"\t".to_vec(), Vec::new());
    let cut = Cut::default();
    for_each_run(input, |line, repeats, number| {
        let mut parse = || {
            let KeyValue { key: text, value: rest, .. } = cut.record(line);
            ensure!(text.len() < line.len(), "it has no tab after its key");
            read_value(plan, &tags, rest, repeats, &mut value)?;
            let is_new = text != last_key;
            if is_new {
                text.clone_into(&mut last_key);
                read_key(text, plan.sides.left.key.len(), &mut key)?;
            }
            Ok::<_, anyhow::Error>(is_new)
        };
        let is_new = parse().map_err(|cause| {
            let (job, shown) = (&plan.job.name, escaped(line));
            anyhow!(
                "stdin:{number}: this is not map output of the job {job}: {cause}\n  {}\n\
                 Give every stage the same job flags.",
                fit(&shown, 100)
            )
        })?;
        visit(is_new.then_some(&key), &mut value, number)
    })
}

/// Whether `text` needs neither decoding nor checking, as nearly all keys and numbers do not.
fn is_plain(text: &[u8]) -> bool {
    text.iter().fold(true, |is_plain, byte| is_plain & byte.is_ascii() & (*byte != b'%'))
}

fn read_key(text: &[u8], parts: usize, key: &mut Vec<u8>) -> Result<()> {
    key.clear();
    key.extend(text.iter().map(|byte| if *byte == b'_' && parts > 1 { PART_END } else { *byte }));
    if !is_plain(text) || key.iter().filter(|byte| **byte == PART_END).count() + 1 != parts {
        let failure = || format!("its key is not {} of UTF-8 text, joined by _", counted(parts, "part"));
        *key = map_line::read_key(text, parts).with_context(failure)?;
    }
    Ok(())
}

fn read_value(plan: &Plan, tags: &Pair<Vec<u8>>, text: &[u8], repeats: u64, value: &mut MapValue) -> Result<()> {
    let mut fields = text.split(|byte| *byte == b'\t');
    let tag = fields.next().unwrap_or_default();
    let Some(side) = Side::BOTH.into_iter().find(|side| tags[*side] == tag) else {
        bail!("its tag is neither {} nor {}", plan.sides.left.tag, plan.sides.right.tag)
    };
    value.side = side;
    let side = &plan.sides[side];

    value.carried.clear();
    for column in &side.carried {
        let field = fields.next().with_context(|| format!("it has no {}", side.column_name(*column)))?;
        if is_plain(field) {
            value.carried.extend_from_slice(field);
        } else {
            let field = map_line::read_value(field);
            ensure!(field.is_utf8(), "its {} is not UTF-8", side.column_name(*column));
            value.carried.extend_from_slice(&field);
        }
        value.carried.push(PART_END);
    }
    value.carried.pop();

    let count = match fields.next() {
        None | Some(b"") => Some(1),
        Some(digits) => digits.to_str().ok().and_then(|digits| digits.parse::<u64>().ok()),
    };
    let count = count.filter(|count| *count > 0).context("what stands in the place of its count is not a count")?;
    value.count = count.checked_mul(repeats).context("its count is too large")?;

    value.amounts.clear();
    for (column, fold) in side.measured.iter().zip(&side.folds) {
        let (parsed, times) = match fields.next() {
            Some(total) => (fold.read(total), repeats),
            None => (fold.read_value(value.column(side, *column)), value.count),
        };
        let parsed = parsed.with_context(|| format!("its {} is not a number", side.column_name(*column)))?;
        value.amounts.push(if side.distinct { parsed } else { fold.repeated(parsed, times) });
    }
    ensure!(fields.all(<[u8]>::is_empty), "it has too many fields");
    Ok(())
}

/// Calls `visit` with each line that is not empty, how many times in a row it occurs, and its number.
///
/// Sorted map output is mostly such runs, and comparing a line is much quicker than reading it.
pub fn for_each_run(mut input: impl Read, mut visit: impl FnMut(&[u8], u64, u64) -> Result<()>) -> Result<()> {
    let (mut block, mut number) = (Vec::new(), 1);
    loop {
        let wanted = BLOCK_BYTES.max(block.len());
        block.reserve(wanted);
        let got = input.by_ref().take(wanted as u64).read_to_end(&mut block).context("cannot read stdin")?;
        if got == 0 {
            block.push(b'\n');
        }
        let mut rest = &block[..];
        while let Some(end) = memchr(b'\n', rest) {
            let line = &rest[..=end];
            let repeats = 1 + common_length(rest, &rest[line.len()..]) / line.len();
            let text = line[..end].strip_suffix(b"\r").unwrap_or(&line[..end]);
            if !text.is_empty() {
                visit(text, repeats as u64, number)?;
            }
            number += repeats as u64;
            rest = &rest[repeats * line.len()..];
        }
        if got == 0 {
            return Ok(());
        }
        ensure!(rest.len() < LONGEST_LINE, "stdin:{number}: the line is over 8 MiB, so no stage of a job printed it");
        block.drain(..block.len() - rest.len());
    }
}

/// The length of the common prefix of `a` and `b`.
fn common_length(a: &[u8], b: &[u8]) -> usize {
    let words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}
