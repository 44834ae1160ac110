//! Following one line from its file to the result.

use super::navigator::Navigator;
use crate::input::LineId;
use crate::table::Link;
use crate::trace::{Position, SharedTrace};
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
        let of_key = trace.key_of(line).map(|key| [Link::Key(key), Link::Subject(trace.subject_of(key))]);
        of_key.into_iter().flatten().chain([Link::Line(line)]).collect()
    }

    /// Takes the followed line, or else the selected one, to its next phase.
    pub fn follow(&mut self, navigator: &mut Navigator, trace: &SharedTrace, dialogs: &mut Dialogs) {
        let selected = navigator.screen().focused().selected_link();
        let is_elsewhere = selected != Link::Nothing && !self.links(trace).contains(&selected);
        let going_on = self.followed.filter(|(_, stop)| *stop == (navigator.tab, navigator.position) && !is_elsewhere);
        let Some(line) = going_on.map(|(line, _)| line).or_else(|| line_to_follow(navigator.screen(), trace)) else {
            return dialogs.say("Select a line or a key to follow.");
        };
        let here = if navigator.shows_position() { navigator.position } else { Position::Input };
        let end_of_key = |rank| trace.timeline().end_of_key(rank);
        match (here, trace.reading_of(line)) {
            (Position::Input, _) => navigator.go_to(Position::Map(line)),
            (Position::Map(_), Some((rank, _))) => navigator.go_to(Position::Shuffle(rank)),
            (Position::Shuffle(_), Some((rank, value))) => navigator.go_to(Position::Reduce { rank, value }),
            (Position::Reduce { .. }, Some((rank, _))) if here != end_of_key(rank) => navigator.go_to(end_of_key(rank)),
            (Position::Reduce { .. } | Position::Merge, Some(_)) => {
                navigator.show_line_at(Position::Result, line, trace)
            }
            (Position::Result, _) => navigator.show_line_at(Position::Input, line, trace),
            (_, None) => {
                let step = key_for(Action::Step(true));
                dialogs.say(format!("This line emits nothing, so it goes no further. {step} steps on."));
            }
        }
        self.followed = Some((line, (navigator.tab, navigator.position)));
    }
}

/// The selected line, or the first line of the selected key or subject.
fn line_to_follow(screen: &dyn Screen, trace: &SharedTrace) -> Option<LineId> {
    let key = match screen.focused().selected_link() {
        Link::Key(key) => key,
        Link::Subject(subject) => *trace.keys_of(subject).first()?,
        Link::Line(_) | Link::Nothing => return screen.selected_line(),
    };
    (0..trace.outline().inputs.len()).find_map(|input| trace.first_lines(key, input, 1).pop())
}
