//! A job's input files: guessing how those on the cluster are written, and staging those that are here.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::*;

use super::client::{Client, ListedFile, as_url, literal, refuse_colon, without_host};
use super::packing::Head;
use crate::engine::{BoundJob, Request};
use crate::input::{Codec, InputFile, Source, Sources};
use crate::job::{Pair, Side};
use crate::streaming::{ShippedFile, renamed};
use crate::text::base_name;

/// Reading past the rest of a file this small is quicker than starting Java again for the next.
const SMALL_FILE_BYTES: u64 = 16 << 20;
const FILES_PER_COMMAND: usize = 500;
/// Local files are staged in a folder of this name.
pub const STAGED: &str = "joinscope-inputs";

/// The files of both sides. For a file on the cluster, the source is a local copy of its first lines.
pub struct Inputs {
    pub sources: Sources,
    /// The size of each file on the cluster, by its URL.
    remote: HashMap<String, u64>,
    /// The sides that were given as URLs.
    urls: Vec<String>,
}

/// The files as the job is given them.
pub struct StagedInputs {
    pub files: Pair<Vec<ShippedFile>>,
    /// The URL of each file on the cluster that the job is to read.
    pub remote_inputs: Vec<String>,
    pub has_local_files: bool,
}

impl Inputs {
    /// `scratch` is a folder for the first lines of the files on the cluster.
    pub fn find(client: &Client, request: &Request, scratch: &Path) -> Result<Self> {
        let (mut request, mut listed, mut urls) = (request.clone(), Pair::<Vec<ListedFile>>::default(), Vec::new());
        for (side, path) in Side::BOTH.into_iter().zip(request.origin.paths_mut()) {
            let Some(url) = as_url(path) else { continue };
            listed[side] = files_under(client, url)?;
            urls.push(url.to_owned());
            *path = scratch.join(side.word());
            fetch_heads(client, &listed[side], path)?;
        }
        let entries = || listed.left.iter().chain(&listed.right);
        refuse_repeats(entries())?;
        let mut found = request.sources()?;
        let sources = Pair::from_fn(|side| {
            let mut entries = listed[side].iter();
            let named = |source| match entries.next() {
                Some(entry) => renamed(source, &entry.path),
                None => source,
            };
            found[side].drain(..).map(named).collect_vec()
        });
        // A pipe is read twice: to guess how it is written, and to stage it.
        sources.left.iter().chain(&sources.right).filter(|source| source.is_pipe()).for_each(|pipe| pipe.keep());
        Ok(Self { sources, remote: entries().map(|entry| (entry.path.clone(), entry.size)).collect(), urls })
    }

    /// The input that has `entry`'s name and size, and so may be the same file by another path.
    pub(super) fn twin_of(&self, entry: &ListedFile) -> Option<&str> {
        let is_twin = |source: &Source| match self.remote.get(&*source.name) {
            Some(size) => (base_name(&source.name), *size) == (base_name(&entry.path), entry.size),
            None => source.path().and_then(|path| path.canonicalize().ok()).is_some_and(|path| {
                path.ends_with(base_name(&entry.path)) && path.metadata().is_ok_and(|file| file.len() == entry.size)
            }),
        };
        self.sources.left.iter().chain(&self.sources.right).find(|source| is_twin(source)).map(|source| &*source.name)
    }

    /// The folder on the cluster that is an input and would hold `output`.
    pub(super) fn folder_around(&self, output: &str) -> Option<&str> {
        self.urls.iter().map(String::as_str).find(|url| Path::new(without_host(output)).starts_with(without_host(url)))
    }

    /// Links the local files into `scratch`, under names that mean nothing special to Hadoop.
    pub(super) fn stage(&self, bound: &BoundJob, scratch: &Path) -> Result<StagedInputs> {
        std::fs::create_dir(scratch.join(STAGED))?;
        let ship = |side: Side, (index, file): (usize, &Arc<InputFile>)| {
            let InputFile { source, dialect } = &**file;
            let name = source.name.to_string();
            let open = |path| File::open(path).and_then(Head::read).map_err(|error| source.failure(error));
            let head = source.path().filter(|_| source.table_file().is_none()).map(open).transpose()?;
            let mut encoding = head.as_ref().map(|head| head.encoding(&name, source.encoding())).transpose()?.flatten();
            let (path, size) = if let Some(size) = self.remote.get(&name) {
                (without_host(&name).to_owned(), *size)
            } else {
                // Hadoop reads zstd only with a native library, which it may lack. An empty file is copied, so
                // that it stays empty.
                let can_link = |head: &Head| {
                    matches!(head.packing, None | Some(Codec::Gzip | Codec::Bzip2)) && source.size() != Some(0)
                };
                let linkable = source.path().zip(head).filter(|(_, head)| can_link(head));
                let extension = linkable.as_ref().map_or("", |(_, head)| head.packing.map_or("", Codec::extension));
                let staged = format!("{STAGED}/{}-{index}{extension}", side.word());
                match linkable {
                    Some((path, _)) => std::os::unix::fs::symlink(path.canonicalize()?, scratch.join(&staged))?,
                    None => encoding = copy_text(source, &scratch.join(&staged)).map(|()| None)?,
                }
                (format!("/{staged}"), scratch.join(&staged).metadata()?.len())
            };
            let mut dialect = dialect.clone();
            // Hadoop ends every line with LF, inside quotes too.
            dialect.header = dialect.header.map(|header| header.replace("\r\n", "\n").replace("\r", "\n").into());
            Ok(ShippedFile { path, name, size, encoding, dialect })
        };
        let files: Pair<Vec<ShippedFile>> = Pair::try_from_fn(|side| {
            bound.inputs[side].files.iter().enumerate().map(|file| ship(side, file)).collect::<Result<_>>()
        })?;
        let count = files.left.len() + files.right.len();
        ensure!(count > 0, "neither side has a file, so there is nothing for Hadoop to do");
        // An empty file shows nothing of how it is written, so what it gains later must not reach the mappers.
        let remote = bound.sources().filter(|source| self.remote.contains_key(&*source.name));
        let (filled, empty): (Vec<_>, Vec<_>) = remote.partition(|source| source.size() != Some(0));
        let has_local_files = count > self.remote.len();
        let inputs = if filled.is_empty() && !has_local_files { empty } else { filled };
        let remote_inputs = inputs.iter().map(|source| source.name.to_string()).sorted().collect();
        Ok(StagedInputs { files, remote_inputs, has_local_files })
    }
}

