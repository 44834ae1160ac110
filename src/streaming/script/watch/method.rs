//! Choosing how a script is watched, so that what it prints is what it would print on Hadoop.

use std::io;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::watched::{SteppedOutput, Timing, Watched};
use super::{python, replay, terminal};
use crate::input::Progress;
use crate::streaming::script::command::Script;
use crate::streaming::script::limits::{FailureCause, Limits};

/// One step's output of this size, after steps with none, is taken for a buffer that has filled.
const BUFFER_BYTES: usize = 4000;
/// More than a program's buffer and a pipe hold, and the most input that is made to fill them.
const OVERFLOW_BYTES: usize = 256 << 10;
const MOST_REPEATED_BYTES: usize = 16 << 20;
/// A script that hung on a terminal gets this much longer on pipes than it took to come to that line.
const SECOND_CHANCE: Duration = Duration::from_secs(1);

impl Script {
    /// Each line of `input` ends in a line feed, and each step may take `time`.
    pub fn watch(
        &self,
        variables: &[(String, String)],
        input: &[u8],
        time: Duration,
        progress: &Progress,
    ) -> io::Result<Watched> {
        let limits = Limits::new(time, input.len(), progress);
        if let Some(watched) = python::watch(self, variables, input, limits)? {
            // A script can tell that it is watched, as by the type of its stdin, and must not fail for that.
            let has_failed = matches!(watched.failure, Some(FailureCause::Exit(_)));
            if !has_failed || self.run(variables, input, limits)?.failure.is_some() {
                return Ok(watched);
            }
        }
        let started = Instant::now();
        let on_terminal = terminal::watch(self, variables, input, limits)?;
        let has_hung = on_terminal.as_ref().is_some_and(|it| matches!(it.failure, Some(FailureCause::Timeout(_))));
        let time =
            if has_hung { started.elapsed().saturating_sub(time) + SECOND_CHANCE } else { started.elapsed() + time };

        // A program may print differently on a terminal, so only a run on pipes says what it prints.
        let (started, end) = (Instant::now(), input.lines().count());
        let plain = self.run(variables, input, Limits { time, ..limits })?;
        let (took, printed) = (started.elapsed(), SteppedOutput::of_one_step(&plain.stdout, end));
        let mut watched = match on_terminal {
            Some(mut watched)
                if watched.failure == plain.failure && watched.stdout.steps.len() == printed.steps.len() =>
            {
                watched.stdout.bytes = printed.bytes;
                watched
            }
            Some(watched) if watched.failure.is_some() && plain.failure.is_some() => watched,
            _ => Watched {
                stdout: printed,
                stderr: SteppedOutput::of_one_step(&plain.stderr, end),
                last_step: end,
                failure: plain.failure,
                timing: Timing::Unknown,
                states: Vec::new(),
            },
        };
        let is_untimed = watched.timing == Timing::Unknown;
        if watched.failure.is_none() && (is_untimed || self.holds_back(&watched.stdout, variables, input, limits)?) {
            match replay::steps_of_lines(self, variables, input, &plain.stdout, took, limits)? {
                Some(steps) => (watched.stdout.steps, watched.timing) = (steps, Timing::Replayed),
                // A full buffer's lines are not those of the step that fills it.
                None => {
                    (watched.stdout, watched.timing) = (SteppedOutput::of_one_step(&plain.stdout, end), Timing::Unknown)
                }
            }
        }
        Ok(watched)
    }

    /// Whether `output` came from a buffer, later than the script printed it.
    fn holds_back(
        &self,
        output: &SteppedOutput,
        variables: &[(String, String)],
        input: &[u8],
        limits: Limits,
    ) -> io::Result<bool> {
        let (Some(first), end) = (output.steps.first().map(|step| *step as usize), input.lines().count()) else {
            return Ok(false);
        };
        if first < end || input.is_empty() {
            let lump = output.lines(end).take_while(|(step, _)| *step == first).map(|(_, line)| line.len() + 1);
            return Ok(first > 0 && lump.sum::<usize>() >= BUFFER_BYTES);
        }
        // Given enough input, a buffer overflows, while a script that prints only at the end still prints nothing.
        let times = OVERFLOW_BYTES.div_ceil(output.bytes.len()) + OVERFLOW_BYTES.div_ceil(input.len());
        if times * input.len() > MOST_REPEATED_BYTES {
            return Ok(false);
        }
        let limits = Limits::new(limits.time.min(SECOND_CHANCE), times * input.len(), limits.progress);
        Ok(self.run(variables, &input.repeat(times), limits)?.printed_early)
    }
}
