//! `joinscope generate`

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint, value_parser};
use include_dir::{Dir, include_dir};

use super::args::destination;
use super::status::{Status, tell};
use crate::generate::{Recipe, Scenario, UUID_LENGTH};
use crate::job::Pair;

static SCRIPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/samples/scripts");

const EXAMPLES: &str = "\
Examples:
  joinscope generate data --seed 20170001
  joinscope generate demo --scripts
  joinscope generate big --lines 20000000 --keys 200000 --dirty 0.01";

/// Write seeded sample data
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    /// The folder to write into
    #[arg(value_hint = ValueHint::DirPath)]
    dir: PathBuf,
    /// Which job the data is for
    #[arg(long, default_value = "campus")]
    job: Scenario,
    /// Lines of the left side
    #[arg(long, value_name = "N", default_value_t = 3000)]
    lines: u64,
    /// Students, or items [default: one for every 25 lines]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000_000))]
    keys: Option<u64>,
    /// From 0, lines spread evenly over the keys, to 10, nearly all on a few
    #[arg(long, default_value_t = 1.0, value_parser = |text: &str| number_up_to(text, 10.0))]
    skew: f64,
    /// The share of lines to damage, such as 0.01 or 1%
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, num_args = 0..=1, default_missing_value = "0.01")]
    #[arg(value_parser = |text: &str| number_up_to(text, 1.0))]
    dirty: f64,
    /// How long a student's or an item's id is: 1 to 18 digits, or 36 for a UUID
    #[arg(long, value_name = "N", value_parser = id_length)]
    id_length: Option<u32>,
    /// The same seed gives the same data
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Also write the sample mappers and reducers, right and wrong, for `joinscope check`
    #[arg(long)]
    scripts: bool,
    /// Replace files that are there already
    #[arg(long)]
    overwrite: bool,
}

impl Generate {
    pub(super) fn execute(&self) -> Result<Status> {
        let keys = self.keys.unwrap_or((self.lines / 25).max(8));
        let Self { job: scenario, lines, skew, dirty, seed, id_length, .. } = *self;
        let recipe = Recipe { scenario, lines, keys, skew, dirty, seed, id_length };
        let paths = Pair::from_fn(|side| self.dir.join(recipe.file_names()[side]));
        // Their README goes by another name, so that it never takes the place of the folder's own.
        let name = |script: &include_dir::File| script.path().to_string_lossy().replace("README", "SCRIPTS");
        let scripts: Vec<_> =
            SCRIPTS.files().filter(|_| self.scripts).map(|it| (self.dir.join(name(it)), it.contents())).collect();
        for path in [&paths.left, &paths.right].into_iter().chain(scripts.iter().map(|(path, _)| path)) {
            ensure!(self.overwrite || !path.exists(), "{} exists; add --overwrite to replace it", path.display());
        }
        std::fs::create_dir_all(&self.dir).with_context(|| format!("cannot create {}", self.dir.display()))?;
        let Pair { mut left, mut right } = Pair::try_from_fn(|side| destination(Some(&paths[side])))?;
        recipe
            .write(Pair::new(left.writer(), right.writer()))
            .with_context(|| format!("cannot write into {}", self.dir.display()))?;
        left.finish()?;
        right.finish()?;
        tell([format!("wrote {} and {}", paths.left.display(), paths.right.display())]);
        for (path, text) in &scripts {
            let mut file = destination(Some(path))?;
            file.put(text)?;
            file.finish()?;
            if text.starts_with(b"#!") {
                std::fs::set_permissions(path, Permissions::from_mode(0o755))?;
            }
        }
        tell(self.scripts.then(|| format!("wrote the scripts that {} lists", self.dir.join("SCRIPTS.md").display())));
        Ok(Status::Complete)
    }
}

fn id_length(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|length| matches!(*length, 1..=18 | UUID_LENGTH)).ok_or("expected 1 to 18, or 36")
}

fn number_up_to(text: &str, most: f64) -> Result<f64, String> {
    let number = text
        .strip_suffix('%')
        .map_or_else(|| text.parse(), |percent| percent.parse().map(|percent: f64| percent / 100.0));
    number
        .ok()
        .filter(|number| (0.0..=most).contains(number))
        .ok_or_else(|| format!("expected a number from 0 to {most}"))
}
