//! The inputs of the user's scripts. They are files, as on Hadoop, so a pipe or a built-in sample is first copied to one.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::input::{Source, locate_one};
use crate::job::ReadOptions;
use crate::text::{base_name, counted};

/// More arguments than this are taken for a glob that the shell has expanded, and so for one input.
const MOST_INPUTS: usize = 3;

/// A file, a folder or a glob.
#[derive(Clone, Debug)]
pub struct InputArgument {
    /// As the user knows it.
    pub name: String,
    pub path: PathBuf,
    pub is_copy: bool,
}

#[derive(Clone)]
pub struct ScriptInput {
    pub title: String,
    pub files: Vec<ScriptFile>,
}

#[derive(Clone)]
pub struct ScriptFile {
    /// It has a path only if the file is the user's own.
    pub source: Arc<Source>,
    pub path: PathBuf,
}

impl InputArgument {
    /// `scratch` is a folder that lasts as long as the input is needed.
    pub fn typed(path: &Path, scratch: &Path) -> Result<Self> {
        let name = path.to_string_lossy();
        if path == Path::new("-") {
            Self::copy_of("stdin", io::stdin(), scratch)
        } else if path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()) {
            Self::copy_of(&name, File::open(path).with_context(|| format!("cannot read {name}"))?, scratch)
        } else {
            Ok(Self { name: name.into(), path: path.into(), is_copy: false })
        }
    }

    pub fn copy_of(name: &str, mut bytes: impl Read, scratch: &Path) -> Result<Self> {
        let mut copy = || {
            let path = tempfile::tempdir_in(scratch)?.keep().join(base_name(name));
            io::copy(&mut bytes, &mut File::create(&path)?).map(|_| path)
        };
        let path = copy().with_context(|| format!("cannot keep a copy of {name}; set TMPDIR"))?;
        Ok(Self { name: name.into(), path, is_copy: true })
    }

    fn files(&self) -> Result<Vec<ScriptFile>> {
        if self.is_copy {
            return Ok(vec![ScriptFile::named(&self.name, self.path.clone())]);
        }
        let file = |source: Arc<Source>| ScriptFile { path: PathBuf::from(&*source.name), source };
        Ok(locate_one(&self.path, &ReadOptions::default())?.into_iter().map(file).collect())
    }
}

impl ScriptInput {
    /// The files that `arguments` stand for now.
    pub fn all_of(arguments: &[InputArgument]) -> Result<Vec<Self>> {
        let input = |argument: &InputArgument| Ok(Self { title: argument.name.clone(), files: argument.files()? });
        let inputs: Vec<Self> = arguments.iter().map(input).collect::<Result<_>>()?;
        if inputs.len() <= MOST_INPUTS {
            return Ok(inputs);
        }
        let files: Vec<ScriptFile> = inputs.into_iter().flat_map(|input| input.files).collect();
        Ok(vec![Self { title: counted(files.len(), "file"), files }])
    }
}

impl ScriptFile {
    /// A file that is not the user's own.
    pub fn named(name: &str, path: PathBuf) -> Self {
        Self { source: Source::in_memory(name, []), path }
    }
}

pub fn scratch_folder() -> Result<TempDir> {
    TempDir::with_prefix("joinscope-").context("cannot make a scratch folder; set TMPDIR")
}
