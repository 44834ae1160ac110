//! Counting near misses while one side streams past the other.

use std::sync::OnceLock;

use hashbrown::HashSet;

use super::fingerprint::fingerprint;
use super::misses::NearMisses;
use super::pattern::KeyPattern;
use super::spelling::{append_loose, is_loose};
use crate::engine::aggregate::Partials;
use crate::engine::keys::{KeyTable, Keys, Match, key, unmatched};
use crate::job::{Pair, Side};

/// Up to this many keys of a batch are spelled loosely without a look at their fingerprints.
const FEW_OUTLIERS: usize = 8;

pub struct Finder<'h> {
    /// The build side's keys, and how many lines each has.
    keys: &'h KeyTable,
    partials: &'h Partials,
    /// The habits that the held keys share, if they share any.
    pattern: Option<KeyPattern>,
    fingerprints: OnceLock<KeyTable>,
    families: OnceLock<Families>,
}

/// The held keys that loose matching would respell, grouped by that spelling.
#[derive(Default)]
struct Families {
    spellings: KeyTable,
    /// Each such key's number, and its family's.
    members: Vec<(u32, u32)>,
    /// For each family, its first key.
    firsts: Vec<u32>,
}

/// What one worker has found.
#[derive(Default)]
pub struct Found {
    lines: u64,
    /// A held key for each loose spelling that was missed.
    build_keys: HashSet<u32>,
    /// The least such streamed key, and its held one, so that the example is the same on any number of cores.
    example: Option<(Vec<u8>, u32)>,
    /// Most of a batch's keys were not spelled loosely, so it no longer pays to look for those that are.
    tries_every_key: bool,
    rows: Vec<u32>,
    loosened: Keys,
    hits: Vec<Match>,
}

impl<'h> Finder<'h> {
    pub fn new(keys: &'h KeyTable, partials: &'h Partials) -> Self {
        Self {
            keys,
            partials,
            pattern: KeyPattern::shared_by(keys.keys()),
            fingerprints: OnceLock::new(),
            families: OnceLock::new(),
        }
    }

