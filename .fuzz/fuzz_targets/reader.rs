//! Any bytes, in any dialect and chunk size: no panic, and the tuned and the general reader agree.

#![no_main]
#![expect(dead_code, reason = "the tests use more of `agreement`")]

#[path = "../../tests/it/reader/agreement.rs"]
mod agreement;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [low, high, chunk_bytes, text @ ..] = data {
        let dialect = agreement::dialect(u16::from_le_bytes([*low, *high]), text);
        agreement::assert_readers_agree(text, &dialect, [u64::from(*chunk_bytes) + 1, 1 << 12]);
    }
});
