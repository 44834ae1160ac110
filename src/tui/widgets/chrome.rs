//! What surrounds every screen: the question, the tabs, the sentence, the timeline and the footer.

use std::time::Duration;

use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::{draw_panel, typed_lines, wrapped};
use crate::explore::{Timeline, question};
use crate::input::Severity;
use crate::text::{byte_size, commas, fit, tame, width};
use crate::tui::App;
use crate::tui::jobs::{Running, Work};
use crate::tui::keys::{Action, key_for};
use crate::tui::loader::LOADING;
use crate::tui::prompt::{Prompt, Purpose};
use crate::tui::screens::Tab;

/// Work that ends sooner than this is not worth a flicker.
const QUIET_WORK: Duration = Duration::from_millis(80);

pub fn draw(app: &App, frame: &mut Frame) {
    draw_title(app, frame);
    let tabs = Tab::ALL.into_iter().flat_map(|tab| tab_label(app, tab));
    frame.render_widget(Line::from_iter(tabs), app.areas.tabs);
    match app.lesson_panel() {
        Some(panel) => draw_panel(&app.theme, &panel, frame),
        None => draw_sentence(app, frame),
    }
    if let Some(stage) = &app.stage {
        draw_timeline(app, &stage.timeline, frame);
    }
    match &app.prompt {
        Some(prompt) if prompt.purpose != Purpose::Sql => draw_prompt(app, prompt, frame),
        _ => draw_footer(app, frame),
    }
}

fn draw_title(app: &App, frame: &mut Frame) {
    let (theme, area) = (&app.theme, app.areas.title);
    let is_partial = app.stage.as_ref().is_some_and(|stage| stage.timeline.index().is_partial);
    let mut running =
        app.jobs.running().into_iter().filter(|job| job.work.0 == LOADING || job.started.elapsed() > QUIET_WORK);
    let status =
        running.next().map(|job| describe(&job)).into_iter().chain(is_partial.then(|| "partial figures".into()));
    let status = match (status.collect::<Vec<_>>().join(" · "), &app.stage) {
        (status, _) if !status.is_empty() => Span::styled(format!("{status} "), theme.warning),
        (_, Some(stage)) => Span::styled(format!("{} ", fit(&tame(&stage.timeline.plan().job.name), 12)), theme.faint),
        (_, None) => Span::default(),
    };
    let asked = app.stage.as_ref().map(|stage| question(stage.timeline.plan())).unwrap_or_default();
    let name = Span::styled(" joinscope  ", theme.accent.bold());
    let asked =
        fit(&tame(&asked), usize::from(area.width).saturating_sub(name.width() + status.width() + 1)).into_owned();
    frame.render_widget(Line::from(vec![name, Span::styled(asked, Style::new().bold())]), area);
    frame.render_widget(Line::from(status).right_aligned(), area);
}

fn describe(Running { work: Work(doing, total), progress, started, .. }: &Running) -> String {
    match (total.filter(|total| *total > 0), progress.bytes()) {
        (Some(total), done) => format!("{doing} {}%", (done.saturating_mul(100) / total).min(99)),
        (None, done) if *doing == LOADING && done > 0 => format!("{doing} {}", byte_size(done)),
        (None, _) if started.elapsed().as_secs() == 0 => format!("{doing}…"),
        (None, _) => format!("{doing} {} s", started.elapsed().as_secs()),
    }
}

fn tab_label(app: &App, tab: Tab) -> Vec<Span<'static>> {
    let (theme, number) = (&app.theme, key_for(Action::Show(tab)));
    let mut spans = match tab == app.tab {
        true => {
            vec![Span::raw(" "), Span::styled(format!(" {number} {} ", tab.name()), theme.accent.reversed().bold())]
        }
        false if app.areas.tabs.width < 78 => vec![Span::styled(format!(" {number}"), theme.faint)],
        false => vec![Span::styled(format!("  {number} "), theme.faint), Span::raw(tab.name())],
    };
    if let (Tab::Problems, Some(stage)) = (tab, &app.stage) {
        let [errors, warnings] =
            [Severity::Error, Severity::Warning].map(|severity| stage.timeline.exploration.problems.count(severity));
        let (sign, count, style) =
            if errors > 0 { ("✗", errors, theme.error) } else { ("!", warnings, theme.warning) };
        let count = if count > 9999 { "9999+".into() } else { count.to_string() };
        spans.extend((errors + warnings > 0).then(|| Span::styled(format!(" {sign}{count}"), style)));
    }
    spans
}

