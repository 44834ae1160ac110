//! The reduce stage for totals: what each key adds to each group.

use anyhow::Result;
use hashbrown::HashSet;

use super::partial::{Partial, Partials};
use super::results::{GroupList, Results};
use crate::engine::keys::{KeyTable, Keys, PART_END, key};
use crate::job::{Field, Measure, Pair, Plan, Side};
use crate::value::{Decimal, is_missing};

const PRODUCTS_AT_ONCE: usize = 512;

#[derive(Clone, Default)]
pub struct Totals {
    groups: KeyTable,
    /// For each group, the value of each measure.
    values: Vec<Decimal>,
    distinct_values: KeyTable,
    /// The distinct values counted, as (group, index of the measure, number in `distinct_values`).
    seen: HashSet<(u32, u32, u32)>,
    scratch: Vec<u8>,
}

impl Totals {
    /// Totals with the groups that are listed even at zero. A job with rows has one total: their number.
    pub fn new(plan: &Plan) -> Self {
        let mut totals = Self::default();
        match plan.totals().0 {
            [] => _ = totals.group(plan, b""),
            [_] => plan.job.always_list.iter().for_each(|group| _ = totals.group(plan, group.as_bytes())),
            _ => {}
        }
        totals
    }

    /// Adds a key whose lines have all been seen.
    pub fn add_key(&mut self, plan: &Plan, key: &[u8], id: u32, partials: Pair<&Partials>) {
        for_each_product(plan, key, id, partials, |partials| self.add(plan, key, partials));
    }

    /// Adds the rows made by pairing the lines of two partials, or by the lines of one if the other is `None`.
    pub fn add(&mut self, plan: &Plan, key: &[u8], partials: Pair<Option<Partial>>) {
        let mut name = std::mem::take(&mut self.scratch);
        write_group(plan, key, partials, &mut name);
        let group = self.group(plan, &name);
        self.scratch = name;
        self.add_to_group(plan, group, key, partials);
    }

    /// Like [`Self::add`] on each product, but looks groups up in batches so that cache misses overlap.
    pub fn add_all<'c>(
        &mut self,
        plan: &Plan,
        mut products: impl Iterator<Item = (&'c [u8], Pair<Option<Partial<'c>>>)>,
    ) {
        let (mut some, mut names, mut groups) = (Vec::new(), Keys::default(), Vec::new());
        loop {
            some.extend(products.by_ref().take(PRODUCTS_AT_ONCE));
            if some.is_empty() {
                return;
            }
            names.clear();
            for (key, partials) in &some {
                write_group(plan, key, *partials, &mut self.scratch);
                names.push(&self.scratch);
            }
            self.groups.intern_all(&names, &mut groups);
            self.make_room(plan);
            some.drain(..)
                .zip(&groups)
                .for_each(|((key, partials), group)| self.add_to_group(plan, *group, key, partials));
        }
    }

    fn add_to_group(&mut self, plan: &Plan, group: u32, key: &[u8], partials: Pair<Option<Partial>>) {
        for (index, measure) in plan.totals().1.iter().enumerate() {
            match *measure {
                Measure::Count | Measure::Folded(..) => {
                    self.add_amount(plan, group, index, amount_of(*measure, partials))
                }
                Measure::Distinct(field) => match (key_value(plan, field, key, partials), field) {
                    (Some(value), _) => self.add_distinct(plan, group, index, value),
                    (None, Field::Of(side, column)) => {
                        let counted = plan.sides[side].counted.iter().position(|counted| *counted == column);
                        for value in partials[side]
                            .zip(counted)
                            .into_iter()
                            .flat_map(|(partial, counted)| partial.distinct(counted))
                        {
                            self.add_distinct(plan, group, index, value);
                        }
                    }
                    (None, Field::Key(_)) => {}
                },
            }
        }
    }

    /// The number of the group with these values, which starts at zero if it is new.
    pub fn group(&mut self, plan: &Plan, name: &[u8]) -> u32 {
        let group = self.groups.intern(name);
        self.make_room(plan);
        group
    }

    fn make_room(&mut self, plan: &Plan) {
        let measures = plan.totals().1;
        let mut empty = measures.iter().cycle().map(|measure| measure.fold().empty());
        self.values.resize_with(self.groups.len() * measures.len(), || empty.next().unwrap_or_default());
    }

    pub fn add_amount(&mut self, plan: &Plan, group: u32, measure: usize, amount: Decimal) {
        let measures = plan.totals().1;
        measures[measure].fold().merge(&mut self.values[group as usize * measures.len() + measure], amount);
    }

    pub fn add_distinct(&mut self, plan: &Plan, group: u32, measure: usize, value: &[u8]) {
        if !is_missing(value) && self.seen.insert((group, measure as u32, self.distinct_values.intern(value))) {
            self.add_amount(plan, group, measure, 1.into());
        }
    }

    /// Each distinct value counted so far, with its group's values and its measure.
    pub fn distinct_values(&self) -> impl Iterator<Item = (&[u8], usize, &[u8])> {
        self.seen.iter().map(|(group, measure, value)| {
            (self.groups.get(*group), *measure as usize, self.distinct_values.get(*value))
        })
    }

    /// `places` is the most decimals in each measured column of each side.
    pub fn finish(self, plan: &Plan, places: Pair<&[u32]>) -> Result<Results> {
        self.into_state(plan, places).map(Results::with_averages)
    }

    /// Like [`Self::finish`], but the totals can still be added to others.
    pub fn into_state(self, plan: &Plan, places: Pair<&[u32]>) -> Result<Results> {
        Results::sorted(plan, vec![self.into_list()]).widened(places)
    }

    pub fn memory(&self) -> usize {
        let lists = self.values.capacity() * size_of::<Decimal>() + self.seen.capacity() * size_of::<[u32; 4]>();
        lists + self.groups.memory() + self.distinct_values.memory()
    }

    pub(super) fn merge(&mut self, plan: &Plan, other: &Self) {
        let (groups, mut values) = (self.add_amounts(plan, other.groups.keys(), &other.values), Vec::new());
        self.distinct_values.intern_all(other.distinct_values.keys(), &mut values);
        for (group, measure, value) in &other.seen {
            if self.seen.insert((groups[*group as usize], *measure, values[*value as usize])) {
                self.add_amount(plan, groups[*group as usize], *measure as usize, 1.into());
            }
        }
    }

    /// Adds the values of each named group, but for its distinct counts. Returns the groups' numbers.
    pub(super) fn add_amounts(&mut self, plan: &Plan, names: &Keys, values: &[Decimal]) -> Vec<u32> {
        let (mut groups, measures) = (Vec::new(), plan.totals().1);
        self.groups.intern_all(names, &mut groups);
        self.make_room(plan);
        for (group, amounts) in groups.iter().zip(values.chunks_exact(measures.len())) {
            for measure in (0..measures.len()).filter(|measure| !matches!(measures[*measure], Measure::Distinct(_))) {
                self.add_amount(plan, *group, measure, amounts[measure]);
            }
        }
        groups
    }

    pub(super) fn into_list(mut self) -> GroupList {
        self.values.shrink_to_fit();
        GroupList { names: self.groups.into_keys(), values: self.values }
    }

    pub(super) fn into_list_and_distinct_values(mut self) -> (GroupList, DistinctValues) {
        let values = std::mem::take(&mut self.distinct_values).into_keys();
        let mut seen = Vec::from_iter(std::mem::take(&mut self.seen));
        seen.sort_unstable_by_key(|(group, measure, value)| (*group, *measure, values.get(*value as usize)));
        (self.into_list(), DistinctValues { seen, values })
    }
}

