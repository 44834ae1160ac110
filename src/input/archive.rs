//! Reading through gzip, bzip2 and zstd.

use std::io::{self, Cursor, Read};
use std::path::Path;

pub type Reader = Box<dyn Read + Send>;

#[derive(Clone, Copy)]
pub enum Codec {
    Gzip,
    Bzip2,
    Zstd,
}

impl Codec {
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, ..] => {
                Some(Self::Bzip2)
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }
}

pub fn decompressed(mut stored: Reader) -> io::Result<Reader> {
    let mut start = Vec::new();
    stored.by_ref().take(6).read_to_end(&mut start)?;
    let codec = Codec::of(&start);
    let whole = Cursor::new(start).chain(stored);
    Ok(match codec {
        None => Box::new(whole),
        Some(Codec::Gzip) => Box::new(Archive(flate2::read::MultiGzDecoder::new(whole))),
        Some(Codec::Bzip2) => Box::new(Archive(bzip2::read::MultiBzDecoder::new(whole))),
        Some(Codec::Zstd) => Box::new(Archive(zstd::Decoder::new(whole)?)),
    })
}

/// A decoder whose errors say what they mean for the user.
struct Archive<R>(R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            io::Error::new(error.kind(), format!("the archive is cut short or damaged ({error}); copy it again"))
        })
    }
}

pub fn is_archive_name(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["gz", "bz2", "zst"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}
