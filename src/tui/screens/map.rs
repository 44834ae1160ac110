//! Tab 2: each line beside the key and value that it emits.

use ratatui::layout::Rect;

use super::{Context, View};
use crate::explore::{Position, views};

pub fn arrange(view: &mut View, cx: &Context, area: Rect) {
    let pane = view.panes[0].place(area, "The mapper reads a line, and emits a key and a value");
    if let Position::Map(line) = cx.position {
        let step = cx.timeline().map_step_of(line);
        pane.reached = Some(step);
        pane.track(step..step + 1);
    }
    pane.if_empty = "There are no lines to map.".into();
    cx.show(pane, (), |timeline, _| Ok(views::map_output(timeline)));
    view.narrate(cx);
}
