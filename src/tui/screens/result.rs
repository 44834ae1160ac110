//! Tab 5: the totals, beside who is behind the selected one.

use anyhow::Result;
use itertools::Itertools;
use ratatui::layout::{Constraint, Rect};

use super::context::{Context, Narrator};
use super::output::{OutputScreen, assessment_badge};
use super::screen::{Opened, Screen};
use super::tab::Tab;
use crate::input::LineId;
use crate::report::account_of_key;
use crate::table::{Link, RowCondition, Tone};
use crate::text::{capitalised, plural};
use crate::trace::{Partner, Phase, SharedTrace, SubjectFilter};
use crate::tui::keys::{Action, Binding, Hint, LOOKING_CLOSER, bind};
use crate::tui::launch::ScreenCommand;
use crate::tui::widgets::{Pane, Sentence, side_by_side};

pub const RESULT_TAB: Tab = Tab {
    keys: KEYS,
    badge: assessment_badge,
    ..Tab::new("Result", |_| Box::new(ResultScreen::default()))
        .of_phase(Phase::Result)
        .or_for_scripts(|_| Box::new(OutputScreen::default()))
};

/// Each lists the unmatched subjects of the input with its number.
const ONLY_LEFT: Action = Action::Own(0);
const ONLY_RIGHT: Action = Action::Own(1);
const KEYS: &[Binding] =
    &[bind(LOOKING_CLOSER, &[("i", ONLY_LEFT, ""), ("s", ONLY_RIGHT, "")], "Result: left, right misses")];

#[derive(Default)]
struct ResultScreen {
    totals: Pane,
    subjects: Pane,
    filter: SubjectFilter,
    narrator: Narrator,
}

impl ResultScreen {
    fn show_subjects(&mut self, cx: &Context, area: Rect) {
        let (outline, filter) = (cx.trace().outline(), self.filter);
        let total = match outline.totals {
            Some(_) => self.totals.selected_row().map(|row| row as usize),
            None => Some(0),
        };
        let name = total.and_then(|total| cx.trace().join().ok()?.total(total)?.name);
        let subjects = capitalised(&plural(&outline.subject_noun));
        let (title, subtitle) = match filter {
            SubjectFilter::Counted => (format!("{subjects} behind {}", name.as_deref().unwrap_or("the result")), None),
            SubjectFilter::Unmatched(input) => (
                format!("{subjects} with no {}", outline.partner_noun(input)),
                name.filter(|_| outline.key_decides_total),
            ),
        };
        self.subjects.place(area, title).subtitle = subtitle;
        cx.show(&mut self.subjects, (total, filter), move |trace, _| Ok(trace.join()?.subjects(total, filter)));
    }
}

impl Screen for ResultScreen {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.totals, &self.subjects]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.totals, &mut self.subjects]
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        let outline = cx.trace().outline();
        self.totals.if_empty = "The join is empty. Tab 6 lists near misses.".into();
        self.totals.caption.clone_from(&outline.summary);
        let title = if outline.totals.is_some() { "Totals" } else { "Rows" };
        cx.show(self.totals.place(area, title), (), |trace, _| Ok(trace.result()));
        let share = match outline.totals {
            None => 62,
            Some(_) if self.totals.grid.wanted_width().saturating_add(10) > area.width / 2 => 54,
            Some(_) => 48,
        };
        let [left, right] = side_by_side(area, Constraint::Percentage(share));
        self.totals.area = left;
        self.show_subjects(cx, right);

        let selected = self.focused().selected().map(|entry| (entry.link, entry.tone));
        let Some((Link::Subject(subject), tone)) = selected else { return self.narrator.narrate(cx) };
        let sentence = self.narrator.tell(cx, ("subject", subject), move |trace| account_of_subject(trace, subject));
        if tone == Tone::Warning { Sentence { tone, ..sentence } } else { sentence }
    }

    fn hints(&self, trace: &SharedTrace) -> Vec<Hint> {
        let outline = trace.outline();
        let open = match outline.totals {
            _ if self.subjects.has_focus => &format!("open {}", outline.subject_noun),
            Some(_) => "drill down",
            None => "open line",
        };
        let unmatched = |input| Action::Own(input).labelled(format!("no {}", outline.partner_noun(input)));
        vec![Action::Open.labelled(open), unmatched(0), unmatched(1), Action::Export.hint()]
    }

    fn open_row(&mut self, trace: &SharedTrace) -> Opened {
        if self.subjects.has_focus || trace.outline().totals.is_none() {
            return self.focused().selected_link().into();
        }
        self.focus(|screen| &mut screen.subjects);
        Opened::Nothing
    }

    fn press_own_key(&mut self, input: usize) {
        let unmatched = SubjectFilter::Unmatched(input);
        self.filter = if self.filter == unmatched { SubjectFilter::Counted } else { unmatched };
        self.focus(|screen| &mut screen.subjects).jump_to(0);
    }

    fn go_back(&mut self, is_shown: bool) {
        self.filter = SubjectFilter::Counted;
        if is_shown {
            self.focus(|screen| &mut screen.totals);
        }
    }

    /// Selects the total that the line's key adds to, or would, and its subject beside it.
    fn select_line(&mut self, line: LineId, trace: &SharedTrace) {
        let (Some(key), Ok(join)) = (trace.key_of(line), trace.join()) else { return };
        let verdict = join.verdict(key);
        let is_counted = verdict.rows > 0 || verdict.partner == Partner::Found;
        self.filter = if is_counted { SubjectFilter::Counted } else { SubjectFilter::Unmatched(line.input) };
        if let Some(total) = trace.outline().totals.and_then(|_| join.total_of(key)) {
            self.totals.jump_to(total as u64);
        }
        self.focus(|screen| &mut screen.subjects).jump_to(0);
        self.subjects.seek(RowCondition::StandsFor(Link::Subject(join.subject_of(key))), 0, true);
    }

    fn command(&self) -> Option<ScreenCommand> {
        Some(ScreenCommand::Run)
    }

    fn is_repeatable(&self) -> bool {
        !self.subjects.has_focus
    }
}

/// Its conflicting labels, or else what comes of its first keys.
fn account_of_subject(trace: &SharedTrace, subject: u32) -> Result<String> {
    let join = trace.join()?;
    let keys = join.keys_of(subject);
    Ok(match keys.first().and_then(|key| join.label_conflict(*key)) {
        Some(conflict) => capitalised(&format!("{conflict}.")),
        None => keys.iter().take(2).map(|key| account_of_key(trace, *key)).join(" "),
    })
}
