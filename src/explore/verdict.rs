//! What a key adds to the result, as a number and in words.

use std::collections::BTreeSet;

use super::Index;
use crate::job::{Emits, Field, How, Output, Pair, Plan, Side};
use crate::join::{for_each_product, key, write_group};
use crate::text::{counted, listed};

/// A sentence names this many groups, and counts the rest.
const GROUPS_NAMED: usize = 3;

/// How many rows of the join a key with these lines makes.
pub fn joined_rows(how: How, key: &[u8], lines: Pair<u64>) -> u128 {
    let matched = key::is_matched(key, lines);
    let rows = |side| match how.emits(side, matched) {
        Emits::Alone => u128::from(lines[side]),
        Emits::Paired if side == Side::Left => u128::from(lines.left) * u128::from(lines.right),
        Emits::Paired | Emits::Nothing => 0,
    };
    rows(Side::Left) + rows(Side::Right)
}

/// What one row of the join is called: a left line, unless rows pair lines up.
pub fn row_noun(plan: &Plan) -> &str {
    if plan.how.keeps_right() { "row" } else { &plan.sides.left.noun }
}

/// The group that a key falls in, where the key alone decides it.
pub fn group_of_key(plan: &Plan, key: &[u8]) -> Option<Vec<u8>> {
    let Output::Totals { groups, .. } = &plan.output else { return None };
    let part = |field: &Field| {
        let (side, column) = plan.column_of(*field);
        Some(key::group_value(key::part(key, plan.sides[side].key_part(column)?)))
    };
    groups.iter().map(part).collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty()).map(key::from_parts)
}

/// A group's values, for a sentence.
pub fn group_name(group: &[u8]) -> String {
    if key::parts(group).all(<[u8]>::is_empty) { "(empty)".into() } else { key::shown(group) }
}

fn is_grouped(plan: &Plan) -> bool {
    matches!(&plan.output, Output::Totals { groups, .. } if !groups.is_empty())
}

/// How the result would change if a key's lines went from `before` to `after`: `add 1 click to android`.
pub fn change(plan: &Plan, key: &[u8], before: Pair<u64>, after: Pair<u64>) -> String {
    let [before, after] = [before, after].map(|lines| joined_rows(plan.how, key, lines));
    let rows = counted(after.abs_diff(before), row_noun(plan));
    let place = group_of_key(plan, key).map_or_else(|| "the result".into(), |group| group_name(&group));
    match after.cmp(&before) {
        std::cmp::Ordering::Greater => format!("add {rows} to {place}"),
        std::cmp::Ordering::Less => format!("take {rows} from {place}"),
        std::cmp::Ordering::Equal => "add nothing".into(),
    }
}

impl Index {
    pub fn rows_of(&self, id: u32) -> u128 {
        joined_rows(self.plan().how, self.key(id), self.lines(id))
    }

    /// The groups that a key adds to.
    pub fn groups_of(&self, id: u32) -> BTreeSet<Vec<u8>> {
        let (mut groups, mut group) = (BTreeSet::new(), Vec::new());
        for_each_product(self.plan(), self.key(id), id, self.cells(), |cells| {
            write_group(self.plan(), self.key(id), cells, &mut group);
            if !groups.contains(&group) {
                groups.insert(group.clone());
            }
        });
        groups
    }

    /// The first group that a key adds to, or else the one that it would add to if it matched.
    pub fn likeliest_group(&self, id: u32) -> Option<Vec<u8>> {
        self.groups_of(id).pop_first().or_else(|| group_of_key(self.plan(), self.key(id)))
    }

    /// `android`, `4 totals` or `the result`.
    fn destination(&self, id: u32) -> String {
        if !is_grouped(self.plan()) {
            return "the result".into();
        }
        match self.groups_of(id) {
            groups if groups.len() > GROUPS_NAMED => counted(groups.len(), "total"),
            groups => listed(groups.iter().map(|group| group_name(group))),
        }
    }

    /// For a table: `+3 android`, `+2 rows` or `nothing`.
    pub fn adds(&self, id: u32) -> String {
        match self.rows_of(id) {
            0 => "nothing".into(),
            rows if is_grouped(self.plan()) => format!("+{} {}", crate::text::commas(rows), self.destination(id)),
            rows => format!("+{}", counted(rows, row_noun(self.plan()))),
        }
    }

    /// Why a key counted or did not, starting in lower case.
    pub fn verdict(&self, id: u32) -> String {
        let (plan, lines) = (self.plan(), self.lines(id));
        let own = |side: Side| counted(lines[side], &plan.sides[side].noun);
        let present = if lines.left > 0 { Side::Left } else { Side::Right };
        let reason = match self.is_matched(id) {
            true => "both flags are set".to_owned(),
            false if key::is_null(self.key(id)) => "an empty key matches nothing".to_owned(),
            false => format!("the {} flag is not set", plan.sides[present.other()].flag),
        };
        match self.rows_of(id) {
            0 => format!(
                "{reason}, so its {} {} nothing",
                own(present),
                if lines[present] == 1 { "adds" } else { "add" }
            ),
            rows if self.is_matched(id) && plan.how.keeps_right() => {
                format!(
                    "{reason}, so {} × {} = {} for {}",
                    own(Side::Left),
                    own(Side::Right),
                    counted(rows, "row"),
                    self.destination(id)
                )
            }
            rows => format!("{reason}, so it adds {} to {}", counted(rows, row_noun(plan)), self.destination(id)),
        }
    }
}
