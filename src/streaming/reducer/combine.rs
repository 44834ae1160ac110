//! The combiner: lines that the reducer would not tell apart become one line with a count.

use std::io::{Read, Write};

use anyhow::{Result, ensure};
use itertools::izip;

use super::values::{for_each_value, write_totals};
use crate::engine::{KeyTable, key};
use crate::job::{Plan, SidePlan};
use crate::streaming::map_line;
use crate::value::Decimal;

/// Roughly how much is buffered before it is printed. Printing early only leaves more for the reducer to add.
const BUFFER_BYTES: usize = 4 << 20;
const BYTES_PER_LINE: usize = 160;

/// Lines keep the order in which they first appear, since Hadoop does not sort them again.
pub fn combine(plan: &Plan, input: impl Read, out: &mut dyn Write) -> Result<()> {
    let (mut combined, mut key, mut line) = (Combined::default(), Vec::new(), Vec::new());
    for_each_value(plan, input, |new_key, value, _| {
        if let Some(new_key) = new_key {
            new_key.clone_into(&mut key);
        }
        let side = &plan.sides[value.side];
        let carried = side.carried.iter().zip(key::parts(&value.carried));
        let identifying = carried.map(|(column, text)| if is_only_measured(side, *column) { &[][..] } else { text });
        line.clear();
        map_line::write_line(&key, &side.tag, identifying, &mut line);
        match combined.totals.get_mut(combined.lines.intern(&line) as usize) {
            Some((count, amounts)) => {
                *count = count.saturating_add(value.count);
                if !side.distinct {
                    izip!(&side.folds, amounts, &value.amounts)
                        .for_each(|(fold, result, amount)| fold.merge(result, *amount));
                }
            }
            None => {
                combined.totals.push((value.count, value.amounts.clone()));
                combined.bytes += line.len() + size_of_val(&value.amounts[..]) + BYTES_PER_LINE;
            }
        }
        if combined.bytes > BUFFER_BYTES { std::mem::take(&mut combined).print(out) } else { Ok(()) }
    })?;
    combined.print(out)
}

fn is_only_measured(side: &SidePlan, column: usize) -> bool {
    side.measured.contains(&column)
        && !side.distinct
        && !side.grouped.contains(&column)
        && !side.counted.contains(&column)
}

#[derive(Default)]
struct Combined {
    lines: KeyTable,
    /// For each line, its count and sums.
    totals: Vec<(u64, Vec<Decimal>)>,
    bytes: usize,
}

impl Combined {
    fn print(self, out: &mut dyn Write) -> Result<()> {
        let mut text = Vec::new();
        for (line, (count, amounts)) in self.lines.keys().iter().zip(&self.totals) {
            ensure!(!amounts.iter().any(|amount| amount.overflowed()), "a total needs more than 38 digits");
            line.clone_into(&mut text);
            write_totals(*count, amounts, &mut text);
            text.push(b'\n');
            out.write_all(&text)?;
        }
        Ok(())
    }
}
