//! Moving along the timeline: stepping, playing, jumping and following a line.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::explore::table::{Condition, Link};
use crate::explore::{LineId, Position, Standing, Timeline};
use crate::job::{MAX_REDUCERS, Side};
use crate::tui::App;
use crate::tui::keys::{Action, key_for};
use crate::tui::screens::{SUBJECTS, Screen, TOTALS, Tab};

const PLAY_INTERVAL: Duration = Duration::from_millis(1200);

/// The line that `f` is following.
pub struct Followed {
    line: LineId,
    /// Where `f` last led. If the user has not moved since, it goes on from there.
    stop: (Tab, Position),
}

impl App {
    /// Moves the timeline, and shows the tab of that step.
    pub(in crate::tui) fn go_to(&mut self, position: Position) {
        self.places[Tab::of(self.position) as usize] = Some(self.position);
        (self.position, self.tab) = (position, Tab::of(position));
        self.pages.clear();
    }

    pub(super) fn show_tab(&mut self, tab: Tab) {
        let Some(timeline) = self.timeline() else { return };
        let [map, shuffle, reduce, _, result] = timeline.stage_starts();
        if let Some(start) =
            [0, map, shuffle, reduce, result].get(tab as usize).filter(|_| Tab::of(self.position) != tab)
        {
            self.go_to(self.places[tab as usize].unwrap_or(timeline.position_at(*start)));
        }
        self.tab = tab;
        self.pages.clear();
    }

    pub(super) fn step(&mut self, forwards: bool) {
        self.move_along(|timeline, here| timeline.stepped(here, if forwards { 1 } else { -1 }));
    }

    pub(super) fn step_to_key(&mut self, forwards: bool) {
        self.move_along(|timeline, here| timeline.next_key(here, forwards));
    }

    fn move_along(&mut self, next: impl FnOnce(&Timeline, Position) -> Position) {
        if let Some(timeline) = self.timeline() {
            self.go_to(next(&timeline, self.position));
        }
    }

    pub(super) fn start_playing(&mut self) {
        if self.position == Position::Result {
            self.go_to(Position::Input);
        }
        self.next_step = Some(Instant::now());
    }

    pub(in crate::tui) fn is_playing(&self) -> bool {
        self.next_step.is_some()
    }

    /// Takes the next step, if one is due.
    pub(in crate::tui) fn play(&mut self) {
        if self.next_step.is_some_and(|due| due <= Instant::now()) {
            self.step(true);
            self.next_step = (self.position != Position::Result).then(|| Instant::now() + PLAY_INTERVAL);
        }
    }

    pub(super) fn change_reducers(&mut self, more: bool) {
        let current =
            self.loader.request.changes.reducers.or(self.timeline().map(|timeline| timeline.reducers)).unwrap_or(1);
        self.loader.request.changes.reducers =
            Some(if more { current + 1 } else { current - 1 }.clamp(1, MAX_REDUCERS));
        if !matches!(self.tab, Tab::Shuffle | Tab::Reduce) {
            self.show_tab(Tab::Shuffle);
        }
    }

    /// Whether a bare number at the `:` prompt is a line, rather than a step.
    fn counts_lines(&self) -> bool {
        matches!(self.view().screen, Screen::Tab(Tab::Input | Tab::Map) | Screen::Lines(_))
    }

