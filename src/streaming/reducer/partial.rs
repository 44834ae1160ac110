//! One reducer's share of the totals, as text that can be added to the others'.
//!
//! Lines are tab-separated, and may be read in any order:
//!
//! ```text
//! partial   VERSION  COLUMN…           which job this is
//! places    SIDE     DECIMALS…         the most decimals in each measured column
//! total     GROUP…   MEASURE…          an average's sum in its place, and its count at the end
//! distinct  GROUP…   MEASURE'S NUMBER  VALUE
//! ```

use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;
use itertools::{Itertools, chain};

use super::values::for_each_run;
use crate::engine::{Results, Totals, key};
use crate::job::{Measure, Output, Pair, Plan, Side};
use crate::streaming::map_line;
use crate::value::Decimal;

const VERSION: &str = "1";

pub struct PartialTotals {
    pub totals: Totals,
    places: Pair<Vec<u32>>,
}

impl PartialTotals {
    pub fn new(plan: &Plan) -> Self {
        Self { totals: Totals::new(plan), places: Pair::from_fn(|side| vec![0; plan.sides[side].measured.len()]) }
    }

    /// Notes the decimals of one value from each of a side's measured columns.
    pub fn widen(&mut self, side: Side, places: impl Iterator<Item = u32>) {
        self.places[side].iter_mut().zip(places).for_each(|(most, places)| *most = places.max(*most));
    }

    pub fn finish(self, plan: &Plan) -> Result<Results> {
        self.totals.finish(plan, Pair::new(&self.places.left, &self.places.right)).map(|results| results.top(plan))
    }

    pub fn print(self, plan: &Plan, out: &mut dyn Write) -> Result<()> {
        print_line(out, "partial", chain([VERSION], plan.header.iter().map(String::as_str)))?;
        for side in Side::BOTH.into_iter().filter(|side| !self.places[*side].is_empty()) {
            print_line(out, "places", chain([side.word().to_owned()], self.places[side].iter().map(u32::to_string)))?;
        }
        for (group, measure, value) in self.totals.distinct_values().sorted_unstable() {
            let group = key::parts(group).take(plan.header.len() - plan.measure_count());
            print_line(out, "distinct", group.chain([(measure + 1).to_string().as_bytes(), value]))?;
        }
        let results = self.totals.into_state(plan, Pair::new(&self.places.left, &self.places.right))?;
        let row =
            |index| chain(results.group(index).map(String::from), results.state(index).iter().map(Decimal::to_string));
        (0..results.len()).try_for_each(|index| print_line(out, "total", row(index)))
    }

    /// Adds a line that occurs `repeats` times. Returns `None` if it is not one that `print` gives for `plan`.
    fn read_line(&mut self, plan: &Plan, fields: &[&str], repeats: u64) -> Option<()> {
        let Output::Totals { groups, measures } = &plan.output else { return None };
        match fields {
            ["partial", VERSION, header @ ..] if *header == plan.header => {}
            ["places", word, places @ ..] => {
                let side = Side::BOTH.into_iter().find(|side| side.word() == *word)?;
                let places: Vec<u32> = places.iter().map(|places| places.parse()).try_collect().ok()?;
                self.widen(side, places.into_iter());
            }
            ["total", row @ ..] if row.len() == groups.len() + measures.len() => {
                let (group, amounts) = row.split_at(groups.len());
                let group = self.totals.group(plan, &key::from_parts(group));
                // Reducers may have counted the same value, so the values themselves are counted again.
                for index in measures.iter().positions(|measure| !matches!(measure, Measure::Distinct(_))) {
                    let fold = measures[index].fold();
                    let amount = fold.read(amounts[index].as_bytes())?;
                    self.totals.add_amount(plan, group, index, fold.repeated(amount, repeats));
                }
            }
            ["distinct", group @ .., number, value] if group.len() == groups.len() => {
                let index = number.parse::<usize>().ok()?.checked_sub(1)?;
                measures.get(index).filter(|measure| matches!(measure, Measure::Distinct(_)))?;
                let group = self.totals.group(plan, &key::from_parts(group));
                self.totals.add_distinct(plan, group, index, value.as_bytes());
            }
            _ => return None,
        }
        Some(())
    }
}

fn print_line(out: &mut dyn Write, kind: &str, fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
    let mut line = kind.as_bytes().to_vec();
    for field in fields {
        line.push(b'\t');
        map_line::write_value(field.as_ref(), &mut line);
    }
    line.push(b'\n');
    Ok(out.write_all(&line)?)
}

/// Adds up what any number of reducers printed with `--partial`.
pub fn merge(plan: &Plan, input: impl Read) -> Result<Results> {
    ensure!(plan.job.has_totals(), "this job gives rows, and the reducers' rows need no merging");
    let mut state = PartialTotals::new(plan);
    for_each_run(input, |line, repeats, number| {
        let values: Vec<_> = line.split_str("\t").map(map_line::read_value).collect();
        let fields: Option<Vec<&str>> = values.iter().map(|value| value.to_str().ok()).collect();
        fields.and_then(|fields| state.read_line(plan, &fields, repeats)).with_context(|| {
            format!(
                "line {number} is not what `joinscope reduce --partial` prints for the columns {}; \
                 give it the same job flags",
                plan.header.join(", ")
            )
        })
    })?;
    state.finish(plan)
}
