//! Any bytes, in any dialect and chunk size: no panic, and the tuned and the general reader agree.

#![no_main]
#![expect(dead_code, unused_imports, reason = "only the reader is used, of modules that hold more")]

extern crate self as joinscope;

#[path = "../../tests/it/reader/agreement.rs"]
mod agreement;
#[path = "../../src/input/mod.rs"]
mod input;
#[path = "../../src/job/mod.rs"]
mod job;
#[path = "../../src/text/mod.rs"]
mod text;
#[path = "../../src/value/mod.rs"]
mod value;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [low, high, chunk_bytes, text @ ..] = data {
        let dialect = agreement::dialect(u16::from_le_bytes([*low, *high]), text);
        agreement::assert_readers_agree(text, &dialect, [u64::from(*chunk_bytes) + 1, 1 << 12]);
    }
});
