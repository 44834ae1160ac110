//! How a file is stored. We go by its first bytes and Hadoop goes by its name, so the two must agree.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::input::{Codec, unpacked};

/// More than the dialect guess reads, which stops at 1,000 filled lines or 8 MiB.
const HEAD_LINES: usize = 1200;
const HEAD_BYTES: u64 = 9 << 20;

/// A file's first lines, unpacked but not decoded.
pub struct Head {
    pub packing: Option<Codec>,
    pub text: Vec<u8>,
}

impl Head {
    pub fn read(stored: impl Read + Send) -> std::io::Result<Self> {
        let (packing, text) = unpacked(stored)?;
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
