//! Where output goes: stdout, or a file that appears whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use crate::input::lock;

/// A file of text under one of these extensions would not open.
const NOT_TEXT: [&str; 8] = ["xlsx", "xls", "ods", "parquet", "gz", "bz2", "zst", "zip"];

/// Files that are being written, for a signal handler to remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub struct Destination {
    writer: BufWriter<Box<dyn Write + Send>>,
    /// The file's final path and the one that it is written at.
    file: Option<(PathBuf, Option<TempPath>)>,
    is_terminal: bool,
}

impl Destination {
    pub fn stdout() -> Self {
        Self { is_terminal: io::stdout().is_terminal(), ..Self::to(io::stdout()) }
    }

    pub fn to(writer: impl Write + Send + 'static) -> Self {
        Self { writer: BufWriter::with_capacity(1 << 16, Box::new(writer)), file: None, is_terminal: false }
    }

    /// `path` is untouched until [`Self::finish`].
    pub fn file(path: &Path) -> Result<Self> {
        let failure = || format!("cannot write {}", path.display());
        let existing = path.metadata().ok();
        ensure!(!path.is_dir(), "{} is a folder; name a file", path.display());
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        ensure!(
            !NOT_TEXT.contains(&&*extension),
            "joinscope writes text, not .{extension} files; name a .csv file, which Excel opens"
        );
        // A device or a named pipe cannot be replaced, only written to.
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let file = File::options().write(true).open(path).with_context(failure)?;
            return Ok(Self { is_terminal: file.is_terminal(), file: Some((path.into(), None)), ..Self::to(file) });
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path)).with_context(failure)?;
        let folder = target
            .parent()
            .filter(|folder| folder.is_dir())
            .context("its folder does not exist")
            .with_context(failure)?;
        let permissions = existing.map_or(Permissions::from_mode(0o666), |metadata| metadata.permissions());
        let mut unfinished = lock(&UNFINISHED);
        let created = tempfile::Builder::new().prefix(".joinscope-").permissions(permissions).tempfile_in(folder);
        let (file, temporary) =
            created.map_err(|error| io::Error::from(error.kind())).with_context(failure)?.into_parts();
        unfinished.push(temporary.to_path_buf());
        Ok(Self { file: Some((target, Some(temporary))), ..Self::to(file) })
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    pub fn is_file(&self) -> bool {
        matches!(self.file, Some((_, Some(_))))
    }

    pub fn writer(&mut self) -> &mut dyn Write {
        &mut self.writer
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).with_context(|| self.failure())
    }

    pub fn finish(mut self) -> Result<()> {
        self.writer.flush().with_context(|| self.failure())?;
        let failure = self.failure();
        if let Some((path, Some(temporary))) = self.file.take() {
            lock(&UNFINISHED).retain(|unfinished| **unfinished != *temporary);
            temporary.persist(path).map_err(|error| error.error).context(failure)?;
        }
        Ok(())
    }

    fn failure(&self) -> String {
        self.file
            .as_ref()
            .map_or("cannot write the output".into(), |(path, _)| format!("cannot write {}", path.display()))
    }
}

pub fn remove_unfinished_files() {
    for path in lock(&UNFINISHED).drain(..) {
        _ = std::fs::remove_file(path);
    }
}

/// Whether whoever reads our output has stopped, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
