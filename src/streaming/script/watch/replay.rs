//! Finding the steps behind the output of a program with a buffer of its own, by running it on each start of its input.

use std::io;
use std::time::Duration;

use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::*;

use crate::streaming::script::command::Script;
use crate::streaming::script::limits::Limits;

/// A replay that would take longer is not begun.
const MOST_TIME: Duration = Duration::from_secs(5);
/// A longer input is first tried by halves, which rules out at once a program that prints only grand totals.
const FEW_LINES: usize = 50;

/// The step behind each line of `output`, which is what the program printed for all of `input`, in `took`.
pub fn steps_of_lines(
    script: &Script,
    variables: &[(String, String)],
    input: &[u8],
    output: &[u8],
    took: Duration,
    limits: Limits,
) -> io::Result<Option<Vec<u32>>> {
    let ends = input.find_iter("\n").map(|at| at + 1).collect_vec();
    let output_for = |end: &usize| script.run(variables, &input[..*end], limits).map(|ended| ended.stdout);
    if took * ends.len() as u32 > MOST_TIME * rayon::current_num_threads() as u32
        || (ends.len() > FEW_LINES && output_for(&ends[ends.len() / 2])?.lines().next() != output.lines().next())
    {
        return Ok(None);
    }
    // For each start, how many lines it gives, if the whole input gives those too.
    let lasting = |end| output_for(end).map(|own| output.starts_with(&own).then(|| own.find_iter("\n").count()));
    let counts: Vec<Option<usize>> = ends.par_iter().map(lasting).collect::<io::Result<_>>()?;

    // A program that ever takes a line back prints a key's result when the key ends, which it learns from the next line.
    let (delay, total) = (usize::from(counts.contains(&None)), output.find_iter("\n").count());
    if delay > 0 && !counts.iter().flatten().any(|count| (1..total).contains(count)) {
        return Ok(None);
    }
    let mut steps = Vec::new();
    for (step, count) in counts.iter().enumerate() {
        steps.resize(steps.len().max(count.unwrap_or(0)), (step + delay) as u32);
    }
    steps.resize(total, ends.len() as u32);
    Ok(Some(steps))
}
