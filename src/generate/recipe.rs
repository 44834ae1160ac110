//! What to generate, and the random choices that both scenarios share.

use std::fmt;

use fastrand::Rng;

use crate::job::Pair;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scenario {
    Campus,
    Shop,
}

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub scenario: Scenario,
    /// Lines of the left side.
    pub lines: u64,
    /// The number of students, or of items.
    pub keys: u64,
    /// 0 spreads lines evenly over the keys; more piles them on a few.
    pub skew: f64,
    /// The share of left lines that are damaged.
    pub dirty: f64,
    pub seed: u64,
    /// `None` leaves the ids as they are in the samples.
    pub id_length: Option<u32>,
}

/// Ids of this length are UUIDs, and shorter ones are numbers.
pub const UUID_LENGTH: u32 = 36;

pub enum Id {
    Number(u64),
    Uuid(u128),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Uuid(bits) => {
                let [a, b, c, d] = [80, 64, 48, 32].map(|shift| (bits >> (shift + 16)) as u16);
                write!(f, "{:04x}{a:04x}-{b:04x}-{c:04x}-{d:04x}-{:012x}", bits >> 112, bits & ((1 << 48) - 1))
            }
        }
    }
}

impl Recipe {
    pub fn file_names(&self) -> Pair<&'static str> {
        match self.scenario {
            Scenario::Campus => Pair::new("file1.log", "file2.log"),
            Scenario::Shop => Pair::new("events.csv", "items.csv"),
        }
    }

    /// The nth id, which is `usual` unless a length was chosen. A number that needs more digits gets them.
    pub(super) fn id(&self, nth: u64, usual: u64) -> Id {
        match self.id_length {
            None => Id::Number(usual),
            Some(UUID_LENGTH) => Id::Uuid(self.facts_of(!nth >> 1).u128(..)),
            Some(digits) => Id::Number(10_u64.pow(digits - 1) + nth),
        }
    }

    /// A number below `count`, the small ones likeliest.
    pub(super) fn skewed(&self, random: &mut Rng, count: u64) -> u64 {
        // Only multiplication, whose result is the same on every platform, unlike that of `powf`.
        let uniform = random.f64();
        let extra = u32::from(random.f64() < (self.skew * 2.0).fract());
        let share = (0..(self.skew * 2.0) as u32 + extra).fold(uniform, |share, _| share * uniform);
        ((share * count as f64) as u64).min(count - 1)
    }

    /// A generator for the facts that stay the same on all of a key's lines.
    pub(super) fn facts_of(&self, key: u64) -> Rng {
        Rng::with_seed((key + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ self.seed.rotate_left(32))
    }
}

pub fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.u32(..choices.len() as u32) as usize]
}
