//! Inputs made from the user's own lines, on which a script cannot be right by luck. The same lines give the same
//! inputs.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;
use hashbrown::HashMap;
use itertools::Itertools;

use super::case::{Case, CaseLine, case, keys, only};
use super::rekey::Keying;
use super::shrink::shrink;
use crate::engine::key;
use crate::job::{Pair, Side};

type Key = Arc<[u8]>;
/// How many left and right lines a key has.
type Shape = (usize, usize);

/// With these counts, a key's left lines, right lines and pairs are three different numbers, and none is 1.
const CORE: Shape = (3, 2);
const SINGLES: [Shape; 4] = [(1, 1), (1, 0), (0, 1), CORE];
/// Uneven pairs come in both orders, since either key may sort last.
const PAIRS: [[Shape; 2]; 7] = [
    [(1, 1), (1, 0)],
    [(1, 0), (1, 1)],
    [(1, 1), (0, 1)],
    [(0, 1), (1, 1)],
    [(0, 1), (1, 0)],
    [(1, 0), (0, 1)],
    [(1, 1), (1, 1)],
];
const SENTINELS: [Shape; 3] = [(0, 1), (1, 0), (1, 1)];
/// For an input with one kind of line.
const LONE_SENTINELS: [Shape; 2] = [(1, 0), (2, 0)];
const COUNTS: [usize; 4] = [0, 1, 2, 5];
const MIXED_KEYS: usize = 48;
/// More lines than a script is likely to keep of one key, as far as they fit in [`MOST_BYTES`].
const CROWD: usize = 1100;
const MOST_BYTES: usize = 96 << 10;
const SEED: u64 = 1;

#[derive(Clone, Default)]
pub struct Generated {
    /// One key each, which is its reducer's first and last.
    pub singles: Vec<Case>,
    /// One key, with several lines on each side.
    pub core: Case,
    /// Two keys each.
    pub pairs: Vec<Case>,
    /// Many keys of every shape, some the prefixes of others, with the lines of the smaller cases among them.
    pub mixed: Case,
    /// A key with very many lines, for each side that may repeat keys.
    pub crowded: Case,
    /// Keys that no other case has, to put before a reducer's first key and after its last.
    pub before: Vec<Case>,
    pub after: Vec<Case>,
}

/// Which further lines a key may have on one side.
#[derive(Clone, Copy, PartialEq)]
enum Repeats {
    None,
    Exact,
    Any,
}

/// The user's lines, as material.
struct Stock<'a> {
    keying: Keying<'a>,
    lines: Pair<Case>,
    by_key: HashMap<Key, Case>,
    /// A few lines of one key that add to the result, though a filter may drop most others.
    telling: Case,
    repeats: Pair<Repeats>,
    random: fastrand::Rng,
}

