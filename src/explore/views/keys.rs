//! Keys: where each is sent, and what the reducer makes of it.

use std::sync::Arc;

use crate::explore::narrate::part_file;
use crate::explore::table::{Entry, Heading, Link, Role, SharedTable, Tone, computed, share};
use crate::explore::{Explanation, Position, Timeline};
use crate::job::{Emits, Pair, Plan, Side};
use crate::text::plural;

/// Each key under its reducer, with how many values of each tag it has.
pub fn key_groups(timeline: &Arc<Timeline>) -> SharedTable {
    let (timeline, sides) = (Arc::clone(timeline), timeline.plan().sides_by_tag());
    let counts = sides.map(|side| Role::Number.named(&timeline.plan().sides[side].name));
    let headings = [Role::Place.named("reducer"), Role::Key.named("key")].into_iter().chain(counts).collect();
    computed(headings, timeline.key_count() as usize, move |rank, entry| {
        let id = timeline.key_at(rank as u32);
        entry.number(timeline.reducer_at(rank as u32) + 1).text(&timeline.index().key_text(id)).link = Link::Key(id);
        sides.iter().for_each(|side| _ = entry.number(timeline.index().lines(id)[*side]));
    })
}

pub fn reducer_loads(timeline: &Arc<Timeline>) -> SharedTable {
    let timeline = Arc::clone(timeline);
    let busiest = (0..timeline.reducers).map(|reducer| timeline.load(reducer)).max().unwrap_or(0);
    let headings = vec![
        Role::Place.named("#"),
        Role::Place.named("writes"),
        Role::Number.named("keys"),
        Role::Number.named("values"),
    ];
    computed(headings, timeline.reducers as usize, move |reducer, entry| {
        let (reducer, load) = (reducer as u32, timeline.load(reducer as u32));
        entry.number(reducer + 1).text(&part_file(reducer)).number(timeline.ranks_of(reducer).len()).number(load);
        entry.bar = share(load as f64, busiest as f64);
    })
}

/// Each key's flags and counts, as far as the reducers have read at `position`.
pub fn key_flags(timeline: &Arc<Timeline>, position: Position) -> SharedTable {
    let timeline = Arc::clone(timeline);
    computed(flag_headings(timeline.plan()), timeline.key_count() as usize, move |rank, entry| {
        let (rank, id) = (rank as u32, timeline.key_at(rank as u32));
        let values_read = match position {
            Position::Reduce { rank: current, value } if current == rank => Some(value + 1),
            _ => (position > Position::Reduce { rank, value: 0 }).then_some(u64::MAX),
        };
        entry.text(&timeline.index().key_text(id)).link = Link::Key(id);
        add_flags(timeline.plan(), timeline.lines_among(rank, values_read.unwrap_or(0)), entry);
        match values_read {
            None => entry.text("").tone = Tone::Faint,
            Some(_) if position < timeline.end_of_key(rank) => _ = entry.text("…"),
            Some(_) => _ = entry.text(&timeline.index().adds(id)),
        }
    })
}

/// The keys asked about, then those that they may have been confused with.
pub fn explained_keys(timeline: &Arc<Timeline>, explanation: &Explanation) -> SharedTable {
    let (timeline, Explanation { keys, related }) = (Arc::clone(timeline), explanation.clone());
    let mut headings = flag_headings(timeline.plan());
    headings.extend((!related.is_empty()).then(|| Role::Text.named("note")));
    computed(headings, keys.len() + related.len(), move |row, entry| {
        let (id, note) = keys
            .get(row)
            .map_or_else(|| (related[row - keys.len()].0, &related[row - keys.len()].1[..]), |id| (*id, ""));
        entry.text(&timeline.index().key_text(id)).link = Link::Key(id);
        add_flags(timeline.plan(), timeline.index().lines(id), entry);
        entry.text(&timeline.index().adds(id));
        if !related.is_empty() {
            entry.text(note).tone = if note.is_empty() { Tone::Plain } else { Tone::Faint };
        }
    })
}

/// The sides whose number of lines matters, and not only their presence.
fn counted_sides(plan: &Plan) -> impl Iterator<Item = Side> {
    Side::BOTH
        .into_iter()
        .filter(|side| [true, false].iter().any(|matched| plan.how.emits(*side, *matched) != Emits::Nothing))
}

fn flag_headings(plan: &Plan) -> Vec<Heading> {
    let flags = Side::BOTH.map(|side| Role::Flag(side).named(&plan.sides[side].flag));
    let counts = counted_sides(plan).map(|side| {
        let has_own_words = plan.job.side(side).flag.is_some();
        Role::Number.named(plural(if has_own_words { &plan.sides[side].flag } else { &plan.sides[side].noun }))
    });
    [Role::Key.named("key")].into_iter().chain(flags).chain(counts).chain([Role::Outcome.named("adds")]).collect()
}

fn add_flags(plan: &Plan, lines: Pair<u64>, entry: &mut Entry) {
    Side::BOTH.iter().for_each(|side| _ = entry.text(if lines[*side] > 0 { "yes" } else { "no" }));
    counted_sides(plan).for_each(|side| _ = entry.number(lines[side]));
}
