//! Positional reads over something that can only be read forwards.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use crate::input::threads::lock;
use crate::resources::SpillFile;

/// A pipe that is kept stays in memory this far, so that a short one needs no temporary file.
const PIPE_BYTES_HELD: u64 = 4 << 20;
const LEAST_READ_BYTES: u64 = 8 << 10;
const MOST_READ_BYTES: u64 = 1 << 20;

/// A pipe, an archive or a transcoded file.
///
/// It forgets what readers have [`release`](Self::release)d, but for what it was told to [`keep`](Self::keep).
pub struct Stream {
    is_pipe: bool,
    supply: Mutex<Supply>,
    /// Apart from `supply`, so that a slow pipe holds up only the reader that is waiting for it.
    pieces: RwLock<Pieces>,
    released: AtomicU64,
    kept: AtomicU64,
    spool: OnceLock<Arc<SpillFile>>,
}

struct Supply {
    /// `None` once it has ended.
    reader: Option<Box<dyn Read + Send>>,
    /// A failed decoder may later claim a clean end, so its error is repeated.
    failure: Option<String>,
}

#[derive(Default)]
struct Pieces {
    /// Each after its offset in the stream.
    all: VecDeque<(u64, Piece)>,
    end: u64,
}

enum Piece {
    Held(Vec<u8>),
    Spooled { offset: u64, length: usize },
}

impl Piece {
    fn len(&self) -> usize {
        match self {
            Self::Held(bytes) => bytes.len(),
            Self::Spooled { length, .. } => *length,
        }
    }
}

impl Stream {
    pub fn new(reader: Box<dyn Read + Send>, is_pipe: bool) -> Self {
        let (pieces, released, kept, spool) = Default::default();
        Self {
            is_pipe,
            supply: Mutex::new(Supply { reader: Some(reader), failure: None }),
            pieces,
            released,
            kept,
            spool,
        }
    }

    /// Keeps its first `length` bytes, in `spool` unless it has one already.
    pub fn keep(&self, length: u64, spool: &Arc<SpillFile>) {
        self.spool.get_or_init(|| Arc::clone(spool));
        self.kept.fetch_max(length, Relaxed);
    }

    pub fn release(&self, offset: u64) {
        self.released.fetch_max(offset, Relaxed);
    }

    /// How much has come so far.
    pub fn arrived(&self) -> u64 {
        self.pieces().end
    }

    /// Fills `buffer`, or as much of it as there is before the end.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.read_up_to(offset + buffer.len() as u64)?;
        let (pieces, mut filled) = (self.pieces(), 0);
        let wanted = pieces.end.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let mut later = pieces.all.range(pieces.all.partition_point(|(start, it)| start + it.len() as u64 <= offset)..);
        while filled < wanted {
            let at = offset + filled as u64;
            let piece = later.next().filter(|(start, _)| *start <= at);
            let (start, piece) = piece.ok_or_else(|| io::Error::other("a pipe cannot be read twice"))?;
            let skipped = (at - start) as usize;
            let out = &mut buffer[filled..wanted.min(filled + piece.len() - skipped)];
            match piece {
                Piece::Held(bytes) => out.copy_from_slice(&bytes[skipped..][..out.len()]),
                Piece::Spooled { offset, .. } => self.spool.wait().read_at(out, offset + skipped as u64)?,
            }
            filled += out.len();
        }
        Ok(filled)
    }

    fn pieces(&self) -> RwLockReadGuard<'_, Pieces> {
        self.pieces.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_up_to(&self, end: u64) -> io::Result<()> {
        while self.arrived() < end {
            let mut supply = lock(&self.supply);
            let (start, Supply { reader, failure }) = (self.arrived(), &mut *supply);
            let Some(source) = reader.as_mut().filter(|_| start < end) else {
                return failure.clone().filter(|_| start < end).map_or(Ok(()), |it| Err(io::Error::other(it)));
            };
            match self.next_piece(source, start, (end - start).clamp(LEAST_READ_BYTES, MOST_READ_BYTES)) {
                Ok(piece) if piece.len() == 0 => *reader = None,
                Ok(piece) => self.add(piece),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => (*reader, *failure) = (None, Some(error.to_string())),
            }
        }
        Ok(())
    }

    fn next_piece(&self, source: &mut dyn Read, start: u64, wanted: u64) -> io::Result<Piece> {
        let mut bytes = Vec::with_capacity(wanted as usize);
        if self.is_pipe && start < PIPE_BYTES_HELD {
            // Whatever has come, so that the first lines of a slow pipe can be shown.
            bytes.resize(wanted as usize, 0);
            let length = source.read(&mut bytes)?;
            return Ok(Piece::Held(bytes[..length].into()));
        }
        source.take(wanted).read_to_end(&mut bytes)?;
        match self.spool.get().filter(|_| start < self.kept.load(Relaxed)) {
            Some(spool) => Ok(Piece::Spooled { offset: spool.append(&bytes)?.start, length: bytes.len() }),
            None => Ok(Piece::Held(bytes)),
        }
    }

    fn add(&self, piece: Piece) {
        let Pieces { all, end } = &mut *self.pieces.write().unwrap_or_else(PoisonError::into_inner);
        let first_unkept = all.partition_point(|(start, _)| *start < self.kept.load(Relaxed));
        let released = all.partition_point(|(start, it)| start + it.len() as u64 <= self.released.load(Relaxed));
        all.drain(first_unkept..released.max(first_unkept));
        let length = piece.len() as u64;
        all.push_back((*end, piece));
        *end += length;
    }
}
