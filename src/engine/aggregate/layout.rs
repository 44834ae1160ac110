//! How a group and what was added up for it make a row of the result.

use std::cmp::Ordering;

use anyhow::{Result, ensure};

use crate::engine::keys::key;
use crate::engine::rows::RowSink;
use crate::job::{Average, Measure, Pair, Plan};
use crate::text::{natural_order, natural_rank};
use crate::value::{Decimal, Style};

/// An average has up to this many more decimals than its column.
const AVERAGE_PLACES: u32 = 6;

#[derive(Clone, Default)]
pub struct TotalsLayout {
    /// Those that are printed, and then the counts behind the averages.
    pub measures: Vec<Measure>,
    averages: Vec<Average>,
    /// For each measure that is printed, its column's style if it is a time.
    times: Vec<Option<Style>>,
    pub group_columns: usize,
}

impl TotalsLayout {
    pub fn new(plan: &Plan) -> Self {
        let (groups, measures) = plan.totals();
        let time = |measure: &Measure| match *measure {
            Measure::Folded(_, side, nth) => plan.sides[side].measured_time(nth).cloned(),
            Measure::Count | Measure::Distinct(_) => None,
        };
        let times = measures[..measures.len() - plan.averages.len()].iter().map(time).collect();
        Self { measures: measures.to_vec(), averages: plan.averages.clone(), times, group_columns: groups.len() }
    }

    /// Those of a group's values that are printed.
    pub fn printed<'v>(&self, values: &'v [Decimal]) -> &'v [Decimal] {
        &values[..self.times.len()]
    }

    /// Gives each sum of some groups its column's decimals.
    pub fn widen(&self, values: &mut [Decimal], places: Pair<&[u32]>) -> Result<()> {
        for (value, measure) in values.iter_mut().zip(self.measures.iter().cycle()) {
            if let Measure::Folded(_, side, measured) = *measure {
                *value = value.widened(places[side].get(measured).copied().unwrap_or(0));
            }
            ensure!(!value.overflowed(), "a total needs more than 38 digits, and cannot be given exactly");
        }
        Ok(())
    }

    /// Turns sums into averages. After this, the groups cannot be added to others.
    pub fn divide(&self, values: &mut [Decimal]) {
        for Average { sum, count } in &self.averages {
            for group in values.chunks_exact_mut(self.measures.len()) {
                group[*sum] = group[*sum].divided(group[*count].units().unwrap_or(0), AVERAGE_PLACES);
            }
        }
    }

    /// Appends the value of the nth measure as it is printed.
    #[inline]
    pub fn push_text(&self, nth: usize, value: Decimal, out: &mut Vec<u8>) {
        match &self.times[nth] {
            Some(style) => style.push_time(value, out),
            None => value.append_to(out),
        }
    }

    #[inline]
    pub fn encode(
        &self,
        group: &[u8],
        values: &[Decimal],
        sink: &impl RowSink,
        texts: &mut Vec<Vec<u8>>,
        out: &mut Vec<u8>,
    ) {
        texts.resize(self.times.len(), Vec::new());
        for (nth, (text, value)) in texts.iter_mut().zip(values).enumerate() {
            text.clear();
            self.push_text(nth, *value, text);
        }
        let measures = texts.iter().map(|text| Some(&text[..]).filter(|text| !text.is_empty()));
        sink.encode(key::parts(group).take(self.group_columns).map(Some).chain(measures), out);
    }
}

/// A number that sorts as the group does, except that different groups may tie.
#[inline]
pub fn group_rank(group: &[u8]) -> u128 {
    natural_rank(key::part(group, 0))
}

pub fn compare_groups(a: &[u8], b: &[u8]) -> Ordering {
    let mut orders = key::parts(a).zip(key::parts(b)).map(|(a, b)| natural_order(a, b));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// The order of `--top`, for groups with their first measures: the largest first, and those with no value last.
pub fn compare_for_top((group_a, a): (&[u8], Decimal), (group_b, b): (&[u8], Decimal)) -> Ordering {
    a.is_none().cmp(&b.is_none()).then_with(|| b.compare(a)).then_with(|| compare_groups(group_a, group_b))
}
