//! `joinscope sql`

use anyhow::Result;
use clap::Args;

use super::args::{JoinArgs, OutputArgs, QueryArgs};
use super::status::Status;

const EXAMPLES: &str = "\
Tables:
  l, r      each side's lines, also by the job's names (clicks and active; events and items); a lone input is l
  joined    the join's rows, before any totals
  keys      each key, with left_lines, right_lines and reducer
  problems  each malformed or suspicious line

Examples:
  joinscope sql 'select keyword, count(*) as n from joined group by keyword order by n desc limit 5'
  joinscope sql \"select * from clicks where os = 'ios'\" file1.log file2.log -o ios.csv
  joinscope sql 'select title, avg(rating) from joined group by title' ratings.csv movies.csv --on movieId
  joinscope sql -f report.sql access.log --table users=users.csv";

/// Run SQL over the inputs, their join and their problems
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Sql {
    #[command(flatten)]
    query: QueryArgs,
    #[command(flatten)]
    join: JoinArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Sql {
    #[cfg(feature = "sql")]
    pub(super) fn execute(&self) -> Result<Status> {
        super::sql_answer::print_answer(&self.query, &self.join, &self.output)
    }

    #[cfg(not(feature = "sql"))]
    pub(super) fn execute(&self) -> Result<Status> {
        anyhow::bail!("this joinscope was built without SQL; install it again without --no-default-features")
    }
}
