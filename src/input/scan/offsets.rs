//! From a block's bit masks to lists of positions.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64, u32x8, u32x16};

/// A slot for each bit of a mask, and 8 more because values are written several at a time.
const ROOM: usize = 72;
type Room = [u32; ROOM];

/// Space for one block's values after the first `used`.
#[inline(always)]
pub fn room(values: &mut Vec<u32>, used: usize) -> &mut Room {
    if values.len() < used + ROOM {
        values.resize(used + 16 * ROOM, 0);
    }
    values[used..].first_chunk_mut().expect("there is room now")
}

/// Lists the position of each bit of `marks`, and the index among them of each bit of `ends`. Each list adds its base.
#[inline(always)]
pub fn list_block<S: Simd>(simd: S, marks: u64, ends: u64, offsets: (u32, &mut Room), ranks: (u32, &mut Room)) {
    if compresses_bytes(simd) {
        let lanes = u8x64::from_slice(simd, &const { counting(1) });
        let (is_mark, is_end) = (mask8x64::from_bitmask(simd, marks), mask8x64::from_bitmask(simd, ends));
        widen(lanes.compress(is_mark), marks.count_ones(), offsets);
        widen(lanes.expand(is_mark).compress(is_end), ends.count_ones(), ranks);
    } else {
        list_by_table(simd, marks, offsets);
        list_ranks(marks, ends, ranks);
    }
}

/// Whether packing a vector's chosen bytes together is one instruction.
#[inline(always)]
fn compresses_bytes<S: Simd>(_simd: S) -> bool {
    cfg_select! {
        target_arch = "x86_64" => matches!(_simd.level(), fearless_simd::Level::Avx512(_)),
        _ => false,
    }
}

/// 0, 1, 2 and so on, each `times` over.
const fn counting(times: usize) -> [u8; 64] {
    let (mut numbers, mut index) = ([0; 64], 0);
    while index < numbers.len() {
        numbers[index] = (index / times) as u8;
        index += 1;
    }
    numbers
}

/// Writes at least the first `count` of `bytes`.
#[inline(always)]
fn widen<S: Simd>(bytes: u8x64<S>, count: u32, (base, out): (u32, &mut Room)) {
    let spread = u8x64::from_slice(bytes.simd, &const { counting(4) });
    for (slots, done) in out.as_chunks_mut::<16>().0.iter_mut().zip([0, 16, 32, 48]) {
        let words: u32x16<S> = bytes.swizzle_dyn(spread + done).bitcast();
        ((words & 0xFF) + base).store_slice(slots);
        if count <= u32::from(done) + 16 {
            break;
        }
    }
}

/// For each byte, the positions of its set bits.
static SET_BITS: [[u32; 8]; 256] = {
    let (mut table, mut index) = ([[0; 8]; 256], 0);
    while index < 256 * 8 {
        let (byte, bit) = (index / 8, index % 8);
        if byte >> bit & 1 == 1 {
            table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
        }
        index += 1;
    }
    table
};

/// Writes the position of each set bit of `mask`, a byte at a time and with no branch.
#[inline(always)]
fn list_by_table<S: Simd>(simd: S, mask: u64, (base, out): (u32, &mut Room)) {
    let (mut count, mut bases) = (0, u32x8::splat(simd, base));
    for byte in mask.to_le_bytes() {
        (u32x8::from_slice(simd, &SET_BITS[usize::from(byte)]) + bases).store_slice(&mut out[count % 64..][..8]);
        (count, bases) = (count + byte.count_ones() as usize, bases + 8);
    }
}

/// Writes, for each of `ends`, how many of `marks` come before it.
/// It writes three at a time, needed or not: a loop that stops exactly would be mispredicted.
#[inline(always)]
fn list_ranks(marks: u64, mut ends: u64, (base, out): (u32, &mut Room)) {
    for slots in out.as_chunks_mut::<3>().0 {
        for slot in slots {
            *slot = base.wrapping_add((marks & !ends & ends.wrapping_sub(1)).count_ones());
            ends &= ends.wrapping_sub(1);
        }
        if ends == 0 {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn every_processor_gives_the_same_lists() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..2000 {
            let marks = (0..round % 4).fold(u64::MAX, |mask, _| mask & random.u64(..));
            let ends = if round % 3 == 0 { marks } else { marks & random.u64(..) };
            let set: Vec<u32> = (0..64).filter(|bit| marks >> bit & 1 == 1).collect();
            let ranked: Vec<u32> = (0..set.len() as u32).filter(|rank| ends >> set[*rank as usize] & 1 == 1).collect();
            for level in [Level::baseline(), Level::new()] {
                let (mut offsets, mut ranks) = ([0; ROOM], [0; ROOM]);
                dispatch!(level, simd => list_block(simd, marks, ends, (0, &mut offsets), (0, &mut ranks)));
                assert_eq!((&offsets[..set.len()], &ranks[..ranked.len()]), (&set[..], &ranked[..]));
            }
        }
    }
}
