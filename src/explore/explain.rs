//! Why a key counted or did not, and which other keys it may have been confused with.

use anyhow::{Result, bail};
use hashbrown::HashSet;
use itertools::Itertools;

use super::narrate::part_file;
use super::{Index, Timeline};
use crate::job::Side;
use crate::join::{key, near, shuffle};
use crate::text::{capitalised, listed, reveal};

/// Keys that share a part are looked for only where the part tells keys apart this well.
const MAX_RELATED: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// The keys asked about.
    pub keys: Vec<u32>,
    /// Other keys, each with what it has to do with them.
    pub related: Vec<(u32, String)>,
}

impl Explanation {
    /// `typed` is a key as the mapper prints it, its parts with commas between, or its first part.
    pub fn of_text(index: &Index, typed: &str) -> Result<Self> {
        let side = &index.plan().sides.left;
        let parts = side.key.len();
        let printed = shuffle::read_key(typed.as_bytes(), parts);
        let listed_parts = typed.split([',', '\t']).map(str::trim).collect_vec();
        let spellings = printed.into_iter().chain((listed_parts.len() == parts).then(|| key::from_parts(listed_parts)));
        let canonical = |spelling: Vec<u8>| {
            let mut key = Vec::new();
            let columns = &side.key[..key::parts(&spelling).count()];
            key::write_key(side, columns, |column| key::part(&spelling, side.key_part(column).unwrap_or(0)), &mut key);
            key
        };
        let wanted = spellings.chain([typed.trim().as_bytes().to_vec()]).map(canonical).collect_vec();
        let all_where = |is_meant: &dyn Fn(&[u8]) -> bool| {
            let is_meant = |id: &u32| is_meant(index.key(*id)) || is_meant(key::part(index.key(*id), 0));
            (0..index.key_count()).filter(is_meant).sorted_by_key(|id| index.key(*id)).collect_vec()
        };
        let keys = all_where(&|key| wanted.iter().any(|wanted| wanted == key));
        if keys.is_empty() {
            let loose = wanted.iter().map(|wanted| near::loose(wanted)).collect_vec();
            let close = all_where(&|key| loose.contains(&near::loose(key)));
            let close =
                close.iter().take(MAX_RELATED).map(|id| reveal(&index.key_text(*id)).into_owned()).collect_vec();
            let advice = if close.is_empty() {
                "`joinscope problems` lists the lines left out".into()
            } else {
                format!("the nearest: {}", listed(close))
            };
            bail!(
                "no line that reaches the join has the key {typed} (the key is {}); {advice}",
                listed(index.plan().key_names(Side::Left))
            );
        }
        Ok(Self::of_keys(index, keys))
    }

    pub fn of_keys(index: &Index, keys: Vec<u32>) -> Self {
        let mut related = Vec::new();
        let asked = keys.iter().take(MAX_RELATED).map(|id| (*id, near::loose(index.key(*id)))).collect_vec();
        let is_asked: HashSet<u32> = keys.iter().copied().collect();
        let others = || (0..index.key_count()).filter(|id| !is_asked.contains(id));
        for other in others() {
            let loose = near::loose(index.key(other));
            if let Some((id, _)) = asked.iter().find(|(_, own)| *own == loose) {
                related.push((other, format!("differs by {}", near::difference(index.key(*id), index.key(other)))));
            }
        }
        let names = index.plan().key_names(Side::Left);
        let part = index.plan().drill.part.unwrap_or(0);
        if let Some(first) = keys.first().filter(|_| names.len() > 1) {
            let sharing = others().filter(|id| key::part(index.key(*id), part) == key::part(index.key(*first), part));
            let sharing = sharing.take(MAX_RELATED + 1).collect_vec();
            let is_telling = sharing.len() <= MAX_RELATED;
            related.extend(
                sharing.into_iter().filter(|_| is_telling).map(|id| (id, format!("has the same {}", names[part]))),
            );
        }
        let related = related.into_iter().unique_by(|(id, _)| *id).sorted_by_key(|(id, _)| index.key(*id)).collect();
        Self { keys, related }
    }

    /// What the user should know beyond each key's verdict.
    pub fn remarks(&self, index: &Index) -> Vec<String> {
        self.keys
            .iter()
            .take(MAX_RELATED)
            .filter_map(|id| index.label_conflict(*id))
            .unique()
            .map(|remark| capitalised(&remark) + ".")
            .collect()
    }
}

/// Where a key goes and what comes of it.
pub fn account_of_key(timeline: &Timeline, id: u32) -> String {
    let reducer = timeline.reducer_at(timeline.rank_of(id));
    let place = format!("reducer {} of {}, which writes {}", reducer + 1, timeline.reducers, part_file(reducer));
    format!(
        "{} goes to {place}. {}.",
        reveal(&timeline.index().key_text(id)),
        capitalised(&timeline.index().verdict(id))
    )
}
