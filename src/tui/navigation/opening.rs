//! Opening the selected row.

use ratatui::layout::Rect;

use super::navigator::Navigator;
use crate::table::{Link, Tone};
use crate::text::{escape_invisible, fit};
use crate::trace::SharedTrace;
use crate::tui::dialogs::{Content, Dialogs, Overlay};
use crate::tui::screens::{Asked, DetailPage, LinesPage, ListingPage, Opened, Screen};

/// Of a longer cell, a record shows this many columns.
const WIDEST_CELL: usize = 4000;

/// `area` is the room that a page would have. Returns a row of the job before, if that is what is to be shown.
pub fn open_selection(
    navigator: &mut Navigator,
    trace: &SharedTrace,
    area: Rect,
    dialogs: &mut Dialogs,
) -> Option<u64> {
    navigator.screen().focused().selected_row()?;
    match navigator.screen_mut().open_row(trace) {
        Opened::Nothing => {}
        Opened::Record => dialogs.overlay = record(navigator.screen(), trace),
        Opened::Text(title, text) => dialogs.overlay = Some(Overlay::new(title, Content::Text(text))),
        Opened::EarlierOutput(row) => return Some(row),
        Opened::Line(line) => navigator.open_page(LinesPage::new(line, area)),
        Opened::Keys => explain_selection(navigator, trace, dialogs),
        Opened::Rows(table, filter) => navigator.open_page(ListingPage::filtered(table, filter)),
    }
    None
}

pub fn explain_selection(navigator: &mut Navigator, trace: &SharedTrace, dialogs: &mut Dialogs) {
    let asked = match (navigator.screen().focused().selected_link(), navigator.screen().selected_key(trace)) {
        (Link::Subject(subject), _) if let Ok(join) = trace.join() => Asked::subject(trace, join, subject),
        (Link::Key(key), _) | (_, Some(key)) => Asked::key(trace, key),
        (_, None) => return dialogs.say("This row has no key."),
    };
    navigator.open_page(DetailPage::new(asked, trace));
}

/// Every cell of the selected row, whole.
fn record(screen: &dyn Screen, trace: &SharedTrace) -> Option<Overlay> {
    let (pane, entry) = (screen.focused(), screen.focused().selected()?);
    let cells = pane.grid.headings.iter().zip(entry.cells()).enumerate().map(|(column, (heading, cell))| {
        let name = if entry.value(column) == cell { &heading.name } else { "text" };
        (format!("{name}: {}", escape_invisible(&fit(cell, WIDEST_CELL))), Tone::Plain)
    });
    let title = screen.selected_line().map_or_else(|| pane.full_title(), |line| trace.place(line));
    Some(Overlay::new(title, Content::Text(cells.collect())))
}
