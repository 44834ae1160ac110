//! One file's bytes, as UTF-8 that can be read at any offset, however they are stored.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, anyhow};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::archive::{ByteReader, decompressed, is_archive_name};
use super::codec::Codec;
use super::snapshot::{Snapshot, SnapshotReader, Staleness, changed};
use super::stream::Stream;
use super::tables::TableFile;
use crate::input::threads::{assert_may_access_files, lock};
use crate::job::ReadOptions;
use crate::resources::SpillFile;

/// Text is usually about this many times as large as its archive.
const COMPRESSION_RATIO: u64 = 5;

pub struct Source {
    /// The name as the user gave it.
    pub name: Arc<str>,
    storage: Storage,
    encoding: Option<&'static Encoding>,
    /// Which sheet is read, if it is a workbook.
    sheet: Option<String>,
    /// Where it is copied to, if it must be read more than once.
    spool: OnceLock<Arc<SpillFile>>,
    /// A pipe's length, if it has been measured.
    measured: OnceLock<u64>,
    /// Holds a pipe or a spooled stream open, since opening it again would lose bytes or time.
    opened: Mutex<Option<Arc<Bytes>>>,
}

#[derive(Clone)]
enum Storage {
    /// A file is read up to the length that it had when it was found.
    File(Arc<Snapshot>),
    Pipe(PathBuf),
    Stdin,
    Memory(Arc<[u8]>),
}

/// An open [`Source`].
pub enum Bytes {
    File(SnapshotReader),
    Memory(Arc<[u8]>),
    Stream(Stream),
}

impl Source {
    fn new(name: &str, storage: Storage, encoding: Option<&'static Encoding>) -> Arc<Self> {
        let (spool, measured, opened) = Default::default();
        Arc::new(Self { name: name.into(), storage, encoding, sheet: None, spool, measured, opened })
    }

    /// A file, a named pipe, or stdin for `-`.
    pub fn at(path: &Path, encoding: Option<&str>) -> Result<Arc<Self>> {
        let encoding = encoding.map(encoding_named).transpose()?;
        if path == Path::new("-") {
            return Ok(Self::new("stdin", Storage::Stdin, encoding));
        }
        let name = path.to_string_lossy();
        let failure = || format!("cannot read {name}");
        let storage = match path.metadata().with_context(failure)?.is_file() {
            true => Storage::File(Snapshot::take(path).with_context(failure)?),
            false => Storage::Pipe(path.into()),
        };
        Ok(Self::new(&name, storage, encoding))
    }

    /// Like [`Self::at`], with the encoding and sheet that the user has named.
    pub fn read_as(path: &Path, options: &ReadOptions) -> Result<Arc<Self>> {
        let mut source = Self::at(path, options.encoding.as_deref())?;
        Arc::get_mut(&mut source).expect("it is not shared yet").sheet.clone_from(&options.sheet);
        Ok(source)
    }

    /// What it is, if its text is made from the rows of a table.
    pub fn table_file(&self) -> Option<TableFile> {
        self.snapshot().and_then(|snapshot| TableFile::of(snapshot.start()))
    }

    pub fn in_memory(name: &str, bytes: impl Into<Arc<[u8]>>) -> Arc<Self> {
        Self::new(name, Storage::Memory(bytes.into()), None)
    }

    /// The path of an ordinary file.
    pub fn path(&self) -> Option<&Path> {
        self.snapshot().map(|snapshot| &*snapshot.path)
    }

    fn snapshot(&self) -> Option<&Arc<Snapshot>> {
        if let Storage::File(snapshot) = &self.storage { Some(snapshot) } else { None }
    }

