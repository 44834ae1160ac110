//! A folder for what scripts need while they run.

use anyhow::Result;
use tempfile::TempDir;

use crate::cli::signals;
use crate::streaming::{self, stop_all};

/// A signal that ends the program first stops every script, and removes the folder.
pub fn scratch_folder() -> Result<TempDir> {
    let scratch = streaming::scratch_folder()?;
    let path = scratch.path().to_owned();
    signals::before_dying(move || {
        stop_all();
        _ = std::fs::remove_dir_all(path);
    })?;
    Ok(scratch)
}
