//! Why a key counted or did not, and which other keys it may have been confused with.

use anyhow::{Result, bail, ensure};
use hashbrown::HashSet;
use itertools::Itertools;

use crate::engine::{key, near};
use crate::index::Index;
use crate::job::Side;
use crate::problems::LabelConflict;
use crate::streaming::map_line;
use crate::text::{escape_invisible, listed};
use crate::trace::drill_down::{Explanation, Likeness};

/// If more keys than this share a part, sharing it says nothing, and none is listed.
const MAX_RELATED: usize = 12;

/// The keys that `typed` stands for. If there are none, the error names the nearest.
pub fn keys_meant(index: &Index, typed: &str) -> Result<Vec<u32>> {
    let side = &index.plan().sides.left;
    let parts = side.key.len();
    ensure!(parts > 0, "with one input, a line's key is its group; name one with --group-by");
    let printed = map_line::read_key(typed.as_bytes(), parts);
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
        let loose = wanted.iter().map(|wanted| near::loosened(wanted)).collect_vec();
        let close = all_where(&|key| loose.contains(&near::loosened(key)));
        let close =
            close.iter().take(MAX_RELATED).map(|id| escape_invisible(&index.key_text(*id)).into_owned()).collect_vec();
        let advice = if close.is_empty() {
            "`joinscope problems` lists the lines left out".into()
        } else {
            format!("the nearest: {}", listed(close))
        };
        bail!(
            "no line that is used has the key {typed} (the key is {}); {advice}",
            listed(index.plan().key_names(Side::Left))
        );
    }
    Ok(keys)
}

pub fn explanation(index: &Index, keys: Vec<u32>) -> Explanation {
    let mut related = Vec::new();
    let asked = keys.iter().take(MAX_RELATED).map(|id| (*id, near::loosened(index.key(*id)))).collect_vec();
    let is_asked: HashSet<u32> = keys.iter().copied().collect();
    let others = || (0..index.key_count()).filter(|id| !is_asked.contains(id));
    for other in others() {
        let loose = near::loosened(index.key(other));
        if let Some((id, _)) = asked.iter().find(|(_, own)| *own == loose) {
            related.push((other, Likeness::NearMiss(near::difference(index.key(*id), index.key(other)))));
        }
    }
    let names = index.plan().key_names(Side::Left);
    let part = index.plan().drill.part.unwrap_or(0);
    if let Some(first) = keys.first().filter(|_| names.len() > 1) {
        let sharing = others().filter(|id| key::part(index.key(*id), part) == key::part(index.key(*first), part));
        let sharing = sharing.take(MAX_RELATED + 1).collect_vec();
        let is_telling = sharing.len() <= MAX_RELATED;
        related.extend(
            sharing.into_iter().filter(|_| is_telling).map(|id| (id, Likeness::SharedPart(names[part].into()))),
        );
    }
    let related = related.into_iter().unique_by(|(id, _)| *id).sorted_by_key(|(id, _)| index.key(*id)).collect();
    let conflicts = keys.iter().take(MAX_RELATED).filter_map(|id| LabelConflict::of(index, *id)).unique().collect();
    Explanation { keys, related, conflicts }
}