impl Generated {
    /// `has_result` says whether the right answer for some lines has anything in it.
    pub fn from(given: &Case, keying: Keying, has_result: impl Fn(&[CaseLine]) -> Result<bool>) -> Result<Self> {
        let mut stock = Stock::new(given, keying);
        let richness = |key: &Key| {
            let count = |side| stock.by_key[key].iter().filter(|line| line.side == side).count();
            Reverse((
                count(Side::Left).min(1) + count(Side::Right).min(1),
                count(Side::Right).min(2),
                count(Side::Left).min(3),
            ))
        };
        let mut real = keys(given).into_iter().filter(|key| !key.is_empty()).cloned().collect_vec();
        real.sort_by_key(richness);
        let Some(richest) = real.first().cloned() else { return Ok(Self::default()) };
        if !has_result(&stock.shaped(&richest, (1, 1)))? && has_result(given)? {
            let mut trials = 0..40;
            let telling = shrink(given.clone(), |lines| Ok(trials.next().is_some() && has_result(lines)?))?;
            stock.telling = only(&telling, |line| !line.key.is_empty() && keys(&telling).len() == 1);
            real.sort_by_key(|key| stock.telling.first().is_none_or(|line| line.key != *key));
        }

        let (least, greatest) = real.iter().minmax().into_option().expect("there is a key");
        let spare = real.iter().skip(2).cloned().collect_vec();
        let [before, after] = [(least, "00", spare.iter().min()), (greatest, "99", spare.iter().max())]
            .map(|(model, suffix, real)| stock.invented(model, suffix).or(real.cloned()));
        let invented = (0..MIXED_KEYS).filter_map(|nth| stock.invented(&real[nth / 2 % real.len()], &nth.to_string()));
        let all = real.iter().take(MIXED_KEYS * 2 / 3).cloned().chain(invented.collect_vec()).unique();
        let all = all.filter(|key| ![&before, &after].contains(&&Some(key.clone()))).take(MIXED_KEYS).collect_vec();

        let chosen = &all[..all.len().min(2)];
        let shaped = |shapes: &[Shape]| {
            case(chosen.iter().zip(shapes).flat_map(|(key, it)| stock.shaped(key, *it)).collect_vec())
        };
        let (core, both) = (shaped(&[CORE]), shaped(&[CORE, (1, 1)]));
        let mut singles = SINGLES.iter().map(|shape| shaped(&[*shape])).collect_vec();
        let mut pairs = PAIRS.iter().map(|shapes| shaped(shapes)).collect_vec();
        let crowded = shaped(&[(CROWD, 1), (1, CROWD)]);
        singles.push(stock.telling.clone());
        pairs.extend(stock.neighbours(&all[0]));

        let sentinels: &[Shape] = if stock.lines.right.is_empty() { &LONE_SENTINELS } else { &SENTINELS };
        let [before, after] = [before, after].map(|key| {
            let cases = key.iter().cartesian_product(sentinels).map(|(key, shape)| stock.shaped(key, *shape));
            cases.filter(|lines| !lines.is_empty()).unique().collect_vec()
        });
        let keyless = given.iter().filter(|line| line.key.is_empty()).take(8).cloned();
        let mixed = case(both.into_iter().chain(stock.mixed(&all[chosen.len()..])).chain(keyless));
        let with_keys =
            |cases: Vec<Case>, count| cases.into_iter().filter(|it| keys(it).len() == count).unique().collect();
        Ok(Self { singles: with_keys(singles, 1), core, pairs: with_keys(pairs, 2), mixed, crowded, before, after })
    }
}

impl<'a> Stock<'a> {
    fn new(given: &Case, keying: Keying<'a>) -> Self {
        let lines = Pair::from_fn(|side| only(given, |line| line.side == side && !line.key.is_empty()));
        // In a join, a script may count on a side's keys being unique, if they are and the job does not say otherwise.
        let repeats = Pair::from_fn(|side| {
            let (is_foreseen, drops_copies) = match keying {
                Keying::Columns(plan, _) if side == Side::Left => {
                    (!plan.job.left.columns.is_empty(), plan.sides.left.distinct)
                }
                Keying::Columns(plan, _) => (!plan.how.keeps_right(), plan.sides.right.distinct),
                Keying::Words => (lines[side.other()].is_empty(), false),
            };
            let different = lines[side].iter().unique_by(|line| &line.text).map(|line| &line.key).collect_vec();
            match () {
                () if is_foreseen || !different.iter().all_unique() => Repeats::Any,
                () if drops_copies || different.len() < lines[side].len() => Repeats::Exact,
                () => Repeats::None,
            }
        });
        let by_key =
            given.iter().map(|line| (Arc::clone(&line.key), line.clone())).into_group_map().into_iter().collect();
        Self { keying, lines, by_key, telling: Case::new(), repeats, random: fastrand::Rng::with_seed(SEED) }
    }

