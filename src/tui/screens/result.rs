//! Tab 5: the totals, beside who is behind the selected one.

use anyhow::Result;
use itertools::{Itertools, chain};
use ratatui::layout::{Constraint, Rect};

use super::chart_slot::ChartSlot;
use super::context::{Context, Narrator};
use super::input::LINE_ACTIONS;
use super::output::{OutputScreen, assessment_badge};
use super::screen::{Opened, Painter, Screen};
use super::tab::Tab;
use crate::input::LineId;
use crate::job::{Aspect, Condition};
use crate::report::account_of_key;
use crate::table::{Link, RowCondition, Tone};
use crate::text::{capitalised, plural};
use crate::trace::{Partner, Phase, SharedTrace, SubjectFilter};
use crate::tui::keys::{Action, Binding, Hint, LOOKING_CLOSER, bind, key_for};
use crate::tui::launch::ScreenCommand;
use crate::tui::widgets::{Pane, Sentence, side_by_side};
use crate::value::find_name;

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
const PEAK: Action = Action::Own(2);
const KEYS: &[Binding] = &[bind(
    LOOKING_CLOSER,
    &[("i", ONLY_LEFT, ""), ("s", ONLY_RIGHT, ""), ("p", PEAK, "peak")],
    "Result: misses; the peak",
)];

#[derive(Default)]
struct ResultScreen {
    totals: Pane,
    /// With one input, the total's lines.
    subjects: Pane,
    filter: SubjectFilter,
    chart: ChartSlot,
    seeks_peak: bool,
    /// The load whose largest total the cursor was put on, and its row. The cursor follows it into the next load.
    peak: Option<(u64, u64)>,
    narrator: Narrator,
}

impl ResultScreen {
    fn keep_to_peak(&mut self, cx: &Context) {
        self.peak.take_if(|(_, row)| *row != self.totals.cursor);
        let is_outdated = self.peak.is_some_and(|(generation, _)| generation != cx.generation());
        if let (true, Ok(join)) = (std::mem::take(&mut self.seeks_peak) || is_outdated, cx.trace().join()) {
            self.totals.jump_to(join.largest_total().unwrap_or(0) as u64);
            self.peak = Some((cx.generation(), self.totals.cursor));
        }
    }

    fn show_subjects(&mut self, cx: &Context, area: Rect) {
        let (outline, filter) = (cx.trace().outline(), self.filter);
        let total = match outline.totals {
            Some(_) => self.totals.selected_row().map(|row| row as usize),
            None => Some(0),
        };
        let name = total.and_then(|total| cx.trace().join().ok()?.total(total)?.name);
        if outline.only_groups() {
            let title = format!("Lines behind {}", name.as_deref().unwrap_or("the result"));
            return cx.show(self.subjects.place(area, title), total, move |trace, _| {
                Ok(trace.lines_of_keys(
                    0,
                    &total.map_or(Ok(Vec::new()), |total| trace.join().map(|it| it.keys_behind(total)))?,
                ))
            });
        }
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
        self.totals.if_empty = match outline.only_groups() {
            true => format!("No line is kept. {} changes that.", key_for(Action::Amend(Aspect::Condition))),
            false => "The join is empty. Tab 6 lists near misses.".into(),
        };
        self.totals.caption.clone_from(&outline.summary);
        self.keep_to_peak(cx);
        // Lines are wide, so they get the whole screen once they are looked at.
        let (whole, shows_only_lines) = (area, outline.only_groups() && self.subjects.has_focus);
        let area = self.chart.arrange(cx, area, (), |trace| trace.result());
        let title = if outline.totals.is_some() { "Totals" } else { "Rows" };
        cx.show(self.totals.place(area, title), (), |trace, _| Ok(trace.result()));
        let wanted = self.totals.grid.wanted_width().saturating_add(10);
        let share = match outline.totals {
            None => Constraint::Percentage(62),
            Some(_) if outline.only_groups() => Constraint::Length(wanted.clamp(30, (area.width * 3 / 5).max(30))),
            Some(_) => Constraint::Percentage(if wanted > area.width / 2 { 54 } else { 48 }),
        };
        let [left, right] = if shows_only_lines { [Rect::ZERO, whole] } else { side_by_side(area, share) };
        self.totals.area = left;
        self.show_subjects(cx, right);
        if shows_only_lines {
            self.chart.hide();
        }

        let selected = self.focused().selected().map(|entry| (entry.link, entry.tone));
        let Some((Link::Subject(subject), tone)) = selected else { return self.narrator.narrate(cx) };
        let sentence = self.narrator.tell(cx, ("subject", subject), move |trace| account_of_subject(trace, subject));
        if tone == Tone::Warning { Sentence { tone, ..sentence } } else { sentence }
    }

    fn hints(&self, trace: &SharedTrace) -> Vec<Hint> {
        let outline = trace.outline();
        let amendments = [Aspect::Grouping, Aspect::Condition, Aspect::Measure].map(|it| Action::Amend(it).hint());
        match (outline.only_groups(), self.subjects.has_focus) {
            (true, true) => return LINE_ACTIONS.map(Action::hint).into(),
            (true, false) => return chain!([PEAK.hint(), Action::Open.labelled("lines")], amendments).collect(),
            (false, _) => {}
        }
        let open = match outline.totals {
            _ if self.subjects.has_focus => &format!("open {}", outline.subject_noun),
            Some(_) => "drill down",
            None => "open line",
        };
        let unmatched = |input| Action::Own(input).labelled(format!("no {}", outline.partner_noun(input)));
        let [group, keep, measure] = amendments;
        let join = Action::Amend(Aspect::Join).hint();
        vec![Action::Open.labelled(open), unmatched(0), unmatched(1), group, measure, Action::Export.hint(), join, keep]
    }

    fn draw(&self, painter: &mut Painter) {
        painter.panes(&self.panes(), true);
        self.chart.draw(&self.totals, painter);
    }

    fn open_row(&mut self, trace: &SharedTrace) -> Opened {
        if self.subjects.has_focus || trace.outline().totals.is_none() {
            return self.focused().selected_link().into();
        }
        let lines = self.focus(|screen| &mut screen.subjects);
        if trace.outline().only_groups() {
            lines.jump_to(0);
            // Picking the column that the job tests brings it into view.
            let tested = trace.outline().filters.last().and_then(|typed| Some(Condition::split(typed).ok()?.0));
            let names = lines.grid.headings.iter().map(|heading| heading.name.as_str());
            lines.column = tested.and_then(|name| find_name(name, names)).unwrap_or(lines.column);
        }
        Opened::Nothing
    }

    fn selected_key(&self, trace: &SharedTrace) -> Option<u32> {
        match self.totals.selected_row().filter(|_| trace.outline().only_groups() && trace.outline().totals.is_some()) {
            Some(total) => trace.join().ok()?.keys_behind(total as usize).pop(),
            None => trace.key_of(self.selected_line()?),
        }
    }

    fn press_own_key(&mut self, input: usize) {
        if Action::Own(input) == PEAK {
            self.seeks_peak = true;
            self.focus(|screen| &mut screen.totals);
            return;
        }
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
        let link = if trace.outline().only_groups() { Link::Line(line) } else { Link::Subject(join.subject_of(key)) };
        self.subjects.seek(RowCondition::StandsFor(link), 0, true);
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
