//! Totals over time, as columns on a true time axis.

use anyhow::Result;
use chrono::Datelike;
use itertools::Itertools;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::symbols::bar;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::panel::framed;
use crate::table::{Role, Table};
use crate::text::{escape_controls, grouped_digits, width};
use crate::tui::theme::Theme;
use crate::value::Timestamp;

/// Fewer make no shape, and more take too long to read for a glance.
const POINTS: std::ops::RangeInclusive<u64> = 3..=200_000;
const WIDEST_COLUMN: u64 = 7;
const EIGHTHS: [&str; 9] = [
    " ",
    bar::ONE_EIGHTH,
    bar::ONE_QUARTER,
    bar::THREE_EIGHTHS,
    bar::HALF,
    bar::FIVE_EIGHTHS,
    bar::THREE_QUARTERS,
    bar::SEVEN_EIGHTHS,
    bar::FULL,
];

pub struct Chart {
    title: String,
    /// The first and last times, as the table writes them.
    ends: [String; 2],
    /// In order of time.
    points: Vec<Point>,
}

struct Point {
    row: u64,
    /// How many periods it lies after the first. Periods with no total leave gaps.
    period: u64,
    share: f64,
}

impl Chart {
    /// A chart of a table that has times, then numbers that are not negative, and bars.
    pub fn of(table: &dyn Table) -> Result<Option<Self>> {
        let headings = table.headings();
        if !POINTS.contains(&table.row_count()) || headings.get(1).is_none_or(|it| it.role != Role::Number) {
            return Ok(None);
        }
        let entries = table.entries(0..table.row_count())?;
        let timed = (0..).zip(&entries).filter(|(_, entry)| !entry.cell(0).is_empty());
        let point = |(row, entry): (u64, &crate::table::Entry)| {
            Some((moment(entry.cell(0))?, row, entry.bar.filter(|_| !entry.cell(1).starts_with('-'))?))
        };
        let Some(mut points) = timed.map(point).collect::<Option<Vec<_>>>() else { return Ok(None) };
        points.sort_by_key(|(time, ..)| *time);
        let step = points.iter().tuple_windows().map(|(a, b)| b.0 - a.0).min().filter(|step| *step > 0);
        let peak = points.iter().rev().max_by(|a, b| a.2.total_cmp(&b.2));
        let Some((step, peak)) = step.zip(peak.map(|(_, row, _)| &entries[*row as usize])) else { return Ok(None) };
        let title =
            format!("{} over time · peak {} at {}", headings[1].name, grouped_digits(peak.cell(1)), peak.cell(0));
        let ends = [points[0], points[points.len() - 1]].map(|(_, row, _)| entries[row as usize].cell(0).into());
        let placed = |(time, row, share): &(i64, u64, f64)| Point {
            row: *row,
            period: ((time - points[0].0) / step) as u64,
            share: *share,
        };
        Ok(Some(Self { title, ends, points: points.iter().map(placed).collect() }))
    }

    /// Its own area at the top of `area`, and the rest.
    pub fn split(area: Rect) -> [Rect; 2] {
        Layout::vertical([Constraint::Length((area.height * 2 / 5).min(14)), Constraint::Fill(1)]).areas(area)
    }

    /// Where periods outnumber the cells, a cell shows the highest of them, so that no peak is lost.
    pub fn draw(&self, theme: &Theme, selected: Option<u64>, area: Rect, buffer: &mut Buffer) {
        let inner = area.inner(Margin::new(2, 1));
        let (cells, periods) = (u64::from(inner.width), self.points.last().map_or(1, |last| last.period + 1));
        let used = cells.min(periods.saturating_mul(WIDEST_COLUMN));
        let cell_of = |period: u64| (u128::from(period) * u128::from(used) / u128::from(periods)) as usize;
        // Wide columns have a gap between them, and must then be equally wide.
        let (each, mut columns) = ((used / periods) as usize, vec![None; used as usize]);
        for point in self.points.iter().filter(|_| used > 0) {
            let first = cell_of(point.period);
            let end = if each > 2 { first + each - 1 } else { cell_of(point.period + 1).max(first + 1) };
            for column in &mut columns[first..end] {
                let (share, is_selected): &mut (f64, bool) = column.get_or_insert_default();
                (*share, *is_selected) = (share.max(point.share), *is_selected || selected == Some(point.row));
            }
        }
        let [first, last] = self.ends.each_ref().map(|end| format!(" {} ", escape_controls(end)));
        let axis = "─".repeat((used as usize + 2).saturating_sub(width(&first) + width(&last)).max(1));
        let axis = Line::from(Span::styled(first + &axis + &last, theme.faint));
        framed(theme, &self.title, area, false).title_bottom(axis).render(area, buffer);
        for (x, (share, is_selected)) in (inner.x..).zip(columns).filter_map(|(x, column)| Some((x, column?))) {
            let eighths = ((share * f64::from(inner.height) * 8.0).round() as usize).max((share > 0.0).into());
            for (level, y) in (inner.top()..inner.bottom()).rev().enumerate() {
                let symbol = EIGHTHS[eighths.saturating_sub(level * 8).min(8)];
                let symbol = if is_selected && symbol == " " { "·" } else { symbol };
                buffer[(x, y)].set_symbol(symbol).set_style(if is_selected { theme.warning } else { theme.accent });
            }
        }
    }
}

/// A time in seconds, or a month such as `2024-03` in months. Some logs give no year, or no date.
fn moment(label: &str) -> Option<i64> {
    let parsed = |text: String| Timestamp::parse(text.as_bytes(), None).ok();
    if label.len() == "2024-03".len() {
        return parsed(format!("{label}-01"))
            .map(|month| i64::from(month.date.year()) * 12 + i64::from(month.date.month()));
    }
    let stamp = ["", "2000-", "2000-01-01 "].into_iter().find_map(|start| parsed(format!("{start}{label}")))?;
    Some(stamp.in_zone(0).and_utc().timestamp())
}
