//! What surrounds every screen: the question, the tabs, the timeline and the footer.

use std::time::Duration;

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::{byte_size, commas, escape_controls, fit, width};
use crate::trace::{Outline, Phase, Position, Timeline};
use crate::tui::keys::{Action, key_for};
use crate::tui::theme::Theme;
use crate::tui::worker::{Running, Work, WorkKind};

/// Work that ends sooner than this is not worth a flicker.
const QUIET_WORK: Duration = Duration::from_millis(80);
/// In a narrower window, only the current tab is named.
const WIDTH_FOR_TAB_NAMES: u16 = 78;

/// The job's question, and beside it the work under way or else the job's name.
pub fn draw_title(theme: &Theme, outline: Option<&Outline>, running: &[Running], area: Rect, frame: &mut Frame) {
    let shown = running.iter().find(|task| task.work.kind == WorkKind::Loading || task.started.elapsed() > QUIET_WORK);
    let partial = outline.filter(|outline| outline.is_partial).map(|_| "partial figures".into());
    let status = match (shown.map(describe).into_iter().chain(partial).join(" · "), outline) {
        (status, _) if !status.is_empty() => Span::styled(format!("{status} "), theme.warning),
        (_, Some(outline)) => Span::styled(format!("{} ", fit(&escape_controls(&outline.name), 12)), theme.faint),
        (_, None) => Span::default(),
    };
    let name = Span::styled(" joinscope  ", theme.accent.bold());
    let question = escape_controls(outline.map_or("", |outline| &outline.question));
    let question = fit(&question, usize::from(area.width).saturating_sub(name.width() + status.width() + 1));
    frame.render_widget(Line::from(vec![name, Span::styled(question, Style::new().bold())]), area);
    frame.render_widget(Line::from(status).right_aligned(), area);
}

fn describe(Running { work: Work { doing, total, kind }, progress, started, .. }: &Running) -> String {
    match (total.filter(|total| *total > 0), progress.bytes()) {
        (Some(total), done) => format!("{doing} {}%", (done.saturating_mul(100) / total).min(99)),
        (None, done) if *kind == WorkKind::Loading && done > 0 => format!("{doing} {}", byte_size(done)),
        (None, _) if started.elapsed().as_secs() == 0 => format!("{doing}…"),
        (None, _) => format!("{doing} {} s", started.elapsed().as_secs()),
    }
}

pub fn tab_label(theme: &Theme, index: usize, name: &'static str, is_current: bool, bar: Rect) -> Line<'static> {
    let number = key_for(Action::Show(index));
    Line::from(match is_current {
        true => vec![Span::raw(" "), Span::styled(format!(" {number} {name} "), theme.accent.reversed().bold())],
        false if bar.width < WIDTH_FOR_TAB_NAMES => vec![Span::styled(format!(" {number}"), theme.faint)],
        false => vec![Span::styled(format!("  {number} "), theme.faint), Span::raw(name)],
    })
}

/// Each phase gets the same length, or a shuffle of thousands would vanish beside a map of millions.
pub fn draw_timeline(
    theme: &Theme,
    timeline: Timeline,
    position: Position,
    is_playing: bool,
    area: Rect,
    frame: &mut Frame,
) {
    let area = area.inner(Margin::new(1, 0));
    let (step, last) = (timeline.step_of(position), commas(timeline.last_step()));
    let counter = format!("{} {:>2$} of {last}", if is_playing { "play" } else { "step" }, commas(step), last.len());
    let phases = [("map", Phase::Map), ("shuffle", Phase::Shuffle), ("reduce", Phase::Reduce)]
        .map(|(name, phase)| (name, timeline.steps_of(phase)));
    let labels: usize = phases.iter().map(|(name, _)| name.len() + 2).sum();
    let length = usize::from(area.width).saturating_sub(labels + width(&counter) + 1) / phases.len();
    let mut spans = Vec::new();
    for (name, steps) in phases.into_iter().filter(|_| length > 1) {
        let is_here = steps.contains(&step);
        let share = step.saturating_sub(steps.start) as f64 / (steps.end - steps.start).saturating_sub(1).max(1) as f64;
        let done = if step >= steps.end { length } else { (share * (length - 1) as f64).round() as usize };
        spans.push(Span::styled(format!("{name} "), if is_here { theme.accent.bold() } else { theme.faint }));
        spans.push(Span::styled("━".repeat(done) + if is_here { "●" } else { "" }, theme.accent));
        spans.push(Span::styled("─".repeat(length - done - usize::from(is_here)) + " ", theme.faint));
    }
    frame.render_widget(Line::from(spans), area);
    frame.render_widget(Line::from(Span::styled(counter, theme.faint)).right_aligned(), area);
}

/// Keys with their labels.
#[derive(Default)]
pub struct Footer {
    /// Shown as far as there is room.
    pub offered: Vec<(&'static str, String)>,
    pub always: Vec<(&'static str, String)>,
}

impl Footer {
    pub fn draw(&self, theme: &Theme, area: Rect, frame: &mut Frame) {
        let hint = |(key, label): &(&str, String)| {
            [Span::styled(format!(" {key} "), theme.accent.bold()), Span::raw(format!("{} ", escape_controls(label)))]
        };
        let always = Line::from_iter(self.always.iter().flat_map(hint)).right_aligned();
        let mut room = usize::from(area.width).saturating_sub(always.width());
        let fitting = self.offered.iter().map(hint).take_while(|spans| {
            room.checked_sub(spans[0].width() + spans[1].width()).map(|left| room = left).is_some()
        });
        frame.render_widget(Line::from_iter(fitting.flatten()), area);
        frame.render_widget(always, area);
    }
}