/// The values that each group's measures count, in order.
pub(super) struct DistinctValues {
    seen: Vec<(u32, u32, u32)>,
    values: Keys,
}

impl DistinctValues {
    /// Each with its measure's index.
    pub fn of_group(&self, group: u32) -> impl Iterator<Item = (u32, &[u8])> {
        let own = self.seen[self.seen.partition_point(|seen| seen.0 < group)..].iter();
        own.take_while(move |seen| seen.0 == group)
            .map(|(_, measure, value)| (*measure, self.values.get(*value as usize)))
    }
}

/// A group for each product, without looking for equal ones. No measure may count distinct values.
pub(super) fn list_products<'c>(
    plan: &Plan,
    products: impl Iterator<Item = (&'c [u8], Pair<Option<Partial<'c>>>)>,
) -> GroupList {
    let (mut list, mut name) = (GroupList::default(), Vec::new());
    products.for_each(|(key, partials)| {
        write_group(plan, key, partials, &mut name);
        list.names.push(&name);
        list.values.extend(plan.totals().1.iter().map(|measure| amount_of(*measure, partials)));
    });
    list.values.shrink_to_fit();
    list
}

/// What a product adds to a measure that is no distinct count.
#[inline]
fn amount_of(measure: Measure, partials: Pair<Option<Partial>>) -> Decimal {
    let lines = Pair::from_fn(|side| partials[side].map_or(1, |partial| partial.lines));
    match measure {
        Measure::Folded(fold, side, measured) => {
            partials[side].map_or(fold.empty(), |own| fold.repeated(own.amounts[measured], lines[side.other()]))
        }
        Measure::Count | Measure::Distinct(_) => (u128::from(lines.left) * u128::from(lines.right)).into(),
    }
}

/// Calls `visit` with each partial or pair of partials that a whole key turns into rows.
pub fn for_each_product<'c>(
    plan: &Plan,
    key: &[u8],
    id: u32,
    partials: Pair<&'c Partials>,
    mut visit: impl FnMut(Pair<Option<Partial<'c>>>),
) {
    let matched = key::is_matched(key, Pair::from_fn(|side| partials[side].lines(id)));
    for side in Side::BOTH {
        let others = partials[side.other()];
        let partners = plan.how.partners(side, Side::Left, if matched { others.numbers_of(id) } else { 0..0 });
        for own in partials[side].of_key(id) {
            for partner in partners.clone() {
                visit(Pair::facing(side, Some(own), partner.map(|partner| others.get(partner))));
            }
        }
    }
}

/// The values of the group that these partials fall in, as a key.
pub fn write_group(plan: &Plan, key: &[u8], partials: Pair<Option<Partial>>, out: &mut Vec<u8>) {
    out.clear();
    for field in plan.totals().0 {
        let grouped_value = || {
            let (side, column) = plan.column_of(*field);
            let index = plan.sides[side].grouped.iter().position(|grouped| *grouped == column)?;
            Some(key::part(partials[side]?.group, index))
        };
        let value = key_value(plan, *field, key, partials).or_else(grouped_value);
        out.extend_from_slice(key::group_value(value.unwrap_or_default()));
        out.push(PART_END);
    }
    out.pop();
}

/// A field's value, if the key holds it and its side is present.
fn key_value<'k>(plan: &Plan, field: Field, key: &'k [u8], partials: Pair<Option<Partial>>) -> Option<&'k [u8]> {
    let part = match field {
        Field::Key(part) => part,
        Field::Of(side, column) => partials[side].and(plan.sides[side].key_part(column))?,
    };
    Some(key::part(key, part))
}
