//! Writing both logs of a recipe.

use std::io::{self, Write};

use fastrand::Rng;

use super::recipe::{Recipe, Scenario};
use super::{campus, dirt, shop};
use crate::job::Pair;

/// Appends the line or lines of a key.
type Maker = fn(&Recipe, u64, &mut Rng, &mut Vec<u8>) -> io::Result<()>;

impl Recipe {
    /// The same recipe gives the same bytes on every machine.
    pub fn write(&self, out: Pair<&mut dyn Write>) -> io::Result<()> {
        let (separator, left, right): (u8, Maker, Maker) = match self.scenario {
            Scenario::Campus => (b'\t', campus::click, campus::active_lines),
            Scenario::Shop => (b',', shop::event, shop::item_lines),
        };
        // Damage has a random generator of its own, so that `dirty` changes no undamaged line.
        let (mut random, mut dirt) = (Rng::with_seed(self.seed), Rng::with_seed(!self.seed));
        let mut line = Vec::new();
        for _ in 0..self.lines {
            line.clear();
            let key = self.skewed(&mut random, self.keys);
            left(self, key, &mut random, &mut line)?;
            if dirt.f64() < self.dirty {
                dirt::damage(&mut line, separator, &mut dirt);
            }
            out.left.write_all(&line)?;
        }
        (0..self.keys).try_for_each(|key| {
            line.clear();
            right(self, key, &mut random, &mut line)?;
            out.right.write_all(&line)
        })
    }
}
