//! From what the user typed to the files of each side.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::archive::is_archive_name;
use super::bytes::Source;
use super::snapshot::identity;
use super::walk::{files_matching, files_under, is_glob, is_match};
use crate::input::threads::each;
use crate::job::{Pair, ReadOptions, Side};

/// The most symbolic links that are followed in a row, as on Linux.
const MOST_LINKS: usize = 40;

pub type Sources = Pair<Vec<Arc<Source>>>;

/// Each argument is a file, a folder, a glob, a pipe or `-`. One that is named twice is joined with itself.
pub fn locate(arguments: &Pair<PathBuf>, read: &Pair<ReadOptions>) -> Result<Sources> {
    let is_stdin = |side| arguments[side] == Path::new("-");
    ensure!(!Side::BOTH.into_iter().all(is_stdin), "only one side can be read from stdin");
    let sources = Pair::try_from_fn(|side| sources_at(&arguments[side], &read[side]))?;
    if resolved(&arguments.left) == resolved(&arguments.right) {
        ensure!(!sources.left.iter().any(|source| source.is_pipe()), "a pipe cannot be both sides; save it to a file");
        refuse_repeats(&Pair::new(sources.left.clone(), Vec::new()))?;
    } else {
        refuse_repeats(&sources)?;
    }
    Ok(sources)
}

/// Like [`locate`], for a lone input.
pub fn locate_one(argument: &Path, read: &ReadOptions) -> Result<Vec<Arc<Source>>> {
    let sources = Pair::new(sources_at(argument, read)?, Vec::new());
    refuse_repeats(&sources)?;
    Ok(sources.left)
}

fn sources_at(argument: &Path, read: &ReadOptions) -> Result<Vec<Arc<Source>>> {
    let paths = expand(argument)?;
    each(paths.len(), |index| Source::read_as(&paths[index], read))
}

/// The files that a file's, a folder's or a glob's name stands for.
pub fn expand(argument: &Path) -> Result<Vec<PathBuf>> {
    if argument.is_dir() {
        files_under(argument)
    } else if is_glob(argument) {
        files_matching(argument)
    } else {
        Ok(vec![argument.into()])
    }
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
                Some(_) => bail!(
                    "{name} is on both sides; narrow the patterns, or write both alike to join them with themselves"
                ),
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
pub fn refuse_output_among(output: &Path, arguments: &[PathBuf], sources: &[Arc<Source>]) -> Result<()> {
    let existing = output.metadata().ok().map(|metadata| identity(&metadata));
    let is_input = existing.is_some() && sources.iter().any(|source| source.identity() == existing);
    ensure!(!is_input, "{} is one of the inputs; write the result somewhere else", output.display());
    let output_in_full = link_chain(output).ok().and_then(|mut chain| chain.pop()).unwrap_or_else(|| resolved(output));
    for argument in arguments {
        let (in_full, is_glob) = (resolved(argument), is_glob(argument));
        let covers =
            |path: &Path| if is_glob { is_match(&in_full, path) } else { argument.is_dir() && in_full == path };
        ensure!(
            !output_in_full.ancestors().any(covers),
            "{} would be among the inputs in {}; write the result somewhere else",
            output.display(),
            argument.display()
        );
    }
    Ok(())
}

/// `path`, then each link's target in turn, which need not exist. Each step's folder is absolute and free of links.
pub fn link_chain(path: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut chain, mut next) = (Vec::new(), std::path::absolute(path)?);
    while chain.len() < MOST_LINKS {
        let folder = resolved(next.parent().unwrap_or(&next));
        let step = folder.join(next.file_name().unwrap_or_default());
        let link = step.read_link();
        chain.push(step);
        let Ok(link) = link else { return Ok(chain) };
        next = folder.join(link);
    }
    Err(rustix::io::Errno::LOOP.into())
}

/// `path` from the root, with links followed as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolve = |existing: &Path| Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.clone())
}