    /// Adds those of a batch's `keys` that are not among `matches`, and would be if they were spelled loosely.
    pub fn find(&self, keys: &Keys, matches: &[Match], found: &mut Found) {
        if matches.len() == keys.len() {
            return;
        }
        if self.pattern.is_some() || !(keys.has_long() || found.tries_every_key) {
            self.pattern.unwrap_or_default().find_outliers(keys, matches, &mut found.rows);
            found.tries_every_key = self.pattern.is_none() && found.rows.len() * 2 > keys.len() - matches.len();
        }
        let tries_every_key = self.pattern.is_none() && (keys.has_long() || found.tries_every_key);
        if tries_every_key {
            found.rows = unmatched(keys.len(), matches);
        }
        let mut missed = Vec::new();
        if self.pattern.is_none() && found.rows.len() + matches.len() < keys.len() {
            // The other keys are spelled loosely already.
            self.families().spellings.find_all(keys, &mut found.hits);
            let is_unmatched = |row: u32| matches.binary_search_by_key(&row, |found| found.row).is_err();
            let hits =
                found.hits.iter().filter(|hit| is_unmatched(hit.row) && found.rows.binary_search(&hit.row).is_err());
            missed.extend(hits.map(|hit| (hit.row, self.families().firsts[hit.id as usize])));
        }
        if found.rows.len() > FEW_OUTLIERS || tries_every_key {
            self.keep_known_fingerprints(keys, found);
        }
        if !found.rows.is_empty() {
            missed.extend(self.look_up_loosely(keys, found));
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

    /// Drops those of `found.rows` whose fingerprint no held key has.
    fn keep_known_fingerprints(&self, keys: &Keys, found: &mut Found) {
        found.loosened.clear();
        found.rows.iter().for_each(|row| found.loosened.push_hash(fingerprint(keys.get(*row as usize))));
        self.fingerprints().find_all(&found.loosened, &mut found.hits);
        found.rows = found.hits.iter().map(|hit| found.rows[hit.row as usize]).collect();
    }

    fn fingerprints(&self) -> &KeyTable {
        self.fingerprints.get_or_init(|| {
            let (mut hashes, mut table) = (Keys::default(), KeyTable::default());
            self.keys.keys().iter().for_each(|key| hashes.push_hash(fingerprint(key)));
            table.expect(hashes.len());
            table.intern_all(&hashes, &mut Vec::new());
            table
        })
    }

    /// Those of `found.rows` whose loose spelling is that of a held key, each with that key.
    fn look_up_loosely(&self, keys: &Keys, found: &mut Found) -> Vec<(u32, u32)> {
        let families = self.families();
        found.loosened.clear();
        for row in &found.rows {
            found.loosened.push_with(|out| append_loose(keys.get(*row as usize), out));
        }
        families.spellings.find_all(&found.loosened, &mut found.hits);
        let mut hits: Vec<_> = found.hits.iter().map(|hit| (hit.row, families.firsts[hit.id as usize])).collect();
        if families.members.len() < self.keys.len() {
            self.keys.find_all(&found.loosened, &mut found.hits);
            hits.extend(found.hits.iter().map(|hit| (hit.row, hit.id)));
            hits.sort_by_key(|(row, _)| *row);
            hits.dedup_by_key(|(row, _)| *row);
        }
        hits.into_iter().map(|(row, id)| (found.rows[row as usize], id)).collect()
    }

    fn families(&self) -> &Families {
        self.families.get_or_init(|| {
            let (mut families, mut spellings, mut ids) = (Families::default(), Keys::default(), Vec::new());
            let (mut spelling, mut members) = (Vec::new(), Vec::new());
            for (id, key) in (0..).zip(self.keys.keys().iter()).filter(|(_, key)| !is_loose(key)) {
                spelling.clear();
                append_loose(key, &mut spelling);
                if spelling != key && !key::is_null(key) && !key::is_null(&spelling) {
                    spellings.push(&spelling);
                    members.push(id);
                }
            }
            families.spellings.expect(spellings.len());
            families.spellings.intern_all(&spellings, &mut ids);
            for (id, family) in members.into_iter().zip(ids) {
                families.firsts.extend((family as usize == families.firsts.len()).then_some(id));
                families.members.push((id, family));
            }
            families
        })
    }

    /// `is_matched` says whether a held key has a partner on the `probe_side` side.
    pub fn finish(&self, probe_side: Side, workers: Vec<Found>, is_matched: impl Fn(u32) -> bool) -> NearMisses {
        let lines = workers.iter().map(|found| found.lines).sum();
        let mut example = workers.iter().filter_map(|found| found.example.clone()).min();
        let mut missed: HashSet<u32> = workers.into_iter().flat_map(|found| found.build_keys).collect();
        let are_all_unlike = self.fingerprints.get().is_some_and(|hashes| hashes.len() == self.keys.len());
        if !missed.is_empty() || !(self.pattern.is_some() || are_all_unlike) {
            // If the streamed side has any spelling of a family, all of its keys could have a partner.
            let Families { spellings, members, .. } = self.families();
            let mut plain = Vec::new();
            self.keys.find_all(spellings.keys(), &mut plain);
            let plain = plain.iter().map(|found| (found.id, found.row));
            let all: Vec<(u32, u32)> = members.iter().copied().chain(plain).collect();
            let mut met = vec![None; spellings.len()];
            all.iter()
                .filter(|(id, _)| is_matched(*id) || missed.contains(id))
                .for_each(|(id, family)| met[*family as usize] = Some(*id));
            for (id, partner) in all
                .iter()
                .filter_map(|(id, family)| Some((*id, met[*family as usize]?)))
                .filter(|(id, _)| !is_matched(*id))
            {
                missed.insert(id);
                example.get_or_insert_with(|| (self.keys.get(partner).to_vec(), id));
            }
        }
        let build_lines = missed.into_iter().filter(|id| !is_matched(*id)).map(|id| self.partials.lines(id)).sum();
        let example = example.map(|(own, id)| Pair::facing(probe_side, own, self.keys.get(id).to_vec()));
        NearMisses { lines: Pair::facing(probe_side, lines, build_lines), example: example.unwrap_or_default() }
    }
}
