//! Near misses: keys that differ only in ways that people overlook.

mod finder;
mod fingerprint;
mod misses;
mod pattern;
mod spelling;

pub use finder::{Finder, Found};
pub use fingerprint::fingerprint;
pub use misses::NearMisses;
pub use spelling::{difference, is_loose, loosened};
