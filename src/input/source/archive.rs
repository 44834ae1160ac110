//! Reading through any kind of compression.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};

use super::codec::{Codec, MAGIC_BYTES};
use super::members::Members;

pub type ByteReader = Box<dyn Read + Send>;

const BLOCK_BYTES: usize = 1 << 19;
/// Inflating copies its window after each refill, so refills should be few.
const INPUT_BYTES: usize = 1 << 17;
const BLOCKS_AHEAD: usize = 8;

/// The bytes inside `stored`, and what they were packed with, if anything.
pub fn unpacked<'a>(mut stored: impl Read + Send + 'a) -> io::Result<(Option<Codec>, Box<dyn Read + Send + 'a>)> {
    let mut start = Vec::new();
    stored.by_ref().take(MAGIC_BYTES as u64).read_to_end(&mut start)?;
    let codec = Codec::of(&start);
    let whole = Cursor::new(start).chain(stored);
    let bytes: Box<dyn Read + Send> = match codec {
        None => Box::new(whole),
        Some(codec) => Box::new(Members::new(codec, BufReader::with_capacity(INPUT_BYTES, whole))?),
    };
    Ok((codec, bytes))
}

/// Like [`unpacked`], but a long archive is decoded ahead on a thread of its own.
pub fn decompressed(stored: ByteReader) -> io::Result<ByteReader> {
    Ok(match unpacked(stored)? {
        (None, bytes) => bytes,
        (Some(_), decoder) => Box::new(Archive { supply: Supply::Direct(decoder), given: 0, block: Cursor::default() }),
    })
}

/// A decoder that moves to a thread of its own once the text proves long. Decoding is the slowest step and cannot be
/// shared out, so it must never wait for a worker.
struct Archive {
    supply: Supply,
    given: usize,
    block: Cursor<Vec<u8>>,
}

enum Supply {
    Direct(ByteReader),
    /// Receives decoded blocks, and sends used ones back to be refilled.
    Ahead(Receiver<io::Result<Vec<u8>>>, Sender<Vec<u8>>),
}

impl Archive {
    fn decode(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Supply::Direct(decoder) = &mut self.supply {
            if self.given < BLOCK_BYTES {
                return decoder.read(buffer).inspect(|length| self.given += length);
            }
            self.supply = decode_ahead(std::mem::replace(decoder, Box::new(io::empty())));
        }
        if let (Supply::Ahead(blocks, spare), []) = (&self.supply, self.block.fill_buf()?) {
            let next = Cursor::new(blocks.recv().map_err(io::Error::other)??);
            _ = spare.send(std::mem::replace(&mut self.block, next).into_inner());
        }
        self.block.read(buffer)
    }
}

impl Read for Archive {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decode(buffer).map_err(|error| {
            io::Error::new(error.kind(), format!("the archive is cut short or damaged ({error}); copy it again"))
        })
    }
}

/// Decodes blocks on a new thread until the receiver is dropped. After the end, the blocks are empty.
fn decode_ahead(mut decoder: ByteReader) -> Supply {
    let ((sender, blocks), (spare, used)) = (sync_channel(BLOCKS_AHEAD), channel::<Vec<u8>>());
    let mut next_block = move || {
        let (mut block, mut filled) = (used.try_recv().unwrap_or_default(), 0);
        block.resize(BLOCK_BYTES, 0);
        while let length @ 1.. = decoder.read(&mut block[filled..])? {
            filled += length;
            if filled == BLOCK_BYTES {
                break;
            }
        }
        block.truncate(filled);
        Ok(block)
    };
    std::thread::spawn(move || while sender.send(next_block()).is_ok() {});
    Supply::Ahead(blocks, spare)
}

pub fn is_archive_name(path: &Path) -> bool {
    Codec::by_name(&path.to_string_lossy().to_lowercase()).is_some()
}
