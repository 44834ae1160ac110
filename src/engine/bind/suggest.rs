//! Which columns two unknown files are likeliest to be joined on.

use std::fmt;

use anyhow::Result;
use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use crate::input::{Input, ScanOptions, scan};
use crate::job::{Pair, Side};
use crate::text::counted;
use crate::value::{is_placeholder, same_name};

const SAMPLE_BYTES: u64 = 1 << 20;
const MAX_COLUMNS: usize = 64;
const MAX_CHOICES: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct KeyChoice {
    /// The key, as `--on` takes it.
    pub on: String,
    /// How many values both columns hold in the sample, and one of them.
    pub shared: usize,
    pub example: String,
}

/// The files fit no built-in job, and no key was given.
#[derive(Debug)]
pub struct NoJobFits {
    pub choices: Vec<KeyChoice>,
    /// How each side was read.
    pub sides: Pair<String>,
}

impl NoJobFits {
    pub fn new(inputs: &Pair<Input>) -> Result<Self> {
        let describe = |input: &Input| {
            format!("{}: {}, {}", input.title(), counted(input.columns.len(), "column"), input.summary())
        };
        Ok(Self { choices: key_choices(inputs)?, sides: Pair::from_fn(|side| describe(&inputs[side])) })
    }
}

impl std::error::Error for NoJobFits {}

impl fmt::Display for NoJobFits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "these files fit no built-in job, so name the key")?;
        match self.choices.first() {
            Some(best) => {
                let on = shlex::try_quote(&best.on)
                    .ok()
                    .filter(|_| best.on.contains(|c: char| !c.is_alphanumeric() && !"=_".contains(c)));
                write!(
                    f,
                    ": try --on {} ({} in common)",
                    on.as_deref().unwrap_or(&best.on),
                    counted(best.shared, "value")
                )?;
            }
            None => write!(f, " with --on LEFT=RIGHT; no two columns share a value in their first lines")?,
        }
        write!(f, "\n{}\n{}", self.sides.left, self.sides.right)
    }
}

/// Pairs of columns, the likeliest key first: their values overlap, and tell lines apart.
pub fn key_choices(inputs: &Pair<Input>) -> Result<Vec<KeyChoice>> {
    let samples = Pair::try_from_fn(|side| distinct_values(&inputs[side]))?;
    let mut right_columns: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (column, values) in samples.right.0.iter().enumerate() {
        values.iter().for_each(|value| right_columns.entry(value).or_default().push(column));
    }
    let mut choices = Vec::new();
    for (left, values) in samples.left.0.iter().enumerate() {
        let mut overlaps: Vec<(usize, Option<&[u8]>)> = vec![(0, None); samples.right.0.len()];
        for value in values {
            for right in right_columns.get(&value[..]).into_iter().flatten() {
                let (shared, example) = overlaps[*right];
                overlaps[*right] = (shared + 1, Some(example.map_or(&value[..], |example| example.min(&value[..]))));
            }
        }
        for (right, (shared, example)) in overlaps.into_iter().enumerate() {
            let columns = Pair::new(left, right);
            let names = Pair::from_fn(|side| inputs[side].columns[columns[side]].name.as_str());
            let is_named = |side: Side| {
                names[side] != format!("c{}", columns[side] + 1)
                    && !names[side].contains([',', '='])
                    && names[side].parse::<u32>().is_err()
            };
            let same_name = is_named(Side::Left) && same_name(names.left, names.right);
            let distinct = Pair::from_fn(|side| samples[side].0[columns[side]].len().max(1) as f64);
            let uniqueness = (distinct.left / samples.left.1).max(distinct.right / samples.right.1);
            let overlap = shared as f64 / (distinct.left * distinct.right).sqrt();
            let merit = (overlap.sqrt() + if same_name { 0.5 } else { 0.0 }) * uniqueness.sqrt();
            let [left, right] = Side::BOTH
                .map(|side| if is_named(side) { names[side].into() } else { (columns[side] + 1).to_string() });
            let on = if same_name { left } else { format!("{left}={right}") };
            let example = String::from_utf8_lossy(example.unwrap_or_default()).into_owned();
            choices.extend((merit > 0.0).then_some((merit, KeyChoice { on, shared, example })));
        }
    }
    Ok(choices.into_iter().sorted_by(|a, b| b.0.total_cmp(&a.0)).take(MAX_CHOICES).map(|(_, choice)| choice).collect())
}

/// The values of each column in a side's first lines, and how many lines those are.
fn distinct_values(input: &Input) -> Result<(Vec<HashSet<Vec<u8>>>, f64)> {
    // Sampling must not consume a pipe, which is read again once a key has been chosen.
    input.keep_pipes();
    let options = ScanOptions { threads: 1, byte_limit: SAMPLE_BYTES, ..ScanOptions::default() };
    let new_sample = || (vec![HashSet::new(); input.columns.len().min(MAX_COLUMNS)], 1.0);
    let mut samples = scan(input, &options, new_sample, |(columns, lines), batch, _| {
        for (column, values) in columns.iter_mut().enumerate() {
            let reader = batch.column(column);
            for value in batch.rows.iter().map(|row| reader.get(*row)).filter(|value| !is_placeholder(value)) {
                values.get_or_insert_with(value, <[u8]>::to_vec);
            }
        }
        *lines += batch.rows.len() as f64;
        Ok(())
    })?;
    Ok(samples.swap_remove(0))
}
