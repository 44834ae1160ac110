//! Following one line from its file to the result.

use itertools::Itertools;

use super::navigator::Navigator;
use crate::input::LineId;
use crate::table::Link;
use crate::trace::{Position, ScriptDetail, SharedTrace};
use crate::tui::dialogs::Dialogs;
use crate::tui::keys::{Action, key_for};
use crate::tui::screens::Screen;

#[derive(Default)]
pub struct Follower {
    /// The line, and the tab and position that it was last followed to. From there, it goes on.
    followed: Option<(LineId, (usize, Position))>,
}

impl Follower {
    pub fn stop(&mut self) {
        self.followed = None;
    }

    /// The followed line, its key and its subject.
    pub fn links(&self, trace: &SharedTrace) -> Vec<Link> {
        let Some((line, _)) = self.followed else { return Vec::new() };
        let key = trace.key_of(line);
        let subject = key.zip(trace.join().ok()).map(|(key, join)| Link::Subject(join.subject_of(key)));
        key.map(Link::Key).into_iter().chain(subject).chain([Link::Line(line)]).collect()
    }

    /// Starts to follow a line from where it is on show.
    pub fn take_up(&mut self, line: LineId, navigator: &Navigator) {
        self.followed = Some((line, (navigator.tab, navigator.position)));
    }

    /// Takes the followed line, or else the selected one, to its next phase. From a result that the next job of a chain
    /// reads, returns the line that it has become there.
    pub fn follow(&mut self, navigator: &mut Navigator, trace: &SharedTrace, dialogs: &mut Dialogs) -> Option<LineId> {
        let selected = navigator.screen().focused().selected_link();
        // A script may print what comes of one line in the step that reads another.
        let is_on_a_step = trace.scripts().is_ok_and(|it| it.step_at(trace.timeline(), navigator.position).is_some());
        let is_elsewhere = !is_on_a_step && selected != Link::Nothing && !self.links(trace).contains(&selected);
        let going_on = self.followed.filter(|(_, stop)| *stop == (navigator.tab, navigator.position) && !is_elsewhere);
        let Some(line) = going_on.map(|(line, _)| line).or_else(|| line_to_follow(navigator.screen(), trace)) else {
            dialogs.say("Select a line or a key to follow.");
            return None;
        };
        let here = if navigator.shows_position() { navigator.position } else { Position::Input };
        let end_of_key = |rank| trace.timeline().end_of_key(rank);
        match (here, trace.reading_of(line)) {
            (Position::Input, _) => navigator.go_to(Position::Map(line)),
            (Position::Result, _)
                if let Ok(scripts) = trace.scripts()
                    && scripts.job_index + 1 < scripts.recording.jobs.len()
                    && let Some(row) = scripts.row_after(scripts.step_of(line)) =>
            {
                return Some(LineId { input: 0, ordinal: row as u64 });
            }
            (Position::Result, _) => navigator.show_line_at(Position::Input, line, trace),
            _ if let Ok(scripts) = trace.scripts() => {
                let timeline = trace.timeline();
                match stops_in_scripts(trace, scripts, line)
                    .find(|stop| timeline.step_of(*stop) > timeline.step_of(here))
                {
                    Some(stop) => navigator.show_line_at(stop, line, trace),
                    None => dialogs.say("Nothing that is printed comes from this line, so it goes no further."),
                }
            }
            (Position::Map(_), Some((rank, _))) => navigator.go_to(Position::Shuffle(rank)),
            (Position::Shuffle(_), Some((rank, value))) => navigator.go_to(Position::Reduce { rank, value }),
            (Position::Reduce { .. }, Some((rank, _))) if here != end_of_key(rank) => navigator.go_to(end_of_key(rank)),
            (Position::Reduce { .. } | Position::Merge, Some(_)) => {
                navigator.show_line_at(Position::Result, line, trace)
            }
            _ => {
                let step = key_for(Action::Step(true));
                dialogs.say(format!("This line emits nothing, so it goes no further. {step} steps on."));
            }
        }
        self.take_up(line, navigator);
        None
    }
}

/// The positions at which a line, or what has come of it, is read or printed.
fn stops_in_scripts(trace: &SharedTrace, scripts: &ScriptDetail, line: LineId) -> impl Iterator<Item = Position> {
    let (job, timeline, first) = (scripts.job(), trace.timeline(), scripts.step_of(line));
    let printing = |step| job.printed_because_of(step).map(|printed| job.printed[printed].step);
    let steps = job.onward_from(first).flat_map(|step| [step].into_iter().chain(printing(step)));
    let shuffle = trace.reading_of(line).map(|(rank, _)| Position::Shuffle(rank));
    let stops = steps.map(|step| scripts.position_of(timeline, step)).chain(shuffle);
    stops.chain(scripts.row_after(first).map(|_| Position::Result)).sorted_by_key(|stop| timeline.step_of(*stop))
}

/// The selected line, or the first line of the selected key or subject.
fn line_to_follow(screen: &dyn Screen, trace: &SharedTrace) -> Option<LineId> {
    let key = match screen.focused().selected_link() {
        Link::Key(key) => key,
        Link::Subject(subject) => *trace.join().ok()?.keys_of(subject).first()?,
        Link::Line(_) | Link::Nothing => return screen.selected_line(),
    };
    (0..trace.outline().inputs.len()).find_map(|input| trace.first_lines(key, input, 1).pop())
}
