//! Drawing a frame. It reads the app, and changes nothing.

use itertools::chain;
use ratatui::Frame;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::app::App;
use super::course::Course;
use super::keymap::spelled_hints;
use super::keys::Action;
use super::screens::{Painter, TABS};
use super::widgets::{Footer, draw_timeline, draw_title, tab_label, wrapped};
use crate::check::Misstep;
use crate::input::without_file_access;

/// Below this, only a plea for room is drawn.
const SMALLEST: (u16, u16) = (30, 12);
/// Offered on every screen, after its own.
const TABLE_ACTIONS: [Action; 6] = [
    Action::Find,
    Action::Filter,
    Action::Sort { descending: true },
    Action::CountValues,
    Action::Export,
    Action::Zoom,
];

pub fn draw(app: &App, frame: &mut Frame) {
    let App { theme, areas, navigator, dialogs, .. } = app;
    // The window has changed since it was measured, and a resize event is on its way.
    if frame.area() != areas.whole {
        return;
    }
    if areas.whole.width < SMALLEST.0 || areas.whole.height < SMALLEST.1 {
        let plea = wrapped("joinscope needs a larger window. q quits.", areas.whole.width, Style::new());
        return frame.render_widget(Paragraph::new(plea), areas.whole);
    }
    let trace = app.session.trace();
    draw_title(theme, trace.as_ref().map(|trace| trace.outline()), &app.worker.running(), areas.title, frame);
    frame.render_widget(Line::from_iter(tab_labels(app).flatten()), areas.tabs);
    match &app.course {
        Some(course) => course.panel(theme, dialogs.notice.as_ref(), areas.sentence).draw(theme, frame),
        None => {
            let urgent = dialogs.notice.clone().or_else(|| app.session.warning());
            urgent.as_ref().unwrap_or(&navigator.sentence).draw(theme, areas.sentence, frame);
        }
    }
    if let Some(trace) = &trace {
        draw_timeline(
            theme,
            trace.timeline(),
            navigator.position,
            navigator.next_step.is_some(),
            areas.timeline,
            frame,
        );
        without_file_access(|| {
            let painter = &mut Painter { theme, frame, followed: &app.follower.links(trace) };
            match navigator.zoomed_pane() {
                Some(pane) => painter.panes(&[pane], true),
                None => navigator.screen().draw(painter),
            }
        });
    }
    match &dialogs.prompt {
        Some(prompt) => prompt.draw(theme, areas.footer, frame),
        None => navigator.screen().typing_footer().unwrap_or_else(|| footer(app)).draw(theme, areas.footer, frame),
    }
    dialogs.overlay.iter().for_each(|overlay| overlay.draw(theme, frame));
    theme.finish(frame.buffer_mut());
}

/// The tab whose label is drawn in this column.
pub fn tab_at(app: &App, column: u16) -> Option<usize> {
    let mut end = 0;
    tab_labels(app).position(|label| {
        end += label.width();
        usize::from(column) < end
    })
}

fn tab_labels(app: &App) -> impl Iterator<Item = Line<'static>> {
    TABS[..app.navigator.tab_count()].iter().enumerate().map(|(index, tab)| {
        let mut label = tab_label(&app.theme, index, tab.name, index == app.navigator.tab, app.areas.tabs);
        label.extend(app.session.loaded.as_ref().and_then(|loaded| (tab.badge)(loaded, &app.theme)));
        label
    })
}

fn footer(app: &App) -> Footer {
    let (tab, screen) = (app.navigator.tab, app.navigator.screen());
    if let Some(overlay) = &app.dialogs.overlay {
        let leave = if app.session.awaits_a_choice() { Action::Quit.hint() } else { Action::Back.labelled("close") };
        return Footer { offered: spelled_hints(overlay.hints().chain([leave]), tab), always: Vec::new() };
    }
    let always = spelled_hints([Action::Help.hint(), Action::Quit.hint()], tab);
    let Some(trace) = app.session.trace() else { return Footer { offered: Vec::new(), always } };
    let undo = screen.focused().is_arranged().then(|| Action::Back.labelled("undo"));
    let unzoom = app.navigator.is_zoomed.then(|| Action::Zoom.labelled("all panes"));
    let own = app.course.as_ref().map_or_else(|| screen.hints(&trace), Course::hints);
    let parting = app.session.loaded.as_ref().and_then(|loaded| loaded.assessment.as_ref()?.parting.as_ref());
    let wrong = parting.map(|it| {
        Action::NextProblem(true).labelled(if it.misstep == Misstep::Failure { "failure" } else { "wrong step" })
    });
    let next_job = trace.scripts().is_ok_and(|it| it.recording.jobs.len() > 1).then(|| Action::NextJob.hint());
    let own = own.into_iter().filter(|hint| hint.action != Action::ChooseKey || trace.join().is_ok());
    let hints =
        chain!(undo, unzoom, wrong, next_job, own, TABLE_ACTIONS.map(Action::hint)).map(|hint| match hint.action {
            Action::Play if app.navigator.next_step.is_some() => Action::Play.labelled("pause"),
            _ => hint,
        });
    Footer { offered: spelled_hints(hints, tab), always }
}