    pub fn encoding(&self) -> Option<&'static Encoding> {
        self.encoding
    }

    /// The encoding that an ordinary file's byte-order mark names.
    pub fn marked_encoding(&self) -> Option<&'static Encoding> {
        let mut start = Vec::new();
        decompressed(Box::new(self.snapshot()?.open().ok()?)).ok()?.take(3).read_to_end(&mut start).ok()?;
        Encoding::for_bom(&start).map(|(encoding, _)| encoding)
    }

    /// Device and inode, which two names for one file share.
    pub fn identity(&self) -> Option<(u64, u64)> {
        self.snapshot().map(|snapshot| snapshot.identity())
    }

    pub fn is_pipe(&self) -> bool {
        matches!(self.storage, Storage::Pipe(_) | Storage::Stdin)
    }

    /// Roughly how much text there is; unknown for a pipe that has not been measured.
    pub fn size(&self) -> Option<u64> {
        match &self.storage {
            Storage::File(snapshot) if is_archive_name(&snapshot.path) || self.table_file().is_some() => {
                Some(snapshot.length() * COMPRESSION_RATIO)
            }
            Storage::File(snapshot) => Some(snapshot.length()),
            Storage::Memory(bytes) => Some(bytes.len() as u64),
            Storage::Pipe(_) | Storage::Stdin => self.measured.get().copied(),
        }
    }

    pub fn staleness(&self) -> Option<Staleness> {
        self.snapshot()?.staleness()
    }

    /// Fails unless the path still leads to what was read, perhaps with more after it.
    pub fn verify(&self) -> Result<()> {
        if self.staleness() == Some(Staleness::Changed) { Err(self.failure(changed())) } else { Ok(()) }
    }

    /// Lets the source be read more than once and in any order, by spooling it if need be.
    pub fn keep(&self) {
        self.keep_in(&Arc::default());
    }

    /// Like [`Self::keep`], with a file that other sources share, since a process may hold only so many open.
    pub fn keep_in(&self, spool: &Arc<SpillFile>) {
        self.spool.get_or_init(|| Arc::clone(spool));
    }

    /// Reads a pipe ahead, to learn its size if that is under `most`.
    pub fn measure(&self, most: u64) -> Result<()> {
        if let (true, Bytes::Stream(stream)) = (self.is_pipe(), &*self.open()?) {
            stream.keep(most, &Arc::default());
            if stream.read_at(&mut [0], most).map_err(|error| self.failure(error))? == 0 {
                self.measured.get_or_init(|| stream.arrived());
            }
        }
        Ok(())
    }

    /// The whole lines that a pipe has given so far, up to `most` bytes. It never waits.
    pub fn lines_so_far(&self, most: u64) -> Option<Arc<Self>> {
        let bytes = self.opened.try_lock().ok()?.clone()?;
        let Bytes::Stream(stream) = &*bytes else { return None };
        let mut text = vec![0; stream.arrived().min(most) as usize];
        stream.read_at(&mut text, 0).ok()?;
        Some(Self::in_memory(&self.name, &text[..=memchr::memrchr2(b'\n', b'\r', &text)?]))
    }

    pub fn open(&self) -> Result<Arc<Bytes>> {
        if !matches!(self.storage, Storage::Memory(_)) {
            assert_may_access_files();
        }
        let mut opened = lock(&self.opened);
        let bytes = match &*opened {
            Some(bytes) => Arc::clone(bytes),
            None => Arc::new(self.open_afresh().map_err(|error| self.failure(error))?),
        };
        if let Bytes::Stream(stream) = &*bytes {
            self.spool.get().inspect(|spool| stream.keep(u64::MAX, spool));
            *opened = (self.spool.get().is_some() || self.is_pipe()).then(|| Arc::clone(&bytes));
        }
        Ok(bytes)
    }

    pub fn failure(&self, error: io::Error) -> anyhow::Error {
        // An archive that is rewritten while it is read looks damaged, so a change is reported instead of `error`.
        let reader = self.path().filter(|path| path.is_file()).and_then(|_| self.snapshot()?.open().ok());
        let error = reader.and_then(|reader| reader.verify().err()).unwrap_or(error);
        anyhow!("cannot read {}: {error}", self.name)
    }

    fn open_afresh(&self) -> io::Result<Bytes> {
        let stored: ByteReader = match &self.storage {
            Storage::Stdin => Box::new(io::stdin()),
            Storage::Pipe(path) => Box::new(File::open(path)?),
            Storage::Memory(bytes) if self.is_plain(bytes) => return Ok(Bytes::Memory(Arc::clone(bytes))),
            Storage::Memory(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
            Storage::File(snapshot) => {
                let file = snapshot.open()?;
                if let Some(table) = self.table_file() {
                    let text = table.text(file.into_file()?, self.sheet.clone());
                    return Ok(Bytes::Stream(Stream::new(Box::new(text), false)));
                } else if self.is_plain(snapshot.start()) {
                    return Ok(Bytes::File(file));
                }
                Box::new(file)
            }
        };
        // UTF-8 passes as it is, so that the reader can tell its bad bytes apart.
        let (other, mut decoder) =
            (self.encoding.filter(|encoding| *encoding != encoding_rs::UTF_8), DecodeReaderBytesBuilder::new());
        let text =
            decoder.encoding(other).utf8_passthru(other.is_none()).bom_override(true).build(decompressed(stored)?);
        Ok(Bytes::Stream(Stream::new(Box::new(text), self.is_pipe())))
    }

    fn is_plain(&self, start: &[u8]) -> bool {
        let encoding = Encoding::for_bom(start).map(|(encoding, _)| encoding).or(self.encoding);
        Codec::of(start).is_none() && encoding.is_none_or(|encoding| encoding == encoding_rs::UTF_8)
    }
}

impl Bytes {
    /// Fills `buffer`, or as much of it as there is before the end.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self {
            Self::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default().read(buffer),
            Self::Stream(stream) => stream.read_at(buffer, offset),
            Self::File(file) => file.read_at(buffer, offset),
        }
    }

    /// `None` for a stream.
    pub fn length(&self) -> Option<u64> {
        match self {
            Self::File(file) => Some(file.length()),
            Self::Memory(bytes) => Some(bytes.len() as u64),
            Self::Stream(_) => None,
        }
    }

    pub fn reaches(&self, offset: u64) -> io::Result<bool> {
        match self {
            Self::File(file) => Ok(offset < file.length()),
            _ => Ok(self.read_at(&mut [0], offset)? > 0),
        }
    }

    /// Fails if a file has been rewritten since it was found. A stream checks its own file before it ends.
    pub fn verify(&self) -> io::Result<()> {
        if let Self::File(file) = self { file.verify() } else { Ok(()) }
    }

    /// Promises that nothing before `offset` will be read again.
    pub fn release(&self, offset: u64) {
        if let Self::Stream(stream) = self {
            stream.release(offset);
        }
    }
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).with_context(|| {
        format!("unknown encoding {label}; try gbk, big5, shift_jis, euc-kr, windows-1252 or utf-16le")
    })
}
