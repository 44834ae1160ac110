//! The output folder. A job writes beside it, so it appears, or is replaced, only by a whole result.

use anyhow::{Result, bail, ensure};

use super::paths::{as_url, literal};
use super::{Client, Inputs};
use crate::text::base_name;

pub struct Output {
    /// As the user typed it.
    pub name: String,
    /// What means the same to a Hadoop that runs in another folder.
    pub(super) path: String,
    exists: bool,
}

impl Output {
    /// The folder `typed`, with no question to Hadoop about it.
    pub fn unchecked(client: &Client, typed: &str) -> Result<Self> {
        let name = typed.trim_end_matches('/');
        ensure!(!["", ".", ".."].contains(&base_name(name)), "name a new folder for the output, not {typed}");
        ensure!(!name.contains("${"), "Hadoop would take the ${{ in {name} for a variable; choose another name");
        let path = match as_url(name.as_ref()) {
            None if client.is_local => format!("file:{}", std::path::absolute(name)?.display()),
            None if name.starts_with('-') => format!("./{name}"),
            _ => name.into(),
        };
        Ok(Self { name: name.into(), path, exists: false })
    }

    /// Fails unless the folder is new, or is an earlier job's output and `overwrite` is set.
    pub fn claim(client: &Client, typed: &str, overwrite: bool, inputs: &Inputs) -> Result<Self> {
        let output = Self::unchecked(client, typed)?;
        let name = &output.name;
        if let Some(folder) = inputs.folder_around(&output.path) {
            bail!("{name} would be among the inputs in {folder}; write the result somewhere else");
        }
        let Some(entries) = client.list(&[], &literal(&output.path))? else { return Ok(output) };
        ensure!(overwrite, "{name} exists already; choose another folder with -o, or add --overwrite to replace it");
        for entry in &entries {
            let file = base_name(&entry.path);
            if let Some(input) = inputs.twin_of(entry) {
                bail!("{name} seems to hold the input {input}; write the result somewhere else");
            }
            ensure!(
                file.starts_with('_') || (file.starts_with("part-") && !entry.is_folder),
                "{name} holds {file}, which no job wrote, so --overwrite leaves it alone; choose another folder"
            );
        }
        Ok(Self { exists: true, ..output })
    }

    /// Whether the folder is on this machine, and where.
    pub fn local_path(&self) -> Option<&str> {
        self.path.starts_with("file:").then(|| super::paths::without_host(&self.path))
    }

    /// Puts the folder `finished` in its place.
    pub(super) fn replace_with(&self, client: &Client, finished: &str) -> Result<()> {
        if self.exists {
            client.fs(&["-rm", "-r", &literal(&self.path)])?;
        }
        client.fs(&["-mv", &literal(finished), &literal(&self.path)]).map(drop)
    }
}