    pub(super) fn go_to_example(&self) -> &'static str {
        if self.counts_lines() {
            "a line such as 12 or file2.log:3, or step 12"
        } else {
            "a step such as 12, or line 12, or file2.log:3"
        }
    }

    pub(super) fn go_to_typed(&mut self, typed: &str) -> Result<()> {
        let Some(timeline) = self.timeline() else { return Ok(()) };
        let digits = typed.trim_end_matches(|c: char| c.is_ascii_digit() || c == ',' || c == '_').len();
        let number: u64 = typed[digits..]
            .replace([',', '_'], "")
            .parse()
            .ok()
            .with_context(|| format!("Type {}.", self.go_to_example()))?;
        let (index, what) = (timeline.index(), typed[..digits].trim_end_matches([' ', ':']));
        let here = self.selected_line().map_or((Side::Left, 0), |line| (line.side, index.location(line).0));
        if matches!(what, "step" | "s") || (what.is_empty() && !self.counts_lines()) {
            self.go_to(timeline.position_at(number));
            return Ok(());
        }
        let (side, file) = match what {
            "" | "line" | "l" => here,
            name => index.file_named(name).with_context(|| format!("No input file is called {name}."))?,
        };
        let line = index.line_at(side, file, number).context("That file has no lines.")?;
        if self.tab == Tab::Map && self.pages.is_empty() {
            self.go_to(Position::Map(line))
        } else {
            self.show_line(line)
        }
        Ok(())
    }

    /// Selects a line on the Input tab.
    pub(super) fn show_line(&mut self, line: LineId) {
        self.go_to(Position::Input);
        let view = self.view_mut();
        view.focus = line.side as usize;
        view.pane_mut().jump_to(line.ordinal);
    }

    pub(super) fn go_to_problem(&mut self, forwards: bool) -> Result<()> {
        let Some(timeline) = self.timeline() else { return Ok(()) };
        match timeline.exploration.problems.next_line(self.selected_line(), forwards)? {
            Some(line) => self.show_line(line),
            None => self.say("No line has a problem."),
        }
        Ok(())
    }

    pub(in crate::tui) fn is_followed(&self, link: Link) -> bool {
        let (Some(Followed { line, .. }), Some(stage)) = (&self.followed, &self.stage) else { return false };
        let key = stage.timeline.index().fate(*line).key();
        let subject = key.map(|key| Link::Subject(stage.timeline.exploration.drill.subject_of(key)));
        link == Link::Line(*line) || Some(link) == key.map(Link::Key) || Some(link) == subject
    }

    /// Takes the followed line, or else the selected one, to its next stage.
    pub(super) fn follow(&mut self) {
        let Some(timeline) = self.timeline() else { return };
        let is_elsewhere = |app: &Self| {
            app.view()
                .pane()
                .selected()
                .is_some_and(|entry| entry.link != Link::Nothing && !app.is_followed(entry.link))
        };
        let going_on =
            self.followed.as_ref().filter(|followed| followed.stop == (self.tab, self.position) && !is_elsewhere(self));
        let Some(line) = going_on.map(|followed| followed.line).or_else(|| self.selected_or_first_line()) else {
            return self.say("Select a line or a key to follow.");
        };
        let place =
            if self.pages.is_empty() && self.tab == Tab::of(self.position) { self.position } else { Position::Input };
        match (place, timeline.reading_of(line)) {
            (Position::Input, _) => self.go_to(Position::Map(line)),
            (Position::Map(_), Some((rank, _))) => self.go_to(Position::Shuffle(rank)),
            (Position::Shuffle(_), Some((rank, value))) => self.go_to(Position::Reduce { rank, value }),
            (Position::Reduce { .. }, Some((rank, _))) if place != timeline.end_of_key(rank) => {
                self.go_to(timeline.end_of_key(rank))
            }
            (Position::Reduce { .. } | Position::Merge, Some((rank, _))) => {
                self.show_in_result(&timeline, timeline.key_at(rank), line.side)
            }
            (Position::Result, _) => self.show_line(line),
            (_, None) => self.say(format!(
                "This line emits nothing, so it goes no further. {} steps on.",
                key_for(Action::Step(true))
            )),
        }
        self.followed = Some(Followed { line, stop: (self.tab, self.position) });
    }

    /// Selects the total that a key adds to, or would, and its subject beside it.
    fn show_in_result(&mut self, timeline: &Timeline, key: u32, side: Side) {
        let (index, drill) = (timeline.index(), &timeline.exploration.drill);
        self.go_to(Position::Result);
        self.standing =
            if index.rows_of(key) > 0 || index.is_matched(key) { Standing::Counted } else { Standing::OnlyOn(side) };
        let view = self.view_mut();
        if let Some(group) = index
            .likeliest_group(key)
            .and_then(|group| drill.group_number(&group))
            .filter(|_| index.plan().job.has_totals())
        {
            view.panes[TOTALS].jump_to(group as u64);
        }
        view.focus = SUBJECTS;
        view.panes[SUBJECTS].jump_to(0);
        view.panes[SUBJECTS].seek(Condition::StandsFor(Link::Subject(drill.subject_of(key))), 0, true);
    }
}
