//! What a command says on stderr about its inputs, so that no guess and no loss is silent.

use crate::engine::{Account, BoundJob};
use crate::job::{Pair, Side};
use crate::text::{commas, counted};

/// The job, how each side was read, and where its lines went.
pub fn guesses(bound: &BoundJob, accounts: &Pair<Account>) -> Vec<String> {
    let plan = &bound.plan;
    let order = if bound.swapped { " (the files were named right side first)" } else { "" };
    let mut lines = Vec::from_iter(sample_notice(bound));
    lines.push(if plan.has_one_input() {
        plan.summary()
    } else {
        format!("{}: {}{order}", plan.job.name, plan.summary())
    });
    for &side in plan.input_sides() {
        let input = &bound.inputs[side];
        let name = if plan.has_one_input() { String::new() } else { format!("{}: ", plan.sides[side].name) };
        lines.push(format!("  {name}{} ({}): {}", input.title(), input.summary(), accounts[side].total()));
    }
    lines
}

/// So that nobody takes a sample's result for that of their own files.
pub fn sample_notice(bound: &BoundJob) -> Option<String> {
    bound.sample.map(|name| format!("no files were named, so this is the built-in {name} sample"))
}

/// The first few lines left out, and how many there were. Empty if there were none.
pub fn left_out(accounts: &Pair<Account>) -> Vec<String> {
    let mut lines: Vec<String> =
        Side::BOTH.iter().flat_map(|side| accounts[*side].examples()).map(ToString::to_string).collect();
    let count: u64 = Side::BOTH.iter().map(|side| accounts[*side].total().left_out).sum();
    let unnamed = count - lines.len() as u64;
    if count > 0 {
        let more = if unnamed > 0 { format!(" ({} not shown)", commas(unnamed)) } else { String::new() };
        lines.push(format!(
            "{} left out{more}; `joinscope problems` on the same files explains each",
            counted(count, "line")
        ));
    }
    lines
}
