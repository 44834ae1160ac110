//! The queries that were run, kept between runs.

use std::fs::DirBuilder;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

const FORMAT_VERSION: u32 = 1;
const MAX_ENTRIES: usize = 500;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    queries: Vec<String>,
}

/// The default one is kept in memory only.
#[derive(Clone, Debug, Default)]
pub struct History {
    path: Option<PathBuf>,
    entries: Vec<String>,
}

impl History {
    /// The history in the user's state folder.
    pub fn load() -> Self {
        let folder = etcetera::choose_base_strategy().ok().and_then(|strategy| strategy.state_dir());
        folder.map(|folder| Self::at(folder.join("joinscope/history.json"))).unwrap_or_default()
    }

    /// Empty if the file cannot be read; [`Self::add`] then says why.
    pub fn at(path: PathBuf) -> Self {
        Self { entries: read(&path).unwrap_or_default(), path: Some(path) }
    }

    /// Oldest first, and each query once.
    pub fn entries(&self) -> &[String] {
        &self.entries
    }

    /// Adds a query to the entries, and leaves the file alone.
    pub fn remember(&mut self, sql: &str) {
        push(&mut self.entries, sql.trim());
    }

    /// After an error the query is among the entries all the same, and the file is as it was.
    pub fn add(&mut self, sql: &str) -> Result<()> {
        let sql = sql.trim();
        if sql.is_empty() {
            return Ok(());
        }
        self.remember(sql);
        let Some(path) = &self.path else { return Ok(()) };
        // Read again, since another explorer may have added to it.
        let saved = read(path).and_then(|mut queries| {
            push(&mut queries, sql);
            write(path, queries)
        });
        saved.with_context(|| format!("cannot keep the history in {}", path.display()))
    }
}

fn push(entries: &mut Vec<String>, sql: &str) {
    entries.retain(|entry| entry != sql);
    entries.push(sql.into());
    entries.drain(..entries.len().saturating_sub(MAX_ENTRIES));
}

fn read(path: &Path) -> Result<Vec<String>> {
    let stored: Stored = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        bytes => serde_json::from_slice(&bytes?)?,
    };
    ensure!(stored.version <= FORMAT_VERSION, "a newer joinscope wrote it");
    Ok(stored.queries)
}

/// Queries hold values from the data, so only the user may read them, as with any temporary file.
fn write(path: &Path, queries: Vec<String>) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec_pretty(&Stored { version: FORMAT_VERSION, queries })?)?;
    file.persist(path)?;
    Ok(())
}