fn files_under(client: &Client, url: &str) -> Result<Vec<ListedFile>> {
    refuse_colon(url)?;
    let entries = client.list(&["-R"], url)?.with_context(|| format!("{url} does not exist, or matches no file"))?;
    let is_hidden = |part: &str| part.starts_with(['_', '.']);
    let is_found = |part: &str| !is_hidden(part) || url.split('/').any(|typed| typed == part);
    let files = entries.into_iter().filter(|entry| !entry.is_folder && entry.path.split('/').all(is_found));
    let files = files.sorted_by(|a, b| Path::new(&a.path).cmp(Path::new(&b.path))).dedup().collect_vec();
    if let Some(hidden) = files.iter().find(|file| is_hidden(base_name(&file.path))) {
        bail!("Hadoop skips {}, since its name starts with _ or . ; rename it", hidden.path);
    }
    files.iter().try_for_each(|file| refuse_colon(&file.path))?;
    Ok(files)
}

/// Fails if two files have the same path, ignoring host and compression suffix, since lines would count twice.
fn refuse_repeats<'e>(entries: impl Iterator<Item = &'e ListedFile>) -> Result<()> {
    let mut seen = HashMap::new();
    for ListedFile { path, .. } in entries {
        let unpacked = without_host(path).strip_suffix(Codec::by_name(path).map_or("", Codec::extension));
        if let Some(twin) = seen.insert(unpacked, path) {
            bail!("{twin} and {path} have one path, and would be read as one file twice; name only one, or copy it");
        }
    }
    Ok(())
}

/// Writes the first lines of each file to `folder`, under names that sort as `files` do.
///
/// One `-cat` prints many files, with a boundary of ours between them. The listed sizes cannot tell them apart: a log
/// may have grown since, and HDFS lists a file that is open for writing as shorter than it is.
fn fetch_heads(client: &Client, files: &[ListedFile], folder: &Path) -> Result<()> {
    std::fs::create_dir(folder)?;
    let (boundary, boundary_file) = (format!("{:032x}\n", fastrand::u128(..)), folder.with_extension("boundary"));
    std::fs::write(&boundary_file, &boundary)?;
    let boundary_url = format!("file:{}", boundary_file.display());
    let copies: Vec<(&ListedFile, PathBuf)> =
        files.iter().zip((0..).map(|number| folder.join(format!("{number:09}")))).collect();
    let runs = copies.split_inclusive(|(file, _)| file.size > SMALL_FILE_BYTES);
    runs.flat_map(|run| run.chunks(FILES_PER_COMMAND)).collect_vec().into_par_iter().try_for_each(|run| {
        let paths = Itertools::intersperse(run.iter().map(|(file, _)| literal(&file.path)), boundary_url.clone());
        client.read(&["-cat".to_owned()].into_iter().chain(paths).collect_vec(), true, |out| {
            let (mut out, ((last, last_copy), others)) =
                (BufReader::new(out), run.split_last().expect("a run has a file"));
            for (file, copy) in others {
                let mut stored = Vec::new();
                while !stored.ends_with(boundary.as_bytes()) {
                    ensure!(out.read_until(b'\n', &mut stored)? > 0, "`hadoop fs -cat` stopped in {}", file.path);
                }
                save_head(&file.path, &stored[..stored.len() - boundary.len()], copy)?;
            }
            save_head(&last.path, out, last_copy)
        })
    })
}

fn save_head(path: &str, stored: impl Read + Send, copy: &Path) -> Result<()> {
    let head = Head::read(stored).with_context(|| format!("cannot read {path}"))?;
    let ending = head.packing.map_or("", Codec::extension);
    ensure!(
        head.packing == Codec::by_name(path),
        "Hadoop unpacks a file by its name, which {path} does not match; rename it to end in {}",
        if ending.is_empty() { ".txt" } else { ending }
    );
    Ok(std::fs::write(copy, head.text)?)
}

/// Writes `source` to `path` as plain UTF-8.
fn copy_text(source: &Source, path: &Path) -> Result<()> {
    let (bytes, mut copy) = (source.open()?, File::create(path)?);
    let (mut block, mut offset) = (vec![0; 1 << 20], 0);
    loop {
        let length = bytes.read_at(&mut block, offset).map_err(|error| source.failure(error))?;
        if length == 0 {
            return Ok(());
        }
        copy.write_all(&block[..length]).with_context(|| format!("cannot copy {}; check TMPDIR", source.name))?;
        offset += length as u64;
        bytes.release(offset);
    }
}
