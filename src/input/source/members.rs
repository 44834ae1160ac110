//! An archive's members, read one after another.

use std::io::{self, BufRead, Read};

use super::codec::Codec;
use super::snappy::HadoopSnappy;

/// What `zstd --long` allows at most. The library's own limit is 27.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };

/// The text of every member. Zeros after a member are padding, which tapes and `dd conv=sync` add; anything else
/// must be another member. The libraries' own readers of many members take padding for damage.
pub struct Members<R: BufRead> {
    codec: Codec,
    /// `None` after the last.
    member: Option<Member<R>>,
}

enum Member<R: BufRead> {
    Gzip(Box<flate2::bufread::GzDecoder<R>>),
    Bzip2(bzip2::bufread::BzDecoder<R>),
    Zstd(zstd::Decoder<'static, R>),
    Deflate(Box<flate2::bufread::ZlibDecoder<R>>),
    Snappy(HadoopSnappy<R>),
}

impl<R: BufRead> Members<R> {
    pub fn new(codec: Codec, stored: R) -> io::Result<Self> {
        Ok(Self { codec, member: Some(Member::new(codec, stored)?) })
    }
}

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let length = member.decoder().read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let mut rest = self.member.take().expect("a member was just read").into_rest();
            if skip_padding(&mut rest)? {
                self.member = Some(Member::new(self.codec, rest)?);
            }
        }
        Ok(0)
    }
}

impl<R: BufRead> Member<R> {
    fn new(codec: Codec, stored: R) -> io::Result<Self> {
        Ok(match codec {
            Codec::Gzip => Self::Gzip(Box::new(flate2::bufread::GzDecoder::new(stored))),
            Codec::Bzip2 => Self::Bzip2(bzip2::bufread::BzDecoder::new(stored)),
            Codec::Deflate => Self::Deflate(Box::new(flate2::bufread::ZlibDecoder::new(stored))),
            Codec::Snappy => Self::Snappy(HadoopSnappy::new(stored)),
            Codec::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(stored)?.single_frame();
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Self::Zstd(decoder)
            }
        })
    }

    fn decoder(&mut self) -> &mut dyn Read {
        match self {
            Self::Gzip(decoder) => decoder,
            Self::Bzip2(decoder) => decoder,
            Self::Zstd(decoder) => decoder,
            Self::Deflate(decoder) => decoder,
            Self::Snappy(decoder) => decoder,
        }
    }

    fn into_rest(self) -> R {
        match self {
            Self::Gzip(decoder) => decoder.into_inner(),
            Self::Bzip2(decoder) => decoder.into_inner(),
            Self::Zstd(decoder) => decoder.into_inner(),
            Self::Deflate(decoder) => decoder.into_inner(),
            Self::Snappy(decoder) => decoder.into_inner(),
        }
    }
}

/// Returns whether anything follows the zeros.
fn skip_padding(stored: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = stored.fill_buf()?;
        match bytes.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => stored.consume(zeros),
        }
    }
}
