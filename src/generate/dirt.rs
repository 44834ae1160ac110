//! The ways in which real lines get damaged.

use bstr::ByteSlice;
use fastrand::Rng;

/// Damages a line that ends in a line feed. Most kinds of damage are errors; the rest are warnings.
pub fn damage(line: &mut Vec<u8>, separator: u8, random: &mut Rng) {
    let cuts: Vec<usize> = line.find_iter(&[separator]).collect();
    let (first, last, end) = (cuts[0], cuts[cuts.len() - 1], line.len() - 1);
    match random.u32(..10) {
        // Cut short, as by a crash.
        0..=2 => drop(line.drain(cuts[1]..end)),
        // A field lost.
        3 | 4 => drop(line.drain(first..cuts[1])),
        // Two lines run together.
        5..=7 => drop(line.splice(end..end, line[..end].to_vec())),
        8 => line.insert(last + 1, b'"'),
        _ => drop(line.splice(first..first, "\u{200b}".bytes())),
    }
}
