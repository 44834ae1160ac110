//! From what the user typed to the files of each side.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::Source;
use super::archive::is_archive_name;
use super::source::identity;
use crate::job::{Pair, Side};

pub type Sources = Pair<Vec<Arc<Source>>>;

/// Each argument is a file, a folder, a glob, a pipe or `-`.
pub fn locate(arguments: &Pair<PathBuf>, encodings: Pair<Option<&str>>) -> Result<Sources> {
    let is_stdin = |side| arguments[side] == Path::new("-");
    ensure!(!Side::BOTH.into_iter().all(is_stdin), "only one side can be read from stdin");
    let sources = Pair::try_from_fn(|side| {
        expand(&arguments[side])?.iter().map(|path| Source::at(path, encodings[side])).collect::<Result<Vec<_>>>()
    })?;
    refuse_repeats(&sources)?;
    Ok(sources)
}

fn expand(argument: &Path) -> Result<Vec<PathBuf>> {
    if argument.is_dir() {
        return files_under(argument);
    }
    let Some(pattern) = as_pattern(argument) else { return Ok(vec![argument.into()]) };
    let mut files = Vec::new();
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    for found in glob::glob_with(pattern, options).with_context(|| format!("{pattern} is not a valid pattern"))? {
        let path = found?;
        if !path.iter().any(|part| is_hidden(part) && !argument.iter().any(|typed| typed == part)) {
            files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
        }
    }
    files.sort();
    files.dedup();
    ensure!(!files.is_empty(), "no file matches {pattern} (names that start with _ or . are skipped)");
    Ok(files)
}

fn as_pattern(argument: &Path) -> Option<&str> {
    argument.to_str().filter(|text| text.contains(['*', '?', '[']) && !argument.exists())
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let walk = walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())) {
        let entry = entry.with_context(|| format!("cannot read the folder {}", folder.display()))?;
        if entry.file_type().is_file() {
            files.push(entry.path().to_owned());
        }
    }
    files.sort();
    Ok(files)
}

/// Hadoop's rule, which keeps `_SUCCESS` and `.crc` files out.
fn is_hidden(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes().first(), Some(b'_' | b'.'))
}

/// The same lines read twice would count twice.
fn refuse_repeats(sources: &Sources) -> Result<()> {
    let mut seen = HashMap::new();
    for side in Side::BOTH {
        let paths: HashSet<&Path> = sources[side].iter().filter_map(|source| source.path()).collect();
        for source in &sources[side] {
            let name = &source.name;
            match source.identity().and_then(|identity| seen.insert(identity, (side, name))) {
                Some((first, twin)) if first == side => bail!("{twin} and {name} are one file; name only one of them"),
                Some(_) => bail!("{name} is on both sides; narrow the patterns, or copy it to join it with itself"),
                None => {}
            }
            let unpacked = source.path().filter(|path| is_archive_name(path)).map(|path| path.with_extension(""));
            if let Some(unpacked) = unpacked.filter(|unpacked| paths.contains(unpacked.as_path())) {
                bail!("{} is beside its own archive {name}, and would count twice; name only one", unpacked.display());
            }
        }
    }
    Ok(())
}

/// Refuses an output that is an input, or that the same command would read as one next time.
pub fn refuse_output_among(output: &Path, arguments: &Pair<PathBuf>, sources: &Sources) -> Result<()> {
    let existing = output.metadata().ok().map(|metadata| identity(&metadata));
    let is_input =
        existing.is_some() && sources.left.iter().chain(&sources.right).any(|source| source.identity() == existing);
    ensure!(!is_input, "{} is one of the inputs; write the result somewhere else", output.display());
    let output_in_full = resolved(output);
    for argument in [&arguments.left, &arguments.right] {
        let covers = |place: &Path| match as_pattern(argument) {
            Some(_) => resolved(argument).to_str().and_then(|pattern| glob::Pattern::new(pattern).ok()).is_some_and(
                |pattern| {
                    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
                    pattern.matches_path_with(place, options)
                },
            ),
            None => argument.is_dir() && resolved(argument) == place,
        };
        ensure!(
            !output_in_full.ancestors().any(covers),
            "{} would be among the inputs in {}; write the result somewhere else",
            output.display(),
            argument.display()
        );
    }
    Ok(())
}

/// `path` from the root, with links followed as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolve = |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.clone())
}
