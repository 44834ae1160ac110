//! Inputs made from the user's own lines, on which a script cannot be right by luck.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::case::{Case, CaseLine, File, case, keys, only};
use crate::engine::key;
use crate::job::{Pair, Plan, Side};

/// How many left and right lines each of two keys gets, simplest first. Uneven pairs come in both orders, since
/// either key may sort last.
const SHAPES: [[(usize, usize); 2]; 9] = [
    [(1, 1), (0, 0)],
    [(1, 0), (0, 0)],
    [(0, 1), (0, 0)],
    [CORE, (0, 0)],
    [(0, 1), (1, 0)],
    [(1, 0), (0, 1)],
    [(1, 1), (1, 0)],
    [(1, 0), (1, 1)],
    [(1, 1), (1, 1)],
];
/// With these counts, a key's left lines, right lines and pairs are three different numbers, and none is 1.
const CORE: (usize, usize) = (3, 2);

#[derive(Default)]
pub struct Alterations {
    /// A few lines each.
    pub small: Vec<Case>,
    /// One key, with several lines on each side.
    pub core: Case,
    /// The user's lines with every added one, and a key on each side that has no partner.
    pub rich: Case,
    /// A right line whose key no other line has.
    pub unmatched: Option<CaseLine>,
}

impl Alterations {
    pub fn of(given: &Case, files: &[File], plan: &Plan) -> Self {
        let models = Pair::from_fn(|side| given.iter().find(|line| line.side == side && !line.key.is_empty()));
        let made = |side: Side, key: &[u8]| models[side].and_then(|line| files[line.file].rekeyed(line, key, plan));
        let counts = Pair::from_fn(|side| given.iter().filter(|it| it.side == side).map(|it| &it.key).counts());
        // A script may count on a side's keys being unique, if they are and the job does not say otherwise.
        let may_repeat = Pair::from_fn(|side| {
            let is_foreseen =
                if side == Side::Left { !plan.job.left.columns.is_empty() } else { !plan.how.keeps_right() };
            is_foreseen || plan.sides[side].distinct || counts[side].values().any(|count| *count > 1)
        });
        let lines = |side: Side, key: &Arc<[u8]>, count: usize| -> Case {
            let own = only(given, |line| line.side == side && line.key == *key);
            let first = own.first().cloned().or_else(|| made(side, key));
            let copies = std::iter::repeat_n(first.map(|line| CaseLine { number: None, ..line }), count).flatten();
            own.into_iter().chain(copies).take(if may_repeat[side] { count } else { count.min(1) }).collect()
        };
        let of_key =
            |key: &Arc<[u8]>, (left, right)| [lines(Side::Left, key, left), lines(Side::Right, key, right)].concat();

        let count = |side: Side, key: &Arc<[u8]>| counts[side].get(&key).copied().unwrap_or(0);
        let richness = |key: &Arc<[u8]>| {
            let (left, right) = (count(Side::Left, key), count(Side::Right, key));
            Reverse((left > 0 && right > 0, right.min(CORE.1), left.min(CORE.0)))
        };
        let chosen = keys(given).into_iter().filter(|key| !key.is_empty()).sorted_by_key(|key| richness(key));
        let chosen = chosen.take(2).collect_vec();
        let shaped = |shape: &[(usize, usize)]| case(chosen.iter().zip(shape).flat_map(|(key, it)| of_key(key, *it)));
        let unmatched = |side: Side, digit: &[u8]| {
            let mut key = chosen.first()?.to_vec();
            while counts.left.keys().chain(counts.right.keys()).any(|known| known[..] == key) {
                key.splice(..0, digit.iter().copied());
            }
            made(side, &key)
        };

        // For each part of a key that has several, a left line that differs from a right one in that part alone.
        let neighbour = |part: usize| {
            let first = chosen.first().filter(|_| plan.sides.left.key.len() > 1)?;
            let values = given.iter().map(|line| key::part(&line.key, part));
            let other = values.filter(|value| !value.is_empty()).find(|value| *value != key::part(first, part))?;
            let parts = key::parts(first).enumerate().map(|(index, own)| if index == part { other } else { own });
            made(Side::Left, &key::from_parts(parts))
        };
        let neighbours = (0..plan.sides.left.key.len()).filter_map(neighbour).collect_vec();
        let near_misses = neighbours.iter().map(|line| case(shaped(&[(0, 1)]).into_iter().chain([line.clone()])));

        let core = shaped(&[CORE]);
        let added = shaped(&[CORE, (2, 1)]).into_iter().filter(|line| line.number.is_none());
        let unmatched_lines = [unmatched(Side::Left, b"8"), unmatched(Side::Right, b"9")];
        Self {
            small: SHAPES
                .iter()
                .map(|shape| shaped(shape))
                .chain(near_misses)
                .filter(|case| !case.is_empty())
                .collect(),
            core,
            rich: case(
                given
                    .iter()
                    .cloned()
                    .chain(added)
                    .chain(neighbours.clone())
                    .chain(unmatched_lines.iter().flatten().cloned()),
            ),
            unmatched: unmatched_lines[1].clone(),
        }
    }
}