    /// A new key that starts with `model`'s first part, if `model`'s lines can take it.
    fn invented(&self, model: &Key, suffix: &str) -> Option<Key> {
        let first = key::part(model, 0);
        // A short number in a lone input may be an hour, a month or a year, which a script need not expect more of.
        let is_bounded = first.len() <= 4 && first.iter().all(u8::is_ascii_digit) && self.lines.right.is_empty();
        let is_word = first.iter().all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || *byte == b'_');
        let longer = [first, in_letters_of(first, suffix).as_bytes()].concat();
        let key: Key = key::from_parts([&longer[..]].into_iter().chain(key::parts(model).skip(1))).into();
        let fits = self.by_key[model].iter().any(|line| self.keying.rekeyed(line, &key).is_some());
        (is_word && !is_bounded && fits && !self.by_key.contains_key(&key)).then_some(key)
    }

    /// Different lines for `key`, up to `count`: the telling ones, its own, and then other keys'.
    fn material(&self, key: &Key, side: Side, count: usize) -> Case {
        let own = self.by_key.get(key).into_iter().flatten();
        let start = self.random.clone().usize(..self.lines[side].len().max(1));
        let others = self.lines[side][start..].iter().chain(&self.lines[side][..start]).take(count * 2 + 200);
        let lines = self.telling.iter().chain(own).chain(others).filter(|line| line.side == side);
        let rekeyed = lines.filter_map(|line| self.keying.rekeyed(line, key));
        rekeyed.unique_by(|line| Arc::clone(&line.text)).take(count).collect()
    }

    /// Of three lines or more, the last repeats the first.
    fn lines_for(&self, key: &Key, side: Side, count: usize) -> Case {
        let count = if self.repeats[side] == Repeats::None { count.min(1) } else { count };
        let wanted = if self.repeats[side] == Repeats::Any { count - usize::from(count > 2) } else { 1 };
        let different = self.material(key, side, wanted);
        let mut bytes = 0;
        let has_room = |(index, line): &(usize, CaseLine)| {
            bytes += line.text.len() + 1;
            bytes <= MOST_BYTES || *index < CORE.0
        };
        let all = different.iter().cloned().chain(different.iter().cycle().map(CaseLine::repeated));
        all.take(count).enumerate().take_while(has_room).map(|(_, line)| line).collect()
    }

    fn shaped(&self, key: &Key, (left, right): Shape) -> Case {
        case([self.lines_for(key, Side::Left, left), self.lines_for(key, Side::Right, right)].concat())
    }

    /// Every shape of key in a random order, again and again, and the lines in a random order too.
    fn mixed(&mut self, keys: &[Key]) -> Case {
        let (mut lines, mut shapes, mut bytes) = (Case::new(), Vec::new(), 0);
        for key in keys {
            if shapes.is_empty() {
                shapes.extend(COUNTS.into_iter().cartesian_product(COUNTS).skip(1));
                self.random.shuffle(&mut shapes);
            }
            let mut own = self.shaped(key, shapes.pop().unwrap_or(CORE));
            // Two lines are exact repeats as often as not.
            for same_side in own.chunk_by_mut(|a, b| a.side == b.side) {
                if let ([first, second], true) = (same_side, self.random.bool()) {
                    *second = first.repeated();
                }
            }
            bytes += own.iter().map(|line| line.text.len()).sum::<usize>();
            lines.extend(own.into_iter().filter(|_| bytes <= MOST_BYTES));
        }
        self.random.shuffle(&mut lines);
        lines
    }

    /// For each part of a job's key that has several, a left line that differs from a right one in that part alone.
    fn neighbours(&self, key: &Key) -> Vec<Case> {
        let parts = if let Keying::Columns(..) = self.keying { key::parts(key).count() } else { 0 };
        let neighbour = |part: usize| {
            let mut values = self.lines.left.iter().chain(&self.lines.right).map(|line| key::part(&line.key, part));
            let other = values.find(|value| *value != key::part(key, part))?;
            let parts = key::parts(key).enumerate().map(|(index, own)| if index == part { other } else { own });
            Some(case([self.shaped(key, (0, 1)), self.shaped(&key::from_parts(parts).into(), (1, 0))].concat()))
        };
        (0..parts).filter(|_| parts > 1).filter_map(neighbour).collect()
    }
}

/// `digits`, spelled so that they can follow `word`. A script may take only letters for a word.
fn in_letters_of(word: &[u8], digits: &str) -> String {
    let values = digits.bytes().map(|digit| digit - b'0');
    match word.chars().next_back() {
        _ if word.iter().any(u8::is_ascii_digit) => digits.to_owned(),
        Some(last) if !last.is_ascii() => last.to_string().repeat(1 + values.map(usize::from).sum::<usize>() % 4),
        Some('A'..='Z') => values.map(|value| char::from(b'Q' + value)).collect(),
        _ => values.map(|value| char::from(b'q' + value)).collect(),
    }
}