/// The tab whose label is drawn in this column.
pub fn tab_at(app: &App, x: u16) -> Option<Tab> {
    let mut end = 0;
    Tab::ALL.into_iter().find(|tab| {
        end += Line::from(tab_label(app, *tab)).width();
        usize::from(x) < end
    })
}

fn draw_sentence(app: &App, frame: &mut Frame) {
    let area = app.areas.sentence.inner(Margin::new(1, 0));
    let (text, tone) = app.sentence();
    let mut lines: Vec<Line> = text.lines().flat_map(|line| wrapped(line, area.width, app.theme.tone(tone))).collect();
    if lines.len() > usize::from(area.height) {
        lines.truncate(area.height.into());
        if let Some(last) = lines.last_mut() {
            *last = Line::styled(fit(&format!("{last} …"), area.width.into()).into_owned(), last.style);
        }
    }
    frame.render_widget(Paragraph::new(lines), area);
}

/// Each stage gets the same length, or a shuffle of thousands would vanish beside a map of millions.
fn draw_timeline(app: &App, timeline: &Timeline, frame: &mut Frame) {
    let (theme, area) = (&app.theme, app.areas.timeline.inner(Margin::new(1, 0)));
    let (step, last) = (timeline.step_of(app.position), commas(timeline.last_step()));
    let counter =
        format!("{} {:>2$} of {last}", if app.is_playing() { "play" } else { "step" }, commas(step), last.len());
    let [map, shuffle, reduce, _, result] = timeline.stage_starts();
    let stages = [("map", map..shuffle), ("shuffle", shuffle..reduce), ("reduce", reduce..result)];
    let labels: usize = stages.iter().map(|(name, _)| name.len() + 2).sum();
    let length = usize::from(area.width).saturating_sub(labels + width(&counter) + 1) / stages.len();
    let mut spans = Vec::new();
    for (name, steps) in stages.into_iter().filter(|_| length > 1) {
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

fn draw_footer(app: &App, frame: &mut Frame) {
    let hint = |(key, label): &(&str, String)| {
        [Span::styled(format!(" {key} "), app.theme.accent.bold()), Span::raw(format!("{} ", tame(label)))]
    };
    let (hints, always) = app.hints();
    let always = Line::from_iter(always.iter().flat_map(hint)).right_aligned();
    let mut room = usize::from(app.areas.footer.width).saturating_sub(always.width());
    let fitting = hints
        .iter()
        .map(hint)
        .take_while(|spans| room.checked_sub(spans[0].width() + spans[1].width()).map(|left| room = left).is_some());
    frame.render_widget(Line::from_iter(fitting.flatten()), app.areas.footer);
    frame.render_widget(always, app.areas.footer);
}

fn draw_prompt(app: &App, prompt: &Prompt, frame: &mut Frame) {
    let area = app.areas.footer;
    let label =
        Span::styled(format!(" {} ", fit(&tame(&prompt.label), usize::from(area.width) - 8)), app.theme.accent.bold());
    let typed = Rect { x: area.x + label.width() as u16, width: area.width - label.width() as u16, ..area };
    let (lines, (x, row)) = typed_lines(&prompt.input, typed.width);
    let text = match prompt.input.value() {
        "" => Span::styled(tame(&prompt.example).into_owned(), app.theme.faint),
        _ => Span::raw(lines[usize::from(row)].clone()),
    };
    frame.render_widget(Line::from(vec![label, text]), area);
    frame.set_cursor_position((typed.x + x, area.y));
}
