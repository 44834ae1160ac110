//! Tab 1: both logs, side by side.

use ratatui::layout::{Constraint, Rect};

use super::{Context, View, side_by_side};
use crate::explore::table::{Link, Tone};
use crate::explore::views;
use crate::input::Severity;
use crate::job::Side;
use crate::text::{base_name, capitalised, commas};
use crate::tui::keys::{Action, key_for};
use crate::tui::pane::Pane;

pub fn arrange(view: &mut View, cx: &Context, area: Rect) {
    // The widths come from the rows, so those are fetched first.
    for side in Side::BOTH {
        show_side(&mut view.panes[side as usize], side, cx, area);
    }
    let [left, right] = [0, 1].map(|pane| u32::from(view.panes[pane].grid.wanted_width()));
    let share = (100 * left / (left + right)).clamp(40, 60) as u16;
    [view.panes[0].area, view.panes[1].area] = side_by_side(area, Constraint::Percentage(share));

    if !tell_of_problem(view, cx) {
        view.narrate(cx);
        let invitation =
            format!("Press {} to watch MapReduce work it out, one step at a time.", key_for(Action::Step(true)));
        view.sentence.0 = format!("{}\n{invitation}", view.sentence.0.lines().next().unwrap_or_default());
    }
}

pub fn arrange_one_side(side: Side, view: &mut View, cx: &Context, area: Rect) {
    show_side(&mut view.panes[0], side, cx, area);
    if !tell_of_problem(view, cx) {
        view.sentence = (cx.timeline().index().accounts[side].total().to_string(), Tone::Plain);
    }
}

fn show_side(pane: &mut Pane, side: Side, cx: &Context, area: Rect) {
    let index = cx.timeline().index();
    let input = &index.task.inputs[side];
    pane.place(area, format!("{} · {}", index.plan().sides[side].name, base_name(&input.title())));
    pane.if_empty = "No lines.".into();
    cx.show(pane, side, move |timeline, _| Ok(views::input_lines(&timeline.exploration, side)));
    let left_out = index.accounts[side].total().left_out;
    let marks = match pane.grid.entries.iter().any(|entry| entry.tone == Tone::Warning) {
        _ if left_out > 0 => format!(", {} left out", commas(left_out)),
        true => ", ! warning".into(),
        false => String::new(),
    };
    pane.caption = input.summary() + &marks;
}

/// Makes the sentence the selected line's worst problem, if it has one.
fn tell_of_problem(view: &mut View, cx: &Context) -> bool {
    let selected = view.pane().selected().filter(|entry| matches!(entry.tone, Tone::Error | Tone::Warning));
    let Some(Link::Line(line)) = selected.map(|entry| entry.link) else { return false };
    let Some(finding) = view.findings(cx, line).first().cloned() else { return false };
    let tone = if finding.problem.kind.severity() == Severity::Error { Tone::Error } else { Tone::Warning };
    view.sentence = (format!("{}. {}", capitalised(&finding.problem.message), finding.effect), tone);
    true
}
