//! A shop's events, of which one in six is for a listed item.

use std::io::{self, Write};

use fastrand::Rng;

use super::recipe::{Id, Recipe};

/// Listed items take one of every six ids, spread out as real ones are.
fn item_id(recipe: &Recipe, key: u64, slot: u64) -> Id {
    recipe.id(key * 6 + slot, 100_000_000 + (key * 6 + slot) * 97)
}

pub fn event(recipe: &Recipe, key: u64, random: &mut Rng, out: &mut Vec<u8>) -> io::Result<()> {
    let user = 10_000_000 + random.u64(..recipe.lines / 500 + 5) * 37;
    let behavior = if random.u32(..10) < 8 { 1 } else { random.u32(2..=4) };
    writeln!(out, "{user},{},{behavior},{:02}", item_id(recipe, key, random.u64(..6)), random.u32(1..=30))
}

/// One item in ten is listed twice.
pub fn item_lines(recipe: &Recipe, key: u64, random: &mut Rng, out: &mut Vec<u8>) -> io::Result<()> {
    let category = recipe.facts_of(key).u32(1000..14_000);
    (0..=u32::from(random.u32(..10) == 0)).try_for_each(|_| writeln!(out, "{},{category}", item_id(recipe, key, 0)))
}
