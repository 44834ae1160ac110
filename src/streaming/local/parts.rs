//! The output folder, which appears whole or not at all, and the part files in it.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bzip2::write::BzEncoder;
use flate2::write::{GzEncoder, ZlibEncoder};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use tempfile::TempDir;

use crate::input::Codec;
use crate::streaming::rules::part_file;

const BUFFER_BYTES: usize = 128 << 10;

/// The parts are written to a folder near the output, which is renamed at the end.
pub struct OutputFolder {
    path: PathBuf,
    staged: TempDir,
}

pub struct Part(BufWriter<Encoder>);

enum Encoder {
    Plain(File),
    Gzip(Box<GzEncoder<File>>),
    Deflate(Box<ZlibEncoder<File>>),
    Bzip2(BzEncoder<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl OutputFolder {
    pub fn new(path: &Path) -> Result<Self> {
        ensure!(
            path.symlink_metadata().is_err(),
            "the output folder {} already exists; as on Hadoop, remove it first",
            path.display()
        );
        let stage = || {
            let whole = std::path::absolute(path)?;
            let parent = whole.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&whole);
            tempfile::Builder::new().prefix(".joinscope-").permissions(Permissions::from_mode(0o777)).tempdir_in(parent)
        };
        Ok(Self { path: path.into(), staged: stage().with_context(|| format!("cannot make {}", path.display()))? })
    }

    /// What must be removed if the job is interrupted.
    pub fn staged(&self) -> &Path {
        self.staged.path()
    }

    pub(super) fn part(&self, number: usize, codec: Option<Codec>) -> io::Result<Part> {
        let file = File::create(self.staged().join(part_file(number as u32) + codec.map_or("", Codec::extension)))?;
        let encoder = match codec {
            None => Encoder::Plain(file),
            Some(Codec::Gzip) => Encoder::Gzip(GzEncoder::new(file, flate2::Compression::default()).into()),
            Some(Codec::Bzip2) => Encoder::Bzip2(BzEncoder::new(file, bzip2::Compression::best())),
            Some(Codec::Zstd) => Encoder::Zstd(zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?),
            Some(Codec::Deflate) => Encoder::Deflate(ZlibEncoder::new(file, flate2::Compression::default()).into()),
            Some(Codec::Snappy) => return Err(io::Error::other("Snappy files are read, but not written")),
        };
        Ok(Part(BufWriter::with_capacity(BUFFER_BYTES, encoder)))
    }

    pub fn publish(mut self) -> Result<()> {
        File::create(self.staged().join("_SUCCESS"))?;
        self.path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        // A plain rename would replace an empty folder that has appeared meanwhile.
        let renamed = renameat_with(CWD, self.staged(), CWD, &self.path, RenameFlags::NOREPLACE).or_else(|error| {
            let is_unsupported = error == rustix::io::Errno::INVAL && !self.path.exists();
            if is_unsupported { rustix::fs::rename(self.staged(), &self.path) } else { Err(error) }
        });
        renamed.with_context(|| format!("cannot make {}", self.path.display()))?;
        self.staged.disable_cleanup(true);
        Ok(())
    }
}

impl Part {
    pub fn write(&mut self, pieces: [&[u8]; 4]) -> io::Result<()> {
        pieces.iter().try_for_each(|piece| self.0.write_all(piece))
    }

    pub fn finish(self) -> io::Result<()> {
        match self.0.into_inner()? {
            Encoder::Plain(file) => Ok(file),
            Encoder::Gzip(encoder) => encoder.finish(),
            Encoder::Deflate(encoder) => encoder.finish(),
            Encoder::Bzip2(encoder) => encoder.finish(),
            Encoder::Zstd(encoder) => encoder.finish(),
        }
        .map(drop)
    }
}

impl Write for Encoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            Self::Deflate(encoder) => encoder.write(bytes),
            Self::Bzip2(encoder) => encoder.write(bytes),
            Self::Zstd(encoder) => encoder.write(bytes),
        }
    }

    /// [`Part::finish`] writes whatever an encoder holds back.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
