//! A problem with its effect on the result, as values and in words.

use std::cmp::Ordering;
use std::fmt;

use crate::engine::{group_name, group_of_key, key};
use crate::input::{LineId, Problem};
use crate::job::{Pair, Plan};
use crate::text::counted;

#[derive(Clone, Debug)]
pub struct Finding {
    pub line: LineId,
    pub problem: Problem,
    pub effect: ResultEffect,
}

/// What a line with a problem does to the result.
#[derive(Clone, Debug)]
pub enum ResultEffect {
    /// It is joined as it is, and makes this change.
    Used(Change),
    /// It is a near miss, and would make this change if it had this key.
    IfRespelled { key: String, change: Change },
    /// It is left out, and would make this change with the key that it was probably meant to have.
    IfMended { key: String, change: Change },
    /// It is left out, and its key cannot be read.
    Unknown,
    /// It is filtered out or repeats another, whatever its problem.
    None,
}

/// How many rows of the join a key makes without a line, and with it.
#[derive(Clone, Debug)]
pub struct Change {
    before: u128,
    after: u128,
    row_noun: String,
    /// The name of the group that the rows fall in, if the key alone decides it.
    total: Option<String>,
}

impl Change {
    pub fn new(plan: &Plan, key: &[u8], before: Pair<u64>, after: Pair<u64>) -> Self {
        let [before, after] = [before, after].map(|lines| key::row_count(plan.how, key, lines));
        let total = group_of_key(plan, key).map(|group| group_name(&group));
        Self { before, after, row_noun: plan.row_noun().into(), total }
    }

    /// Ends a sentence with such words as `add 1 click to android.`, with `ending` on the verb.
    fn write(&self, f: &mut fmt::Formatter, ending: &str) -> fmt::Result {
        let rows = || counted(self.after.abs_diff(self.before), &self.row_noun);
        let total = self.total.as_deref().unwrap_or("the result");
        match self.after.cmp(&self.before) {
            Ordering::Greater => write!(f, "add{ending} {} to {total}.", rows()),
            Ordering::Less => write!(f, "take{ending} {} from {total}.", rows()),
            Ordering::Equal => write!(f, "add{ending} nothing."),
        }
    }
}

impl fmt::Display for ResultEffect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Used(change) => write!(f, "The line is used, and ").and_then(|()| change.write(f, "s")),
            Self::IfRespelled { key, change } => {
                write!(f, "Spelled {key}, it would ").and_then(|()| change.write(f, ""))
            }
            Self::IfMended { key, change } if key.is_empty() => {
                write!(f, "Left out. Mended, it would ").and_then(|()| change.write(f, ""))
            }
            Self::IfMended { key, change } => {
                write!(f, "Left out. Mended, with key {key}, it would ").and_then(|()| change.write(f, ""))
            }
            Self::Unknown => write!(f, "Left out. Its key cannot be read, so its effect is unknown."),
            Self::None => write!(f, "The line does not reach the join."),
        }
    }
}
