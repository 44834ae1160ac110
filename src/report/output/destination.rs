//! Where output goes: stdout, or a file that appears whole or not at all.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::target;
use super::target::Staged;

/// A file of text under one of these extensions would not open.
const NOT_TEXT: [&str; 8] = ["xlsx", "xls", "ods", "parquet", "gz", "bz2", "zst", "zip"];

pub struct Destination {
    writer: BufWriter<Box<dyn Write + Send>>,
    /// The file's path as it was typed, and what stands in for it until the end.
    file: Option<(PathBuf, Option<Staged>)>,
    is_terminal: bool,
}

impl Destination {
    pub fn stdout() -> Self {
        Self { is_terminal: io::stdout().is_terminal(), ..Self::to(io::stdout()) }
    }

    pub fn to(writer: impl Write + Send + 'static) -> Self {
        Self { writer: BufWriter::with_capacity(1 << 16, Box::new(writer)), file: None, is_terminal: false }
    }

    /// An ordinary file at `path` is untouched until [`Self::finish`].
    pub fn file(path: &Path) -> Result<Self> {
        let is_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
        ensure!(!is_folder, "{} is a folder; name a file", path.display());
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        ensure!(
            !NOT_TEXT.contains(&&*extension),
            "joinscope writes text, not .{extension} files; name a .csv file, which Excel opens"
        );
        let (file, staged) = target::open(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { is_terminal: file.is_terminal(), file: Some((path.into(), staged)), ..Self::to(file) })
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
        self.file.and_then(|(_, staged)| staged).map_or(Ok(()), Staged::publish).context(failure)
    }

    /// Drops what has not been written yet.
    pub(crate) fn abandon(&mut self) {
        _ = std::mem::replace(&mut self.writer, BufWriter::new(Box::new(io::sink()))).into_parts();
    }

    fn failure(&self) -> String {
        self.file
            .as_ref()
            .map_or("cannot write the output".into(), |(path, _)| format!("cannot write {}", path.display()))
    }
}

/// Whether whoever reads our output has stopped, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
