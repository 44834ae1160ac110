//! What our reducer holds for a key: a flag and a count for each side.

use std::sync::Arc;

use super::sorted::lines_among;
use super::verdicts::key_verdict;
use crate::index::Index;
use crate::job::{Pair, Plan, Side};
use crate::table::{Entry, Heading, Link, Role, SharedTable, Tone, computed};
use crate::text::{commas, counted, plural};
use crate::trace::drill_down::Explanation;
use crate::trace::position::Position;
use crate::trace::shuffle::Shuffle;
use crate::trace::verdict::{AddsTo, KeyVerdict};

/// Each key's flags and counts, as far as the reducers have read at `position`.
pub fn key_flags(index: Arc<Index>, shuffle: Arc<Shuffle>, position: Position) -> SharedTable {
    computed(flag_headings(index.plan()), shuffle.key_count() as usize, move |rank, entry| {
        let (rank, id) = (rank as u32, shuffle.key_at(rank as u32));
        let steps_taken = match position {
            Position::Reduce { rank: current, value } if current == rank => value + 1,
            _ if position > (Position::Reduce { rank, value: 0 }) => u64::MAX,
            _ => 0,
        };
        add_flags(&index, id, lines_among(&index, id, steps_taken), entry);
        match steps_taken {
            0 => entry.text("").tone = Tone::Faint,
            steps if steps <= shuffle.value_count(rank) => _ = entry.text("…"),
            _ => add_outcome(&index, id, entry),
        }
    })
}

/// The keys asked about, then those that they may have been confused with.
pub fn explained_keys(index: Arc<Index>, explanation: Explanation) -> SharedTable {
    let Explanation { keys, related, .. } = explanation;
    let mut headings = flag_headings(index.plan());
    headings.extend((!related.is_empty()).then(|| Role::Text.named("note")));
    computed(headings, keys.len() + related.len(), move |row, entry| {
        let other = row.checked_sub(keys.len()).map(|row| &related[row]);
        let id = other.map_or_else(|| keys[row], |(id, _)| *id);
        add_flags(&index, id, index.lines(id), entry);
        add_outcome(&index, id, entry);
        match other {
            Some((_, likeness)) => entry.shown(likeness).tone = Tone::Faint,
            None if related.is_empty() => {}
            None => _ = entry.text(""),
        }
    })
}

/// The sides whose number of lines matters, and not only their presence.
fn counted_sides(plan: &Plan) -> impl Iterator<Item = Side> {
    Side::BOTH.into_iter().filter(|side| plan.how.keeps_any(*side))
}

/// With one input there is nothing to flag.
fn flagged_sides(plan: &Plan) -> impl Iterator<Item = Side> {
    Side::BOTH.into_iter().filter(|_| !plan.has_one_input())
}

fn flag_headings(plan: &Plan) -> Vec<Heading> {
    let flags = flagged_sides(plan).map(|side| Role::Flag(side as usize).named(&plan.sides[side].flag));
    let counts = counted_sides(plan).map(|side| {
        let has_own_words = plan.job.side(side).flag.is_some();
        Role::Number.named(plural(if has_own_words { &plan.sides[side].flag } else { &plan.sides[side].noun }))
    });
    [Role::Key.named("key")].into_iter().chain(flags).chain(counts).chain([Role::Outcome.named("adds")]).collect()
}

fn add_flags(index: &Index, id: u32, lines: Pair<u64>, entry: &mut Entry) {
    entry.text(&index.key_text(id)).link = Link::Key(id);
    flagged_sides(index.plan()).for_each(|side| _ = entry.flag(lines[side] > 0));
    counted_sides(index.plan()).for_each(|side| _ = entry.number(lines[side]));
}

/// `+3 android`, `+2 rows` or `nothing`.
fn add_outcome(index: &Index, id: u32, entry: &mut Entry) {
    let KeyVerdict { rows, adds_to, .. } = key_verdict(index, id);
    let text = match adds_to {
        _ if rows == 0 => "nothing".into(),
        AddsTo::WholeResult => format!("+{}", counted(rows, index.plan().row_noun())),
        totals => format!("+{} {totals}", commas(rows)),
    };
    entry.marked_if(rows > 0, &text);
}
