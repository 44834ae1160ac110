//! The output folder. A job writes to a folder beside it, and only a whole result is moved into place.

use anyhow::{Result, bail, ensure};

use super::client::{Client, as_url, literal, refuse_colon, without_host};
use super::inputs::Inputs;
use crate::text::base_name;

pub struct OutputFolder {
    /// As the user typed it.
    pub name: String,
    /// The path as Hadoop is given it, which does not depend on our working directory.
    pub(super) path: String,
    overwrite: bool,
}

impl OutputFolder {
    /// The folder `typed`, without asking Hadoop whether it exists.
    pub fn unchecked(client: &Client, typed: &str) -> Result<Self> {
        let name = typed.trim_end_matches('/');
        ensure!(!["", ".", ".."].contains(&base_name(name)), "name a new folder for the output, not {typed}");
        ensure!(!name.contains("${"), "Hadoop would take the ${{ in {name} for a variable; choose another name");
        let path = match as_url(name.as_ref()) {
            None if client.is_local => format!("file:{}", std::path::absolute(name)?.display()),
            None if name.starts_with('-') => format!("./{name}"),
            _ => name.into(),
        };
        refuse_colon(&path)?;
        Ok(Self { name: name.into(), path, overwrite: false })
    }

    /// Fails unless the folder is new, or is an earlier job's output and `overwrite` is set.
    pub fn claim(client: &Client, typed: &str, overwrite: bool, inputs: &Inputs) -> Result<Self> {
        let output = Self { overwrite, ..Self::unchecked(client, typed)? };
        if let Some(folder) = inputs.folder_around(&output.path) {
            bail!("{} would be among the inputs in {folder}; write the result somewhere else", output.name);
        }
        output.needs_removing(client, inputs)?;
        Ok(output)
    }

    /// Whether the folder exists. Fails if it does and may not be replaced.
    fn needs_removing(&self, client: &Client, inputs: &Inputs) -> Result<bool> {
        let name = &self.name;
        let Some(entries) = client.list(&[], &literal(&self.path))? else { return Ok(false) };
        ensure!(
            self.overwrite,
            "{name} exists already; choose another folder with -o, or add --overwrite to replace it"
        );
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
        Ok(true)
    }

    /// The folder's path, if it is on this machine.
    pub fn local_path(&self) -> Option<&str> {
        self.path.starts_with("file:").then(|| without_host(&self.path))
    }

    /// The path's folder, which is empty or ends in a slash, and its base name.
    pub(super) fn split(&self) -> (&str, &str) {
        self.path.split_at(self.path.len() - base_name(&self.path).len())
    }

    /// Moves the folder `finished`, which has the same base name, to the output's path.
    pub(super) fn replace_with(&self, client: &Client, inputs: &Inputs, finished: &str) -> Result<()> {
        // A job may run for hours, so the folder is looked at again.
        if self.overwrite && self.needs_removing(client, inputs)? {
            client.fs(&["-rm", "-r", &literal(&self.path)])?;
        }
        // Given the output's own path, `-mv` would move inside a folder that has appeared there. This way it fails.
        let parent = Some(self.split().0).filter(|parent| !parent.is_empty()).unwrap_or(".");
        client.fs(&["-mv", &literal(finished), &literal(parent)]).map(drop)
    }
}
