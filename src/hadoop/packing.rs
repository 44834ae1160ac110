//! How a file is stored. We go by its first bytes and Hadoop goes by its name, so the two must agree.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// More than the reader's guesses look at: it stops at 1,000 filled lines or 8 MiB.
const HEAD_LINES: usize = 1200;
const HEAD_BYTES: u64 = 9 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Plain,
    Gzip,
    Bzip2,
    Zstd,
}

impl Packing {
    /// The ending by which Hadoop knows it.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Zstd => ".zst",
        }
    }

    pub fn by_name(name: &str) -> Self {
        let packed = [Self::Gzip, Self::Bzip2, Self::Zstd];
        packed.into_iter().find(|packing| name.ends_with(packing.extension())).unwrap_or(Self::Plain)
    }
}

/// A file's first lines, unpacked but not decoded.
pub struct Head {
    pub packing: Packing,
    pub text: Vec<u8>,
}

impl Head {
    pub fn read(stored: impl Read) -> std::io::Result<Self> {
        let (mut stored, mut start) = (stored, Vec::new());
        stored.by_ref().take(6).read_to_end(&mut start)?;
        let stored = start.as_slice().chain(stored);
        let (packing, text): (_, Box<dyn Read>) = match start[..] {
            [0x1f, 0x8b, ..] => (Packing::Gzip, Box::new(flate2::read::MultiGzDecoder::new(stored))),
            [b'B', b'Z', b'h', _, 0x31, 0x41] | [b'B', b'Z', b'h', _, 0x17, 0x72] => {
                (Packing::Bzip2, Box::new(bzip2::read::MultiBzDecoder::new(stored)))
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                (Packing::Zstd, Box::new(zstd::Decoder::new(stored)?))
            }
            _ => (Packing::Plain, Box::new(stored)),
        };
        let (mut reader, mut text, mut lines) = (BufReader::new(text.take(HEAD_BYTES)), Vec::new(), 0);
        while lines < HEAD_LINES {
            let length = reader.read_until(b'\n', &mut text)?;
            if length == 0 {
                break;
            }
            lines += usize::from(!text[text.len() - length..].trim_ascii().is_empty());
        }
        Ok(Self { packing, text })
    }

    /// The encoding that a mapper must be told, since only the first split has the byte-order mark.
    pub fn encoding(&self, name: &str, stated: Option<&'static Encoding>) -> Result<Option<String>> {
        let encoding = Encoding::for_bom(&self.text).map(|(encoding, _)| encoding).or(stated).unwrap_or(UTF_8);
        ensure!(
            encoding != UTF_16LE && encoding != UTF_16BE,
            "{name} is UTF-16, which Hadoop would cut in the middle of characters; \
             convert it first, with iconv -f UTF-16 -t UTF-8"
        );
        Ok((encoding != UTF_8).then(|| encoding.name().into()))
    }
}
