//! One temporary file that any thread adds to. It has no name, so nothing is left of it however the program ends.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// It is made when it is first written to.
#[derive(Default)]
pub struct SpillFile {
    file: OnceLock<File>,
    length: AtomicU64,
}

impl SpillFile {
    /// Returns where the bytes are.
    pub fn append(&self, bytes: &[u8]) -> io::Result<Range<u64>> {
        if self.file.get().is_none() {
            _ = self.file.set(tempfile::tempfile().map_err(no_room)?);
        }
        let start = self.length.fetch_add(bytes.len() as u64, Relaxed);
        self.file.wait().write_all_at(bytes, start).map_err(no_room)?;
        Ok(start..start + bytes.len() as u64)
    }

    /// Fills `buffer` with bytes that have been appended.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.get().map_or(Ok(()), |file| file.read_exact_at(buffer, offset))
    }
}

fn no_room(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    let advice = "set TMPDIR to a folder with room";
    io::Error::other(format!("no temporary file can be kept in {} ({error}); {advice}", folder.display()))
}
