//! The group that a key falls in, and what a group is called.

use crate::engine::keys::key;
use crate::job::{Field, Output, Plan};

/// The group that a key falls in, where the key alone decides it.
pub fn group_of_key(plan: &Plan, key: &[u8]) -> Option<Vec<u8>> {
    let Output::Totals { groups, .. } = &plan.output else { return None };
    let part = |field: &Field| Some(key::group_value(key::part(key, plan.key_part_of(*field)?)));
    groups.iter().map(part).collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty()).map(key::from_parts)
}

/// A group's values, for a sentence.
pub fn group_name(group: &[u8]) -> String {
    if key::parts(group).all(<[u8]>::is_empty) { "(empty)".into() } else { key::shown(group) }
}
