//! A file as it was when it was found, and whether it still holds those bytes.

use std::fs::{File, Metadata};
use std::hash::{BuildHasher, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::codec::MAGIC_BYTES;
use crate::input::threads::assert_may_access_files;

const SAMPLE_BYTES: usize = 4096;
/// A file is sampled at both ends and about once in each MiB between, up to this many times in all.
const MOST_SAMPLES: u64 = 16;

pub struct Snapshot {
    pub path: PathBuf,
    metadata: Metadata,
    /// A hash of a few samples. It tells a log that has grown from a file rewritten with longer content; hashing
    /// every byte would slow every run.
    fingerprint: u64,
    /// Its first few bytes, which tell its kind.
    start: Vec<u8>,
}

/// How a file differs from its snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staleness {
    Grown,
    Changed,
}

impl Snapshot {
    pub fn take(path: &Path) -> io::Result<Arc<Self>> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let mut start = vec![0; metadata.len().min(MAGIC_BYTES as u64) as usize];
        let length = file.read_at(&mut start, 0)?;
        start.truncate(length);
        Ok(Arc::new(Self { path: path.into(), fingerprint: fingerprint(&file, metadata.len())?, metadata, start }))
    }

    pub fn start(&self) -> &[u8] {
        &self.start
    }

    pub fn length(&self) -> u64 {
        self.metadata.len()
    }

    pub fn identity(&self) -> (u64, u64) {
        identity(&self.metadata)
    }

    pub fn open(self: &Arc<Self>) -> io::Result<SnapshotReader> {
        assert_may_access_files();
        let file = File::open(&self.path)?;
        if identity(&file.metadata()?) != self.identity() {
            return Err(io::Error::other("it has changed: it has been replaced by another file"));
        }
        Ok(SnapshotReader { snapshot: Arc::clone(self), file, position: 0 })
    }

    /// How the file that now has the path differs.
    pub fn staleness(self: &Arc<Self>) -> Option<Staleness> {
        assert_may_access_files();
        match self.path.metadata() {
            Ok(now) if self.is_untouched(&now) => None,
            // Opening a pipe that has taken the file's place would block.
            Ok(now) if now.is_file() && self.open().and_then(|reader| reader.verify()).is_ok() => {
                (now.len() > self.length()).then_some(Staleness::Grown)
            }
            _ => Some(Staleness::Changed),
        }
    }

    /// Unlike the time of modification, the time of the last change of status cannot be set back.
    fn is_untouched(&self, now: &Metadata) -> bool {
        let state = |file: &Metadata| (identity(file), file.len(), file.ctime(), file.ctime_nsec());
        state(now) == state(&self.metadata)
    }
}

/// Reads a file up to its snapshot's length.
pub struct SnapshotReader {
    snapshot: Arc<Snapshot>,
    file: File,
    position: u64,
}

impl SnapshotReader {
    pub fn length(&self) -> u64 {
        self.snapshot.length()
    }

    /// Fills `buffer`, or as much of it as there is before the end.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let wanted = self.length().saturating_sub(offset).min(buffer.len() as u64) as usize;
        match self.file.read_exact_at(&mut buffer[..wanted], offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(shortened()),
            outcome => outcome.map(|()| wanted),
        }
    }

    /// For a library that seeks.
    pub fn into_file(self) -> io::Result<File> {
        self.verify().map(|()| self.file)
    }

    /// Fails unless the file is as it was, or has only grown. It may have been renamed, as logs are.
    pub fn verify(&self) -> io::Result<()> {
        let (then, now) = (&self.snapshot, self.file.metadata()?);
        if then.is_untouched(&now) {
            return Ok(());
        }
        if now.len() < then.length() {
            return Err(shortened());
        }
        let was_overwritten = now.len() == then.length() && now.modified()? != then.metadata.modified()?;
        if was_overwritten || fingerprint(&self.file, then.length())? != then.fingerprint {
            return Err(changed());
        }
        Ok(())
    }
}

/// Verifies the file before it reports the end.
impl Read for SnapshotReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position == self.length() {
            self.verify()?;
        }
        self.read_at(buffer, self.position).inspect(|length| self.position += *length as u64)
    }
}

pub fn changed() -> io::Error {
    io::Error::other("it has changed since it was opened")
}

fn shortened() -> io::Error {
    io::Error::other("it has changed: it has become shorter since it was opened")
}

/// Device and inode, which two names for one file share.
pub fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// Hashes samples that are spread evenly over the first `length` bytes.
fn fingerprint(file: &File, length: u64) -> io::Result<u64> {
    let sample = &mut [0; SAMPLE_BYTES][..length.min(SAMPLE_BYTES as u64) as usize];
    let last_start = length - sample.len() as u64;
    let gaps = last_start.div_ceil(1 << 20).min(MOST_SAMPLES - 1);
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    for number in 0..=gaps {
        let read = file.read_at(sample, last_start * number / gaps.max(1))?;
        hasher.write(&sample[..read]);
    }
    Ok(hasher.finish())
}
