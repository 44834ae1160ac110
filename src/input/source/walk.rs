//! Finding the files under a folder, and those that a glob matches.
//!
//! The glob crate only matches names here. Its own walk panics on a name that is not UTF-8, follows links in circles,
//! and passes over folders that it cannot enter.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use glob::{MatchOptions, Pattern};
use itertools::Itertools;
use rustix::io::Errno;
use walkdir::{DirEntry, WalkDir};

/// Whether `argument` is a glob, and not a file with an odd name.
pub fn is_glob(argument: &Path) -> bool {
    has_wildcard(argument.as_os_str()) && !argument.exists()
}

/// The ordinary files in `folder` and below it, in order of name.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = walk(folder, |_| false)?.into_iter().filter(|entry| entry.file_type().is_file());
    Ok(files.map(DirEntry::into_path).sorted().collect())
}

/// The paths that `glob` matches, which need not exist where its last parts have no wildcard.
fn paths_matching(glob: &Path) -> Result<Vec<PathBuf>> {
    let mut matches = vec![PathBuf::new()];
    // A folder that matches is read to any depth, so `**` at the end adds nothing.
    let start = glob.parent().filter(|_| glob.ends_with("**")).unwrap_or(glob);
    for part in start.iter().filter(|part| *part != ".") {
        let pattern = Pattern::new(&as_text(part));
        let mut longer = Vec::new();
        for path in &matches {
            match &pattern {
                _ if !has_wildcard(part) => longer.push(path.join(part)),
                _ if part == "**" => longer.extend(folders_from(path)?),
                Ok(pattern) => longer.extend(children_matching(path, pattern)?),
                Err(error) => bail!("{} is not a valid pattern: {}", glob.display(), error.msg),
            }
        }
        matches = longer;
    }
    Ok(matches)
}

/// The folders that `glob` matches, in order of name.
pub fn folders_matching(glob: &Path) -> Result<Vec<PathBuf>> {
    Ok(paths_matching(glob)?
        .into_iter()
        .map(|path| or_here(&path).to_owned())
        .filter(|path| path.is_dir())
        .sorted()
        .collect())
}

/// The ordinary files that `glob` matches, or that lie under a folder that it matches, in order of name.
pub fn files_matching(glob: &Path) -> Result<Vec<PathBuf>> {
    let wants_folders = glob.as_os_str().as_encoded_bytes().ends_with(b"/");
    let mut files = Vec::new();
    for path in paths_matching(glob)? {
        match or_here(&path).metadata() {
            Ok(metadata) if metadata.is_dir() => files.extend(files_under(or_here(&path))?.into_iter().map(bare)),
            Ok(metadata) => files.extend((metadata.is_file() && !wants_folders).then_some(path)),
            // A link that matches and leads nowhere is a file that has gone missing.
            Err(error) if is_absent(&error) && !path.is_symlink() => {}
            Err(error) => return Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }
    let glob = glob.display();
    ensure!(!files.is_empty(), "no file matches {glob} (pipes, and names that start with _ or ., are skipped)");
    Ok(files.into_iter().sorted().dedup().collect())
}

/// Whether `glob` matches `path`, which need not exist.
pub fn is_match(glob: &Path, path: &Path) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    Pattern::new(&as_text(glob.as_os_str())).is_ok_and(|glob| glob.matches_with(&as_text(path.as_os_str()), options))
}

/// `folder` and all that is below it, but for the entries whose errors are `harmless`.
fn walk(folder: &Path, harmless: fn(&io::Error) -> bool) -> Result<Vec<DirEntry>> {
    let is_skipped = |depth, path: &Path| depth > 0 && path.file_name().is_some_and(is_hidden);
    let mut entries = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).into_iter().filter_entry(|it| !is_skipped(it.depth(), it.path()))
    {
        match entry {
            Ok(entry) => entries.push(entry),
            // A link to one of its own ancestors is dropped. Its entry comes just before its error.
            Err(error) if error.loop_ancestor().is_some() => {
                _ = entries.pop_if(|link| Some(link.path()) == error.path())
            }
            Err(error) if error.path().is_some_and(|path| is_skipped(error.depth(), path)) => {}
            Err(error) if error.io_error().is_some_and(harmless) => {}
            Err(error) => return Err(error).with_context(|| unreadable(folder)),
        }
    }
    Ok(entries)
}

/// What `**` matches.
fn folders_from(folder: &Path) -> Result<Vec<PathBuf>> {
    let folders = walk(or_here(folder), is_absent)?.into_iter().filter(|entry| entry.file_type().is_dir());
    Ok(folders.map(|entry| bare(entry.into_path())).collect())
}

fn children_matching(folder: &Path, pattern: &Pattern) -> Result<Vec<PathBuf>> {
    let names = match or_here(folder).read_dir() {
        Err(error) if is_absent(&error) => Ok(Vec::new()),
        entries => entries.and_then(|entries| entries.map_ok(|entry| entry.file_name()).collect()),
    };
    let names = names.with_context(|| unreadable(or_here(folder)))?.into_iter();
    Ok(names.filter(|name| !is_hidden(name) && pattern.matches(&as_text(name))).map(|name| folder.join(name)).collect())
}

/// Whether an error means that the path does not exist, as opposed to being unreadable.
fn is_absent(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP))
}

/// Hadoop's rule, which keeps `_SUCCESS` and `.crc` files out.
fn is_hidden(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes().first(), Some(b'_' | b'.'))
}

fn has_wildcard(text: &OsStr) -> bool {
    text.as_encoded_bytes().iter().any(|byte| b"*?[".contains(byte))
}

/// A name for matching. Each byte that is not UTF-8 becomes a private-use character of its own.
fn as_text(name: &OsStr) -> String {
    let stand_in = |byte: &u8| char::from_u32(0xF_0000 + u32::from(*byte));
    let chunks = name.as_encoded_bytes().utf8_chunks();
    chunks.flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(stand_in))).collect()
}

/// A relative glob starts from the empty path, so that its matches have no `./` in front.
fn or_here(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

fn bare(path: PathBuf) -> PathBuf {
    path.strip_prefix(".").map_or_else(|_| path.clone(), Path::to_owned)
}

fn unreadable(folder: &Path) -> String {
    format!("cannot read the folder {}", folder.display())
}
