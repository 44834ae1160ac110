//! What an output's path leads to, and opening it without harm to what is there.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::RawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use filedescriptor::FileDescriptor;
use rustix::fs::{Access, access};
use tempfile::TempPath;

use crate::input::{link_chain, lock};

/// Files that are being written, for a signal handler to remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A temporary file that is to become the output.
pub struct Staged {
    temporary: TempPath,
    target: PathBuf,
    /// It cannot have the old file's owner and mode, so its bytes go into the old file.
    is_copied: bool,
}

/// The file to write to. It is a staged one unless `path` is a descriptor, a device or a pipe, which cannot be replaced.
pub fn open(path: &Path) -> Result<(File, Option<Staged>)> {
    let mut chain = link_chain(path)?;
    if let Some(descriptor) = chain.iter().find_map(|step| open_descriptor(step)) {
        return Ok((descriptor?, None));
    }
    let target = chain.pop().expect("a chain starts with its path");
    let existing = target.metadata().ok();
    if let Some(existing) = &existing {
        if !existing.is_file() {
            return Ok((File::options().write(true).open(target)?, None));
        }
        // Renaming over a file needs no right to write to it, so that has to be asked for.
        ensure!(!existing.permissions().readonly() && access(&target, Access::WRITE_OK).is_ok(), "it is read-only");
    }
    let folder = target.parent().filter(|folder| folder.is_dir()).context("its folder does not exist")?;
    let permissions = Permissions::from_mode(if existing.is_some() { 0o600 } else { 0o666 });
    let mut unfinished = lock(&UNFINISHED);
    let created = tempfile::Builder::new().prefix(".joinscope-").permissions(permissions).tempfile_in(folder);
    let (file, temporary) = created.map_err(|error| io::Error::from(error.kind()))?.into_parts();
    unfinished.push(temporary.to_path_buf());
    let is_copied = existing.is_some_and(|existing| take_owner_and_mode(&file, &existing).is_err());
    Ok((file, Some(Staged { temporary, target, is_copied })))
}

impl Staged {
    pub fn publish(self) -> io::Result<()> {
        // A signal's handler waits for this lock, so a copy is never left half made.
        let mut unfinished = lock(&UNFINISHED);
        unfinished.retain(|path| **path != *self.temporary);
        if self.is_copied {
            let copied = overwrite(&self.target, &self.temporary);
            return copied.and(self.temporary.close());
        }
        self.temporary.persist(self.target).map_err(|error| error.error)
    }
}

pub fn remove_unfinished_files() {
    for path in lock(&UNFINISHED).drain(..) {
        _ = std::fs::remove_file(path);
    }
}

/// Opens `path` if it is `/dev/fd/N` or `/proc/PID/fd/N`, in a folder whose links are resolved.
///
/// Ours is duplicated, so that it keeps its offset and its append mode. On Linux, opening the path would lose both.
fn open_descriptor(path: &Path) -> Option<Result<File>> {
    let (folder, number) = (path.parent()?, path.file_name()?.to_str()?.parse::<RawFd>().ok()?);
    if folder != Path::new("/dev/fd") && !(folder.starts_with("/proc") && folder.ends_with("fd")) {
        return None;
    }
    let is_ours =
        !folder.starts_with("/proc") || Path::new("/proc/self").canonicalize().is_ok_and(|own| folder.starts_with(own));
    Some(if is_ours { duplicate(number) } else { File::options().append(true).open(path).map_err(Into::into) })
}

fn duplicate(number: RawFd) -> Result<File> {
    let failure = || format!("descriptor {number} is not open");
    let file = FileDescriptor::dup(&number).and_then(|copy| copy.as_file()).ok().with_context(failure)?;
    // A number that the caller left closed may by now be the socket that brings us signals.
    ensure!(number <= 2 || !file.metadata()?.file_type().is_socket(), failure());
    Ok(file)
}

/// The owner comes first, because a change of owner clears the set-user-ID bit.
fn take_owner_and_mode(file: &File, of: &Metadata) -> io::Result<()> {
    let own = file.metadata()?;
    if (own.uid(), own.gid()) != (of.uid(), of.gid()) {
        fchown(file, Some(of.uid()), Some(of.gid()))?;
    }
    file.set_permissions(of.permissions())
}

/// Copies `new` into `target`. What lengthens it goes first, so that a full disk leaves the old content whole.
fn overwrite(target: &Path, new: &Path) -> io::Result<()> {
    let (mut target, mut new) = (File::options().write(true).open(target)?, File::open(new)?);
    let old_length = target.seek(SeekFrom::End(0))?;
    new.seek(SeekFrom::Start(old_length))?;
    io::copy(&mut new, &mut target).inspect_err(|_| _ = target.set_len(old_length))?;
    new.rewind()?;
    target.rewind()?;
    io::copy(&mut (&new).take(old_length), &mut target)?;
    target.set_len(new.metadata()?.len())
}
