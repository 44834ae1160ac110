//! Watching a Python script from inside. `assets/python/joinscope_recorder.py` takes the notes, and describes them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use itertools::Itertools;

use super::watched::{PythonState, SteppedOutput, Variable, Watched};
use crate::input::escaped;
use crate::streaming::script::command::Script;
use crate::streaming::script::limits::{FailureCause, Limits};

const MARK: &[u8] = b"\x00\x1ejoinscope\x1e";
const SEPARATOR: &[u8] = b"\x1f";
/// Room for each step's note on stdout, beyond what the script may print.
const NOTE_BYTES: usize = 32;
/// Once a step's time is up, the recorder gets this long to note where the script is.
const LAST_NOTE_TIME: Duration = Duration::from_millis(200);
/// In the order in which they import each other.
const MODULES: [(&str, &str); 3] = [
    ("joinscope_values", include_str!("../../../../assets/python/joinscope_values.py")),
    ("joinscope_stdin", include_str!("../../../../assets/python/joinscope_stdin.py")),
    ("joinscope_recorder", include_str!("../../../../assets/python/joinscope_recorder.py")),
];

/// `None` unless the command only has Python run a script, and that script reads `sys.stdin`.
pub fn watch(
    script: &Script,
    variables: &[(String, String)],
    input: &[u8],
    limits: Limits,
) -> io::Result<Option<Watched>> {
    if !script.can_fork() {
        return Ok(None);
    }
    let lines = input.lines().count();
    let mut variables = variables.to_vec();
    variables.extend(MODULES.map(|(name, source)| (name.to_uppercase(), source.into())));
    variables.push(("JOINSCOPE_MODULES".into(), MODULES.map(|(name, _)| name).join(" ")));
    variables.push(("JOINSCOPE_STEP_SECONDS".into(), limits.time.as_secs_f64().to_string()));
    let (time, output_bytes) = (limits.time + LAST_NOTE_TIME, limits.output_bytes + lines * NOTE_BYTES);
    let mut ended = script.run_in_steps(&variables, input, Limits { time, output_bytes, ..limits }, Some(MARK))?;
    if let Some(FailureCause::Timeout(time)) = &mut ended.failure {
        *time = limits.time;
    }

    let (mut states, mut latest) = (vec![None; lines + 1], PythonState::default());
    let (stdout, last_step) = without_notes(&ended.stdout, lines, |_, _| {});
    let (stderr, last_noted) = without_notes(&ended.stderr, lines, |step, fields| {
        latest = state_after(&latest, fields);
        states[step] = Some(latest.clone());
    });
    let watched = Watched { stdout, stderr, states, last_step: last_step.max(last_noted), ..Watched::default() };
    let has_notes = watched.states.iter().any(Option::is_some);
    let has_read = watched.last_step > 0 || lines == 0;
    Ok((has_notes && (has_read || ended.failure.is_some())).then_some(Watched { failure: ended.failure, ..watched }))
}

/// What the script itself printed, and the last step that it came to. `take` gets each note's step and further fields.
fn without_notes(stream: &[u8], end: usize, mut take: impl FnMut(usize, &[&[u8]])) -> (SteppedOutput, usize) {
    let (mut output, mut current, mut pieces) = (SteppedOutput::default(), 0, stream.split_str(MARK));
    let mut printed = pieces.next().unwrap_or_default();
    for piece in pieces {
        // A script that is stopped may leave half a note.
        let Some((note, rest)) = piece.split_once_str("\n") else { break };
        let fields = note.split_str(SEPARATOR).collect_vec();
        let step_in = |field: usize| fields.get(field).and_then(|it| number(it)).map_or(0, |it| end.min(it as usize));
        let step = step_in(0).max(current);
        output.extend(printed, step);
        take(step, fields.get(2..).unwrap_or_default());
        (printed, current) = (rest, step_in(1).max(step));
    }
    output.extend(printed, current);
    (output, current)
}

fn state_after(before: &PythonState, fields: &[&[u8]]) -> PythonState {
    let [line, lines_run, variables @ ..] = fields else { return before.clone() };
    let known = |name: &[u8]| before.variables.iter().position(|it| it.name.as_bytes() == name);
    // Python 2 lists variables in no steady order, so each keeps the place that it had.
    let pairs = variables.iter().tuples().sorted_by_key(|(name, _)| known(name).unwrap_or(usize::MAX));
    let variable = |(name, value): (&&[u8], &&[u8])| match known(name).map(|index| &before.variables[index]) {
        Some(old) if value.is_empty() => old.clone(),
        Some(old) => Variable { name: Arc::clone(&old.name), value: escaped(value).into() },
        None => Variable { name: escaped(name).into(), value: escaped(value).into() },
    };
    PythonState {
        line: number(line).unwrap_or(0),
        lines_run: lines_run.split_str(",").filter_map(number).sorted().collect(),
        variables: pairs.map(variable).collect(),
    }
}

fn number(digits: &[u8]) -> Option<u32> {
    digits.to_str().ok()?.parse().ok()
}
