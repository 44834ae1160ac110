//! Equivalence classes of keys that the totals cannot tell apart.
//!
//! To a count by region, two customers of one region are the same. Adding their lines up together keeps a worker's
//! partials few enough to stay in its cache, however many keys there are.

use prefetch_index::prefetch_index;

use super::build::BuildSide;
use crate::engine::keys::{KeyTable, Keys, Match, PART_END, key};
use crate::job::{Measure, Output, Plan, Side};

/// Classes of build keys are found this many keys at a time.
const KEYS_AT_ONCE: usize = 1 << 12;

pub struct KeyClasses {
    /// For each part of the key, whether a group or measure looks at it.
    is_used: Vec<bool>,
    /// The class of each build key, and a key of each class. Empty if every key is a class of its own.
    of_key: Vec<u32>,
    representatives: Vec<u32>,
    pub count: usize,
}

impl KeyClasses {
    pub fn new(plan: &Plan, build: &BuildSide, build_side: Side) -> Self {
        let is_used = used_parts(plan);
        let mut classes = Self { is_used, of_key: Vec::new(), representatives: Vec::new(), count: build.keys.len() };
        let side = &plan.sides[build_side];
        if plan.job.has_totals()
            && classes.is_used.contains(&false)
            && side.measured.is_empty()
            && side.counted.is_empty()
        {
            classes.of_key = match build.partials.groups_of_single_lines() {
                Some(groups) if !classes.uses_key() => groups.collect(),
                _ => classes.classify_keys(build),
            };
            // Classes are numbered in the order that they are first seen.
            for (id, class) in (0..).zip(&classes.of_key) {
                if *class as usize == classes.representatives.len() {
                    classes.representatives.push(id);
                }
            }
            classes.count = classes.representatives.len();
        }
        classes
    }

    /// Puts keys in one class if their used parts are equal, and they have equally many build lines in each group.
    fn classify_keys(&self, build: &BuildSide) -> Vec<u32> {
        let mut of_key = Vec::new();
        let (mut known, mut signatures, mut signature, mut ids) =
            (KeyTable::default(), Keys::default(), Vec::new(), Vec::new());
        for start in (0..build.keys.len()).step_by(KEYS_AT_ONCE) {
            signatures.clear();
            for id in start as u32..build.keys.len().min(start + KEYS_AT_ONCE) as u32 {
                self.write_used_parts(build.keys.get(id), &mut signature);
                for partial in build.partials.of_key(id) {
                    for value in [partial.group, itoa::Buffer::new().format(partial.lines).as_bytes()] {
                        signature.push(PART_END);
                        signature.extend_from_slice(value);
                    }
                }
                signatures.push(&signature);
            }
            known.intern_all(&signatures, &mut ids);
            of_key.extend_from_slice(&ids);
        }
        of_key
    }

    #[inline]
    pub fn of_key(&self, id: u32) -> u32 {
        self.of_key.get(id as usize).map_or(id, |class| *class)
    }

    #[inline]
    pub fn prefetch(&self, id: u32) {
        prefetch_index(&self.of_key, id as usize);
    }

    /// A build key that stands for its class.
    pub fn representative(&self, class: u32) -> u32 {
        self.representatives.get(class as usize).map_or(class, |id| *id)
    }

    /// Sets the `id` of each row that matches no build key to the number of its key's used parts in `known`.
    pub fn number_unmatched(&self, keys: &Keys, rows: &mut [Match], known: &mut KeyTable) {
        if !self.uses_key() {
            let only = known.intern(b"");
            return rows.iter_mut().for_each(|row| row.id = only);
        }
        let (mut signatures, mut signature, mut ids) = (Keys::default(), Vec::new(), Vec::new());
        let are_the_keys = rows.len() == keys.len() && !self.is_used.contains(&false);
        for row in rows.iter().take_while(|_| !are_the_keys) {
            self.write_used_parts(keys.get(row.row as usize), &mut signature);
            signatures.push(&signature);
        }
        known.intern_all(if are_the_keys { keys } else { &signatures }, &mut ids);
        rows.iter_mut().zip(ids).for_each(|(row, id)| row.id = id);
    }

    fn uses_key(&self) -> bool {
        self.is_used.contains(&true)
    }

    /// Replaces `out` with `key`, its unused parts left empty.
    #[inline]
    fn write_used_parts(&self, key: &[u8], out: &mut Vec<u8>) {
        out.clear();
        if self.uses_key() {
            for (part, is_used) in key::parts(key).zip(&self.is_used) {
                out.extend_from_slice(if *is_used { part } else { b"" });
                out.push(PART_END);
            }
            out.pop();
        }
    }
}

fn used_parts(plan: &Plan) -> Vec<bool> {
    let Output::Totals { groups, measures } = &plan.output else { return Vec::new() };
    let counted = measures.iter().filter_map(|measure| match measure {
        Measure::Distinct(field) => Some(field),
        Measure::Count | Measure::Folded(..) => None,
    });
    let mut is_used = vec![false; plan.sides.left.key.len()];
    groups.iter().chain(counted).filter_map(|field| plan.key_part_of(*field)).for_each(|part| is_used[part] = true);
    is_used
}
