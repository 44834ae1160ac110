//! Which keys the footer offers, the most useful first.

use itertools::Itertools;

use crate::job::Side;
use crate::tui::App;
use crate::tui::keys::{Action, key_for};
use crate::tui::overlay::Content;
use crate::tui::screens::{ANSWER, SUBJECTS, Screen, Tab};

type Hints = Vec<(&'static str, String)>;

impl App {
    /// Those to show as far as there is room, and those to show always.
    pub(in crate::tui) fn hints(&self) -> (Hints, Hints) {
        let spelled = |hints: &[(Action, &str)]| {
            hints.iter().map(|(action, label)| (key_for(*action), (*label).to_owned())).collect_vec()
        };
        if self.prompt.is_some() {
            let keys = [("Enter", "run"), ("Tab", "complete"), ("↑↓", "history"), ("Esc", "leave")];
            return (keys.map(|(key, label)| (key, label.to_owned())).into(), Vec::new());
        }
        if let Some(overlay) = &self.overlay {
            let choose = matches!(overlay.content, Content::Menu { .. }).then_some((Action::Open, "choose"));
            let copy = overlay.to_copy.is_some().then_some((Action::Copy, "copy"));
            let leave = if self.needs_a_key() { (Action::Quit, "quit") } else { (Action::Back, "close") };
            return (spelled(&choose.into_iter().chain(copy).chain([leave]).collect_vec()), Vec::new());
        }
        let always = spelled(&[(Action::Help, "keys"), (Action::Quit, "quit")]);
        let Some(timeline) = self.timeline() else { return (Vec::new(), always) };
        let plan = timeline.plan();
        let [only_left, only_right] = Side::BOTH.map(|side| format!("no {}", plan.sides[side.other()].noun));
        let (view, subject) = (self.view(), format!("open {}", plan.drill.noun));

        let stepping = [(Action::Step(true), "next"), (Action::Step(false), "back")];
        let play = (Action::Play, if self.is_playing() { "pause" } else { "play" });
        let (follow, export, filter) =
            ((Action::Follow, "follow"), (Action::Export, "export"), (Action::Filter, "filter"));
        let (pane, back) = ((Action::NextPane(true), "pane"), (Action::Back, "back"));
        let own = match (&view.screen, &self.course) {
            (_, Some(course)) => {
                let onwards = (Action::Open, if course.is_asking() { "predict" } else { "continue" });
                vec![onwards, stepping[0], stepping[1], (Action::Lessons, "lessons")]
            }
            (Screen::Tab(Tab::Input), _) => vec![stepping[0], play, follow, (Action::Lessons, "lessons"), pane],
            (Screen::Tab(Tab::Map), _) => {
                vec![stepping[0], stepping[1], play, follow, (Action::NextKey(true), "skip ahead")]
            }
            (Screen::Tab(Tab::Shuffle), _) => {
                vec![
                    stepping[0],
                    stepping[1],
                    (Action::MoreReducers(true), "reducers"),
                    (Action::ChooseKey, "choose key"),
                    follow,
                    play,
                ]
            }
            (Screen::Tab(Tab::Reduce), _) => {
                vec![stepping[0], stepping[1], (Action::NextKey(true), "next key"), play, follow]
            }
            (Screen::Tab(Tab::Result), _) => {
                let open = if view.focus == SUBJECTS {
                    &subject[..]
                } else if plan.job.has_totals() {
                    "drill down"
                } else {
                    "open line"
                };
                vec![
                    (Action::Open, open),
                    (Action::Unmatched(Side::Left), &only_left),
                    (Action::Unmatched(Side::Right), &only_right),
                    export,
                ]
            }
            (Screen::Tab(Tab::Problems), _) => {
                vec![(Action::Open, "open"), (Action::Edit, "edit"), (Action::Reload, "reload"), export]
            }
            (Screen::Tab(Tab::Query), _) if view.focus == ANSWER => {
                vec![export, (Action::EditQuery, "edit SQL"), back, (Action::Open, "open")]
            }
            (Screen::Tab(Tab::Query), _) => vec![(Action::Open, "run"), (Action::EditQuery, "write SQL"), pane],
            (Screen::Counts { .. }, _) => vec![(Action::Open, "its rows"), back, export],
            (Screen::Detail(_), _) => vec![(Action::Open, "open"), back, pane, follow],
            (Screen::Lines(_) | Screen::Listing { .. }, _) => {
                vec![back, follow, (Action::Edit, "edit"), (Action::Why, "why")]
            }
        };
        let clear = view.pane().is_arranged().then_some((Action::Back, "undo"));
        let general = [
            (Action::Find, "find"),
            filter,
            (Action::Sort { descending: true }, "sort"),
            (Action::CountValues, "count values"),
            export,
        ];
        let hints = clear.into_iter().chain(own).chain(general).unique_by(|(action, _)| key_for(*action));
        (spelled(&hints.collect_vec()), always)
    }
}
