//! The kinds of compression, told by a file's first bytes or by its name.

use super::snappy::is_hadoop_snappy;

/// Enough to tell them apart.
pub const MAGIC_BYTES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Bzip2,
    Zstd,
    /// As Hadoop writes these two.
    Deflate,
    Snappy,
}

impl Codec {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Zstd => ".zst",
            Self::Deflate => ".deflate",
            Self::Snappy => ".snappy",
        }
    }

    pub fn by_name(name: &str) -> Option<Self> {
        [Self::Gzip, Self::Bzip2, Self::Zstd, Self::Deflate, Self::Snappy]
            .into_iter()
            .find(|codec| name.ends_with(codec.extension()))
    }

    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, ..] => {
                Some(Self::Bzip2)
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0x78, 0x9c | 0xda, ..] | [0x78, 0x01, 0x80..=0xff, ..] => Some(Self::Deflate),
            _ => is_hadoop_snappy(start).then_some(Self::Snappy),
        }
    }
}
