//! The query of `joinscope sql`, and its further tables.

use std::path::PathBuf;

use clap::{Args, ValueHint};

#[derive(Args)]
pub struct QueryArgs {
    /// One SELECT; leave it out with -f
    #[arg(required_unless_present = "file")]
    pub query: Option<PathBuf>,
    /// Read the query from this file
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// A further table, read as its lines show
    #[arg(long = "table", value_name = "NAME=PATH", value_parser = named_path)]
    pub tables: Vec<(String, PathBuf)>,
}

fn named_path(typed: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = typed.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    parts.map(|(name, path)| (name.into(), path.into())).ok_or("write a name and a file, as in users=users.csv")
}
