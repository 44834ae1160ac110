//! Opening a line, or a script, in the user's editor.

use anyhow::Context;

use crate::input::LineId;
use crate::streaming::ScriptRole;
use crate::text::byte_size;
use crate::trace::ScriptDetail;
use crate::trace::SharedTrace;
use crate::tui::dialogs::{Dialogs, Purpose};
use crate::tui::launch::Effect;

/// Many editors load the whole file, and stall beyond this.
const HUGE_FILE_BYTES: u64 = 100_000_000;

/// Edits the line, or first asks whether to if its file is huge.
pub fn offer_edit(line: Option<LineId>, trace: &SharedTrace, dialogs: &mut Dialogs) -> Option<Effect> {
    let Some(line) = line else {
        dialogs.say("Select a line to edit.");
        return None;
    };
    let file = trace.file_of(line);
    let Some(size) = file.size().filter(|size| *size > HUGE_FILE_BYTES && file.path().is_some()) else {
        return edit_line(line, trace, dialogs);
    };
    dialogs.ask(
        Purpose::EditHugeFile(line),
        format!("The file is {}. Open it all the same?", byte_size(size)),
        "y or n",
    );
    None
}

pub fn edit_line(line: LineId, trace: &SharedTrace, dialogs: &mut Dialogs) -> Option<Effect> {
    let file = trace.file_of(line);
    let path =
        file.path().with_context(|| format!("{} is a sample or a pipe, so there is no file to edit.", file.name));
    dialogs.report(path).map(|path| Effect::Edit(path.into(), trace.locate(line).number))
}

/// Edits the script of a step, at the line where it failed or the first that it ran. With no step, the job's last script.
pub fn edit_script(scripts: &ScriptDetail, step: Option<usize>, dialogs: &mut Dialogs) -> Option<Effect> {
    let job = scripts.job();
    let step = step.or(job.failed_task().map(|task| task.last_step)).or(job.steps.len().checked_sub(1));
    let role = step.map_or(ScriptRole::Mapper, |step| job.task_of(step).role);
    let line = step.and_then(|step| {
        let state = job.steps[step].python.as_ref()?;
        job.failure_at(step).map(|_| state.line).or(state.lines_run.first().copied())
    });
    let path = job.sources[role as usize].as_ref().and_then(|source| source.file.path());
    let path = path.with_context(|| format!("The {role}'s command names no script to edit."));
    dialogs.report(path).map(|path| Effect::Edit(path.into(), line.unwrap_or(1).max(1).into()))
}
