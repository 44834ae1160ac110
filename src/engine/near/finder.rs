//! Counting near misses while the probe side streams past the build side.

use std::sync::OnceLock;

use hashbrown::HashSet;

use super::fingerprint::fingerprint;
use super::misses::NearMisses;
use super::pattern::KeyPattern;
use super::spelling::{append_loose, is_loose};
use crate::engine::aggregate::Partials;
use crate::engine::keys::{KeyTable, Keys, Match, key, unmatched};
use crate::job::{Pair, Side};

/// A batch with up to this many outliers has them spelled loosely without checking their fingerprints first.
const FEW_OUTLIERS: usize = 8;

/// Every call must be given the same build keys.
pub struct Finder {
    /// The pattern that the build keys share, if there is one.
    pattern: Option<KeyPattern>,
    fingerprints: OnceLock<HashSet<u64>>,
    groups: OnceLock<SpellingGroups>,
}

/// The build keys that loose matching would respell, grouped by that spelling.
#[derive(Default)]
struct SpellingGroups {
    spellings: KeyTable,
    /// Each such key's number, and its group's.
    members: Vec<(u32, u32)>,
    /// For each group, its first key.
    firsts: Vec<u32>,
}

/// What one worker has found.
#[derive(Default)]
pub struct Found {
    lines: u64,
    /// For each loose spelling that an unmatched probe key had, a build key with that spelling.
    build_keys: HashSet<u32>,
    /// The least probe key that nearly matched, and its build key. The least is the same on any number of cores.
    example: Option<(Vec<u8>, u32)>,
    /// Set once most of a batch's unmatched keys were outliers, after which looking for outliers no longer pays.
    tries_every_key: bool,
    rows: Vec<u32>,
    loosened: Keys,
    hits: Vec<Match>,
}

impl Finder {
    pub fn new(build: &KeyTable) -> Self {
        let pattern = KeyPattern::shared_by(build.keys());
        let finder = Self { pattern, fingerprints: OnceLock::new(), groups: OnceLock::new() };
        if pattern.is_none() {
            // They will be needed, and the probe's workers would all wait while one made them.
            finder.fingerprints(build);
        }
        finder
    }

    fn fingerprints(&self, build: &KeyTable) -> &HashSet<u64> {
        self.fingerprints.get_or_init(|| build.keys().iter().map(fingerprint).collect())
    }

    /// Adds to `found` those of a batch's `keys` that are not among `matches`, but would match if spelled loosely.
    pub fn find(&self, build: &KeyTable, keys: &Keys, matches: &[Match], found: &mut Found) {
        if matches.len() == keys.len() {
            return;
        }
        if !found.tries_every_key {
            self.pattern.unwrap_or_default().find_outliers(keys, matches, &mut found.rows);
            found.tries_every_key = self.pattern.is_none() && found.rows.len() * 2 > keys.len() - matches.len();
        }
        if found.tries_every_key {
            found.rows = unmatched(keys.len(), matches);
        }
        let mut missed = Vec::new();
        if self.pattern.is_none() && found.rows.len() + matches.len() < keys.len() {
            // The other keys are spelled loosely already.
            self.groups(build).spellings.find_all(keys, &mut found.hits);
            let is_unmatched = |row: u32| matches.binary_search_by_key(&row, |found| found.row).is_err();
            let hits =
                found.hits.iter().filter(|hit| is_unmatched(hit.row) && found.rows.binary_search(&hit.row).is_err());
            missed.extend(hits.map(|hit| (hit.row, self.groups(build).firsts[hit.id as usize])));
        }
        if found.rows.len() > FEW_OUTLIERS || found.tries_every_key {
            let known = self.fingerprints(build);
            found.rows.retain(|row| known.contains(&fingerprint(keys.get(*row as usize))));
        }
        if !found.rows.is_empty() {
            missed.extend(self.look_up_loosely(build, keys, found));
        }
        for (row, id) in missed.into_iter().filter(|(row, _)| !key::is_null(keys.get(*row as usize))) {
            let key = keys.get(row as usize);
            found.lines += 1;
            found.build_keys.insert(id);
            if found.example.as_ref().is_none_or(|(least, _)| key < &least[..]) {
                found.example = Some((key.to_vec(), id));
            }
        }
    }

