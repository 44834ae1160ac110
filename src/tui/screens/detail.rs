//! A student, or any keys: the verdicts, the lines of each input, and the commonest values.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};

use super::context::{Context, Narrator};
use super::pages::counted_value;
use super::screen::{Opened, Painter, Screen};
use crate::report::account_of_key;
use crate::table::{Link, value_counts};
use crate::text::{capitalised, counted, plural};
use crate::trace::{Explanation, JoinDetail, RankedColumn, SharedTrace};
use crate::tui::keys::{Action, Hint};
use crate::tui::launch::ScreenCommand;
use crate::tui::widgets::{Pane, Panel, Sentence, side_by_side};
use crate::tui::worker::{Memo, Work};

/// Which keys the page is about.
#[derive(Clone, Hash)]
pub struct Asked {
    title: String,
    /// As `joinscope explain` takes them.
    typed: String,
    /// By their text, since their numbers change when the files are read again. With none, `typed` is looked up.
    keys: Option<Vec<String>>,
}

impl Asked {
    pub fn typed(typed: &str) -> Self {
        Self { title: typed.into(), typed: typed.into(), keys: None }
    }

    pub fn key(trace: &SharedTrace, key: u32) -> Self {
        let text = trace.key_text(key);
        Self { title: format!("Key {text}"), typed: text.clone(), keys: Some(vec![text]) }
    }

    pub fn subject(trace: &SharedTrace, join: &dyn JoinDetail, subject: u32) -> Self {
        let (name, keys) = (join.subject_name(subject), join.keys_of(subject));
        let keys = keys.into_iter().map(|key| trace.key_text(key)).collect_vec();
        let title = format!("{} {name}", capitalised(&trace.outline().subject_noun));
        Self { title, typed: if let [only] = &keys[..] { only.clone() } else { name }, keys: Some(keys) }
    }

    fn explain(&self, trace: &SharedTrace) -> Result<Explanation> {
        match &self.keys {
            Some(keys) => Ok(trace.explain_keys(keys.iter().filter_map(|text| trace.find_key(text)).collect())),
            None => trace.explain_text(&self.typed),
        }
    }
}

pub struct DetailPage {
    asked: Asked,
    explanation: Memo<u64, Arc<Explanation>>,
    /// One for each input.
    lines: Vec<Pane>,
    top_values: Pane,
    keys: Pane,
    /// Stands in for the panes until there is an explanation.
    placeholder: Option<Panel>,
    narrator: Narrator,
}

impl DetailPage {
    pub fn new(asked: Asked, trace: &SharedTrace) -> Self {
        let lines = trace.outline().inputs.iter().map(|_| Pane::default()).collect();
        let (explanation, top_values, keys, placeholder, narrator) = Default::default();
        Self { asked, explanation, lines, top_values, keys, placeholder, narrator }
    }

    /// From the top: the keys, the lines of each later input, and those of the first beside their commonest values.
    fn show_panes(&mut self, explanation: &Arc<Explanation>, cx: &Context, area: Rect) {
        let (outline, asked) = (cx.trace().outline(), &self.asked);
        let count = |input: usize| explanation.keys.iter().map(|key| cx.trace().values_from(*key, input)).sum::<u64>();
        let fitted = |rows: u64| Constraint::Length((rows.clamp(1, 100) as u16 + 3).min(area.height / 3).max(4));
        let key_rows = (explanation.keys.len() + explanation.related.len()) as u64;
        let heights = [key_rows].into_iter().chain((1..self.lines.len()).map(count)).map(fitted);
        let areas = Layout::vertical(heights.chain([Constraint::Fill(1)])).split(area);
        let ranked = outline.ranked.as_ref().filter(|ranked| count(ranked.input) > 0);
        let share = Constraint::Percentage(if ranked.is_some() { 62 } else { 100 });
        let [first_area, top_values_area] = side_by_side(areas[self.lines.len()], share);

        for (index, (pane, input)) in self.lines.iter_mut().zip(&outline.inputs).enumerate() {
            let (area, own) = (if index == 0 { first_area } else { areas[index] }, Arc::clone(explanation));
            pane.place(area, counted(count(index), &input.noun)).subtitle = Some(input.title.clone());
            cx.show(pane, asked, move |trace, _| Ok(trace.lines_of_keys(index, &own.keys)));
        }
        if let Some(&RankedColumn { ref name, input, column }) = ranked {
            let (pane, own) =
                (self.top_values.place(top_values_area, format!("Top {}", plural(name))), Arc::clone(explanation));
            cx.show(pane, asked, move |trace, progress| {
                value_counts(&*trace.lines_of_keys(input, &own.keys), column, progress)
            });
        }
        let own = Arc::clone(explanation);
        cx.show(self.keys.place(areas[0], &asked.title), asked, move |trace, _| Ok(trace.explained(&own)));
        if let Some(last) = self.lines.last_mut() {
            last.caption = explanation.conflicts.iter().map(|conflict| capitalised(&conflict.headline())).join(". ");
        }
    }
}

impl Screen for DetailPage {
    fn panes(&self) -> Vec<&Pane> {
        self.lines.iter().chain([&self.top_values, &self.keys]).collect()
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        self.lines.iter_mut().chain([&mut self.top_values, &mut self.keys]).collect()
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        let asked = self.asked.clone();
        let explain = move |trace: &SharedTrace| asked.explain(trace).map(Arc::new);
        let explanation = match cx.fetch(&mut self.explanation, Work::of("searching"), &self.asked, explain) {
            Some(Ok(explanation)) => Arc::clone(explanation),
            outcome => {
                let text = if let Some(Err(error)) = outcome { format!("{error:#}") } else { "…".into() };
                self.placeholder = Some(Panel::saying(area, &self.asked.title, &text, cx.theme.warning));
                return Sentence::default();
            }
        };
        self.placeholder = None;
        self.show_panes(&explanation, cx, area);
        let Link::Key(key) = self.keys.selected_link() else { return Sentence::default() };
        self.narrator.tell(cx, key, move |trace| Ok(account_of_key(trace, key)))
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        [Action::Open, Action::Back, Action::NextPane(true), Action::Follow].map(Action::hint).into()
    }

    fn draw(&self, painter: &mut Painter) {
        painter.panes(&self.panes(), true);
        self.placeholder.iter().for_each(|panel| panel.draw(painter.theme, painter.frame));
    }

    /// One of the commonest values narrows the lines to those that have it.
    fn open_row(&mut self, trace: &SharedTrace) -> Opened {
        let Some(ranked) = trace.outline().ranked.as_ref().filter(|_| self.top_values.has_focus) else {
            return self.focused().selected_link().into();
        };
        if let Some(filter) = counted_value(&self.top_values, ranked.column) {
            self.focus(|page| &mut page.lines[ranked.input]).rearrange(|pane| pane.filters = vec![filter]);
        }
        Opened::Nothing
    }

    fn command(&self) -> Option<ScreenCommand> {
        Some(ScreenCommand::Explain { key: self.asked.typed.clone() })
    }
}
