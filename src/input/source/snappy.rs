//! Hadoop's `.snappy` files: blocks, each the length of its text and then compressed chunks after their own lengths.

use std::io::{self, BufRead, Cursor, Read};

/// Hadoop's chunks hold 256 KiB unless it is told otherwise.
const MOST_CHUNK_BYTES: usize = 64 << 20;

pub struct HadoopSnappy<R> {
    stored: R,
    /// How much of the block's text is still to be decoded.
    left_in_block: usize,
    chunk: Cursor<Vec<u8>>,
}

/// The format has no signature. But a block's length comes first, and its first chunk repeats some of it.
pub fn is_hadoop_snappy(start: &[u8]) -> bool {
    let [0, a, b, c, 0, _, _, _, ref chunk @ ..] = *start else { return false };
    snap::raw::decompress_len(chunk)
        .is_ok_and(|length| (1..=u32::from_be_bytes([0, a, b, c]) as usize).contains(&length))
}

impl<R: BufRead> HadoopSnappy<R> {
    pub fn new(stored: R) -> Self {
        Self { stored, left_in_block: 0, chunk: Cursor::default() }
    }

    pub fn into_inner(self) -> R {
        self.stored
    }

    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.stored.read_exact(&mut bytes).map(|()| u32::from_be_bytes(bytes) as usize)
    }

    fn decode_chunk(&mut self) -> io::Result<()> {
        let too_long = || io::Error::other("a chunk is longer than its block");
        let length = Some(self.length()?).filter(|length| *length <= MOST_CHUNK_BYTES).ok_or_else(too_long)?;
        let mut compressed = vec![0; length];
        self.stored.read_exact(&mut compressed)?;
        let length = Some(snap::raw::decompress_len(&compressed)?).filter(|length| *length <= MOST_CHUNK_BYTES);
        self.left_in_block = length.and_then(|length| self.left_in_block.checked_sub(length)).ok_or_else(too_long)?;
        self.chunk = Cursor::new(snap::raw::Decoder::new().decompress_vec(&compressed)?);
        Ok(())
    }
}

impl<R: BufRead> Read for HadoopSnappy<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.fill_buf()?.is_empty() {
            match self.left_in_block {
                0 if self.stored.fill_buf()?.is_empty() => return Ok(0),
                0 => self.left_in_block = self.length()?,
                _ => self.decode_chunk()?,
            }
        }
        self.chunk.read(buffer)
    }
}