    /// Those of `found.rows` whose loose spelling is that of a build key, each with that key.
    fn look_up_loosely(&self, build: &KeyTable, keys: &Keys, found: &mut Found) -> Vec<(u32, u32)> {
        let groups = self.groups(build);
        found.loosened.clear();
        let mut spelling = Vec::new();
        for row in &found.rows {
            spelling.clear();
            append_loose(keys.get(*row as usize), &mut spelling);
            found.loosened.push(&spelling);
        }
        groups.spellings.find_all(&found.loosened, &mut found.hits);
        let mut hits: Vec<_> = found.hits.iter().map(|hit| (hit.row, groups.firsts[hit.id as usize])).collect();
        if groups.members.len() < build.len() {
            build.find_all(&found.loosened, &mut found.hits);
            hits.extend(found.hits.iter().map(|hit| (hit.row, hit.id)));
            hits.sort_by_key(|(row, _)| *row);
            hits.dedup_by_key(|(row, _)| *row);
        }
        hits.into_iter().map(|(row, id)| (found.rows[row as usize], id)).collect()
    }

    fn groups(&self, build: &KeyTable) -> &SpellingGroups {
        self.groups.get_or_init(|| {
            let (mut groups, mut spellings, mut ids) = (SpellingGroups::default(), Keys::default(), Vec::new());
            let (mut spelling, mut members) = (Vec::new(), Vec::new());
            for (id, key) in (0..).zip(build.keys().iter()).filter(|(_, key)| !is_loose(key)) {
                spelling.clear();
                append_loose(key, &mut spelling);
                if spelling != key && !key::is_null(key) && !key::is_null(&spelling) {
                    spellings.push(&spelling);
                    members.push(id);
                }
            }
            groups.spellings.expect(spellings.len());
            groups.spellings.intern_all(&spellings, &mut ids);
            for (id, group) in members.into_iter().zip(ids) {
                groups.firsts.extend((group as usize == groups.firsts.len()).then_some(id));
                groups.members.push((id, group));
            }
            groups
        })
    }

    /// Combines what the workers found. `is_matched` says whether a build key has a partner on the probe side.
    pub fn finish(
        &self,
        (build, partials): (&KeyTable, &Partials),
        probe_side: Side,
        workers: Vec<Found>,
        is_matched: impl Fn(u32) -> bool,
    ) -> NearMisses {
        let lines = workers.iter().map(|found| found.lines).sum();
        let mut example = workers.iter().filter_map(|found| found.example.clone()).min();
        let mut missed: HashSet<u32> = workers.into_iter().flat_map(|found| found.build_keys).collect();
        let are_all_unlike = self.fingerprints.get().is_some_and(|hashes| hashes.len() == build.len());
        if !missed.is_empty() || !(self.pattern.is_some() || are_all_unlike) {
            // If the probe side has any spelling in a group, every build key of that group could have a partner.
            let SpellingGroups { spellings, members, .. } = self.groups(build);
            let mut plain = Vec::new();
            build.find_all(spellings.keys(), &mut plain);
            let plain = plain.iter().map(|found| (found.id, found.row));
            let all: Vec<(u32, u32)> = members.iter().copied().chain(plain).collect();
            let mut partners = vec![None; spellings.len()];
            all.iter()
                .filter(|(id, _)| is_matched(*id) || missed.contains(id))
                .for_each(|(id, group)| partners[*group as usize] = Some(*id));
            for (id, partner) in all
                .iter()
                .filter_map(|(id, group)| Some((*id, partners[*group as usize]?)))
                .filter(|(id, _)| !is_matched(*id))
            {
                missed.insert(id);
                example.get_or_insert_with(|| (build.get(partner).to_vec(), id));
            }
        }
        let build_lines = missed.into_iter().filter(|id| !is_matched(*id)).map(|id| partials.lines(id)).sum();
        let example = example.map(|(own, id)| Pair::facing(probe_side, own, build.get(id).to_vec()));
        NearMisses { lines: Pair::facing(probe_side, lines, build_lines), example: example.unwrap_or_default() }
    }
}
