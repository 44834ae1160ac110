//! Positional reads over something that can only be read forwards.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use crate::input::threads::lock;

/// A pipe, an archive or a transcoded file.
///
/// It holds a window that slides as readers [`release`](Self::release) what they have finished
/// with. Once [`keep`](Self::keep) is called it writes to an unlinked file instead, and forgets nothing.
pub struct Stream {
    window: Mutex<ReadWindow>,
    released: AtomicU64,
    spool: OnceLock<File>,
    spooled: AtomicU64,
}

struct ReadWindow {
    /// `None` once it has ended.
    reader: Option<Box<dyn Read + Send>>,
    /// A failed decoder may later claim a clean end, so its error is repeated.
    failure: Option<String>,
    start: u64,
    bytes: Vec<u8>,
}

impl ReadWindow {
    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    fn read_up_to(&mut self, end: u64) -> io::Result<()> {
        let wanted = end.saturating_sub(self.end());
        if let Some(reader) = self.reader.as_mut().filter(|_| wanted > 0) {
            self.bytes.reserve(wanted as usize);
            match reader.take(wanted).read_to_end(&mut self.bytes) {
                Ok(got) if got as u64 == wanted => {}
                Ok(_) => self.reader = None,
                Err(error) => (self.reader, self.failure) = (None, Some(error.to_string())),
            }
        }
        self.failure.clone().map_or(Ok(()), |failure| Err(io::Error::other(failure)))
    }

    fn forget_before(&mut self, offset: u64) {
        let count = offset.clamp(self.start, self.end()) - self.start;
        self.bytes.drain(..count as usize);
        self.start += count;
    }
}

impl Stream {
    pub fn new(reader: Box<dyn Read + Send>) -> Self {
        let window = ReadWindow { reader: Some(reader), failure: None, start: 0, bytes: Vec::new() };
        Self { window: Mutex::new(window), released: 0.into(), spool: OnceLock::new(), spooled: 0.into() }
    }

    pub fn keep(&self) -> io::Result<()> {
        let _window = lock(&self.window);
        if self.spool.get().is_none() {
            let file = tempfile::tempfile().map_err(no_room)?;
            self.spool.get_or_init(|| file);
        }
        Ok(())
    }

    pub fn release(&self, offset: u64) {
        self.released.fetch_max(offset, Relaxed);
    }

    /// Fills `buffer`, or as much of it as there is before the end.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let end = offset + buffer.len() as u64;
        let Some(spool) = self.spool.get() else {
            let mut window = lock(&self.window);
            window.forget_before(self.released.load(Relaxed));
            window.read_up_to(end)?;
            let skip =
                offset.checked_sub(window.start).ok_or_else(|| io::Error::other("a pipe cannot be read twice"))?;
            return window.bytes.get(skip as usize..).unwrap_or_default().read(buffer);
        };
        // What is spooled already is read without the lock, so a slow pipe holds up only its own reader.
        if self.spooled.load(Relaxed) < end {
            let mut window = lock(&self.window);
            window.read_up_to(end)?;
            (&mut &*spool).write_all(&window.bytes).map_err(no_room)?;
            window.forget_before(u64::MAX);
            window.bytes.shrink_to_fit();
            self.spooled.store(window.end(), Relaxed);
        }
        let length = self.spooled.load(Relaxed).clamp(offset, end) - offset;
        spool.read_exact_at(&mut buffer[..length as usize], offset)?;
        Ok(length as usize)
    }
}

fn no_room(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::other(format!("no copy can be kept in {} ({error}); set TMPDIR to a folder with room", folder.display()))
}
