//! A student, or any keys: the verdicts, the lines on both sides, and the commonest values.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};

use super::{Context, View, side_by_side};
use crate::explore::table::{Link, value_counts};
use crate::explore::{Explanation, Index, account_of_key, views};
use crate::job::Side;
use crate::join::{key, shuffle};
use crate::text::{counted, plural};
use crate::tui::jobs::Work;
use crate::tui::widgets::{Panel, wrapped};

const KEYS: usize = 3;
const TOP_VALUES: usize = 2;

/// Keys by their text, since their numbers change when the files are read again.
#[derive(Clone, Hash)]
pub struct Asked {
    pub title: String,
    /// With none, the title is what the user typed.
    pub keys: Option<Vec<Vec<u8>>>,
}

impl Asked {
    /// What `joinscope explain` would be given: the one key, or the first part that several share.
    pub fn as_typed(&self) -> String {
        match self.keys.as_deref() {
            Some([key]) => shuffle::key_text(key),
            Some([first, ..]) => key::shown(key::part(first, 0)),
            _ => self.title.clone(),
        }
    }

    fn explain(&self, index: &Index) -> anyhow::Result<Explanation> {
        match &self.keys {
            Some(keys) => Ok(Explanation::of_keys(index, keys.iter().filter_map(|key| index.find_key(key)).collect())),
            None => Explanation::of_text(index, &self.title),
        }
    }
}

pub fn arrange(asked: &Asked, view: &mut View, cx: &Context, area: Rect) {
    let (index, own) = (Arc::clone(&cx.exploration().index), asked.clone());
    let explanation = match view
        .explanation
        .get(cx.jobs, cx.stamp(asked), Work("searching", None), move |_| own.explain(&index).map(Arc::new))
    {
        Some(Ok(explanation)) => Arc::clone(explanation),
        outcome => {
            let text =
                outcome.and_then(|outcome| outcome.as_ref().err()).map_or("…".into(), |error| format!("{error:#}"));
            let lines = wrapped(&text, area.width.saturating_sub(4), cx.theme.warning);
            return view.panels.push(Panel { area, title: asked.title.clone(), lines, ..Panel::default() });
        }
    };
    let (index, plan) = (cx.timeline().index(), cx.timeline().plan());
    let count = |side: Side| explanation.keys.iter().map(|key| index.lines(*key)[side]).sum::<u64>();
    let fitted = |rows: u64| Constraint::Length((rows.clamp(1, 100) as u16 + 3).min(area.height / 3).max(4));
    let key_rows = (explanation.keys.len() + explanation.related.len()) as u64;
    let [top, middle, bottom] =
        Layout::vertical([fitted(key_rows), fitted(count(Side::Right)), Constraint::Fill(1)]).areas(area);
    let ranked = plan.drill.rank.filter(|(side, column)| count(*side) > 0 && *column < plan.sides[*side].columns.len());
    let [left_area, ranks_area] = side_by_side(bottom, Constraint::Percentage(if ranked.is_some() { 62 } else { 100 }));

    for (side, area) in [(Side::Left, left_area), (Side::Right, middle)] {
        let (pane, own) = (&mut view.panes[side as usize], Arc::clone(&explanation));
        pane.place(
            area,
            format!("{} · {}", counted(count(side), &plan.sides[side].noun), index.task.inputs[side].title()),
        );
        cx.show(pane, asked, move |timeline, _| Ok(views::lines_of_keys(&timeline.exploration, side, &own.keys)));
    }
    if let Some((side, column)) = ranked {
        let (own, title) = (Arc::clone(&explanation), format!("Top {}", plural(plan.sides[side].column_name(column))));
        cx.show(view.panes[TOP_VALUES].place(ranks_area, title), asked, move |timeline, progress| {
            let lines = views::lines_of_keys(&timeline.exploration, side, &own.keys);
            value_counts(&*lines, views::column_of_lines(&timeline.exploration, side, column), progress)
        });
    }
    let shown = Arc::clone(&explanation);
    cx.show(view.panes[KEYS].place(top, &asked.title), asked, move |timeline, _| {
        Ok(views::explained_keys(timeline, &shown))
    });

    let remarks = explanation.remarks(index);
    view.panes[Side::Right as usize].caption = remarks.iter().filter_map(|remark| remark.split(':').next()).join(". ");
    if let Some(Link::Key(key)) = view.panes[KEYS].selected().map(|entry| entry.link) {
        view.tell(cx, key, move |timeline| Ok(account_of_key(timeline, key)));
    }
}
