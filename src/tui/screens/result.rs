//! Tab 5: the totals, beside who is behind the selected one.

use ratatui::layout::{Constraint, Rect};

use super::{Context, View, side_by_side};
use crate::explore::table::{Link, Tone};
use crate::explore::{Standing, account_of_key, group_name, views};
use crate::text::{capitalised, plural};

pub const TOTALS: usize = 0;
pub const SUBJECTS: usize = 1;

pub fn arrange(view: &mut View, cx: &Context, area: Rect) {
    let (exploration, plan) = (cx.exploration(), cx.timeline().plan());
    let has_totals = plan.job.has_totals();
    view.panes[TOTALS].if_empty = "The join is empty. Tab 6 lists near misses.".into();
    view.panes[TOTALS].caption = plan.summary();
    cx.show(view.panes[TOTALS].place(area, if has_totals { "Totals" } else { "Rows" }), (), move |timeline, _| {
        Ok(if has_totals {
            views::totals(&timeline.exploration)
        } else {
            views::joined_rows(&timeline.exploration.index)
        })
    });
    let is_wide = view.panes[TOTALS].grid.wanted_width().saturating_add(10) > area.width / 2;
    let [left, right] = side_by_side(
        area,
        Constraint::Percentage(if !has_totals {
            62
        } else if is_wide {
            54
        } else {
            48
        }),
    );
    view.panes[TOTALS].area = left;

    let group = if has_totals { view.panes[TOTALS].selected_row().map_or(usize::MAX, |row| row as usize) } else { 0 };
    let is_grouped = group < exploration.results.len() && exploration.results.group(group).next().is_some();
    let name = is_grouped.then(|| group_name(exploration.results.group_key(group)));
    let (subjects, standing) = (capitalised(&plural(&plan.drill.noun)), cx.standing);
    let title = match standing {
        Standing::Counted => format!("{subjects} behind {}", name.as_deref().unwrap_or("the result")),
        Standing::OnlyOn(side) => {
            let place = name.filter(|_| plan.sides.left.grouped.is_empty() && plan.sides.right.grouped.is_empty());
            format!(
                "{subjects} with no {}{}",
                plan.sides[side.other()].noun,
                place.map(|name| format!(" · {name}")).unwrap_or_default()
            )
        }
    };
    cx.show(view.panes[SUBJECTS].place(right, title), (group, standing), move |timeline, _| {
        Ok(views::subjects(&timeline.exploration, group, standing))
    });

    let Some(Link::Subject(subject)) = view.pane().selected().map(|entry| entry.link) else { return view.narrate(cx) };
    let has_two_names = view.pane().selected().is_some_and(|entry| entry.tone == Tone::Warning);
    view.tell(cx, ("subject", subject), move |timeline| {
        let keys = timeline.exploration.drill.keys_of(timeline.index(), subject);
        let conflict = keys.first().and_then(|key| timeline.index().label_conflict(*key));
        let accounts = || keys.iter().take(2).map(|key| account_of_key(timeline, *key)).collect::<Vec<_>>().join(" ");
        Ok(conflict.map_or_else(accounts, |conflict| capitalised(&conflict) + "."))
    });
    if has_two_names {
        view.sentence.1 = Tone::Warning;
    }
}
