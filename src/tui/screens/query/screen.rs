//! The Query tab's panes and keys.

use std::sync::Arc;

use anyhow::Result;
use crossterm::event::KeyEvent;
use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::answer::{answer_in_words, answer_table, error_panel};
use super::console::Console;
use super::editor::{Editor, Typed};
use crate::input::Severity;
use crate::query::{QueryError, TableInfo};
use crate::table::{Role, Tone, computed};
use crate::trace::SharedTrace;
use crate::tui::history::History;
use crate::tui::keys::{Action, Hint, LOOKING_CLOSER, bind};
use crate::tui::launch::ScreenCommand;
use crate::tui::screens::chart_slot::ChartSlot;
use crate::tui::screens::context::Context;
use crate::tui::screens::screen::{Opened, Painter, Screen};
use crate::tui::screens::tab::Tab;
use crate::tui::theme::Theme;
use crate::tui::widgets::{Footer, Pane, Panel, Sentence, above_a_table, side_by_side, typed_lines, wrapped};

pub const QUERY_TAB: Tab = Tab {
    keys: &[bind(LOOKING_CLOSER, &[(EDIT_KEY, EDIT, "write SQL")], "Query: write SQL")],
    reads_whole_files: true,
    ..Tab::new("Query", |history| Box::new(QueryScreen::new(history.clone())))
};

const EDIT: Action = Action::Own(0);
const EDIT_KEY: &str = "i";
/// The box has this many lines, or more for a query that has line breaks.
const EDITOR_LINES: u16 = 2;
/// Opening a table shows this many of its rows.
const ROWS_OF_A_TABLE: usize = 1000;

struct QueryScreen {
    console: Console,
    /// Present while SQL is being typed.
    editor: Option<Editor>,
    /// The running query was typed, so a mistake in it brings the box back.
    was_typed: bool,
    /// Why the history could not be stored. It is shown until the next key.
    failed_save: Option<Sentence>,
    queries: Pane,
    answer: Pane,
    tables: Pane,
    chart: ChartSlot,
    /// The box, and whatever stands in for the answer.
    panels: Vec<Panel>,
}

impl QueryScreen {
    fn new(history: History) -> Self {
        let (editor, was_typed, failed_save, queries, answer, tables, chart, panels) = Default::default();
        Self { console: Console::new(history), editor, was_typed, failed_save, queries, answer, tables, chart, panels }
    }

    fn run(&mut self, sql: &str) {
        self.console.run(sql);
        self.was_typed = false;
        self.focus(|screen| &mut screen.answer).jump_to(0);
    }

    /// After a mistake in a typed query, puts the cursor on it: whatever is typed next is meant for the box.
    fn return_to_mistake(&mut self, cx: &Context) {
        let Some(outcome) = self.console.answer().filter(|_| self.was_typed) else { return };
        self.was_typed = false;
        if let Some(QueryError { offset, .. }) =
            outcome.err().filter(|_| !cx.is_prompting).and_then(|error| error.downcast_ref())
        {
            self.editor.get_or_insert_with(|| Editor::new(&self.console.sql, *offset));
        }
    }

    /// The box, at the top of `room`.
    fn editor_panel(&self, theme: &Theme, room: Rect) -> Panel {
        let typed = self.editor.as_ref().map(|editor| &editor.input);
        let (columns, sql) = (room.width.saturating_sub(4), typed.map_or(&*self.console.sql, |input| input.value()));
        let (lines, cursor) = match typed {
            Some(input) => {
                let (lines, cursor) = typed_lines(input, columns);
                (lines.into_iter().map(Line::raw).collect(), Some(cursor))
            }
            None if sql.is_empty() => {
                (wrapped(&format!("Press {EDIT_KEY} to write a query of your own."), columns, theme.faint), None)
            }
            None => (sql.lines().flat_map(|line| wrapped(line, columns, Style::new())).collect(), None),
        };
        let wanted = if sql.contains('\n') { lines.len().min(usize::from(room.height / 3)) as u16 } else { 0 };
        let height = wanted.max(EDITOR_LINES);
        let first = cursor.map_or(0, |(_, y)| y.saturating_sub(height - 1));
        let title = match lines.len() {
            all if all > height.into() => format!("SQL · lines {}-{} of {all}", first + 1, first + height),
            _ => "SQL".into(),
        };
        Panel {
            area: Rect { height: room.height.min(height + 2), ..room },
            title,
            lines: lines.into_iter().skip(first.into()).take(height.into()).collect(),
            is_focused: cursor.is_some(),
            cursor: cursor.map(|(x, y)| (x, y - first)),
        }
    }

    fn show_lists(&mut self, cx: &Context, area: Rect) {
        let (queries, tables) = (self.console.queries(), self.console.tables());
        let [above, below] = above_a_table(area, tables.len() as u64, area.height / 2);
        let (titles, texts): (Vec<_>, Vec<_>) = queries.into_iter().map(|query| (query.title, query.sql)).unzip();
        cx.show(self.queries.place(above, "Ready queries, then yours"), texts, move |_, _| {
            Ok(computed(vec![Role::Text.named("query")], titles.len(), move |row, entry| _ = entry.text(&titles[row])))
        });
        let describe = |table: &TableInfo| (table.name.clone(), typed_columns(table));
        let described = tables.iter().map(describe).collect_vec();
        cx.show(self.tables.place(below, "Tables"), tables.len(), move |_, _| {
            let headings = vec![Role::Key.named("table"), Role::Text.named("columns")];
            Ok(computed(headings, described.len(), move |row, entry| {
                _ = entry.text(&described[row].0).text(&described[row].1)
            }))
        });
    }

    fn show_answer(&mut self, cx: &Context, area: Rect) {
        self.answer.is_awaited = true;
        self.chart.hide();
        let waiting = |text| Panel::saying(area, "Answer", text, cx.theme.faint);
        let stand_in = match self.console.answer() {
            Some(Ok((answer, _))) => {
                // The pane keeps its answer alive, so no other can come to have its address.
                let (identity, answer) = (Arc::as_ptr(answer).addr(), Arc::clone(answer));
                let Some(index) = cx.loaded.join.as_ref().map(|join| Arc::clone(&join.index)) else { return };
                let own = (Arc::clone(&answer), Arc::clone(&index));
                let area = self.chart.arrange(cx, area, identity, move |_| answer_table(own.0, own.1));
                self.answer.place(area, "Answer").if_empty = "The query gives no rows.".into();
                return cx.show(&mut self.answer, identity, move |_, _| Ok(answer_table(answer, index)));
            }
            Some(Err(error)) => error_panel(cx.theme, &self.console.sql, error, area),
            None if self.console.sql.is_empty() => waiting("Enter runs the selected query. Its answer appears here."),
            None => waiting("Running… Ctrl+C cancels."),
        };
        self.answer.forget();
        self.panels.push(stand_in);
    }

    fn sentence(&self, cx: &Context) -> Sentence {
        let (console, row) = (&self.console, self.focused().selected_row().unwrap_or(0) as usize);
        let text = match (&self.editor, console.answer()) {
            (Some(editor), _) => Some(editor.completions.join("  ")),
            (_, Some(Ok((answer, took)))) if self.answer.has_focus => {
                return answer_in_words(
                    answer,
                    *took,
                    cx.loaded.join.as_ref().map_or(0, |join| join.problems.count(Severity::Error)),
                );
            }
            _ if self.answer.has_focus => None,
            _ if self.tables.has_focus => {
                console.tables().get(row).map(|it| format!("{}: {}", it.about, typed_columns(it)))
            }
            _ => console.queries().get(row).map(|query| query.sql.clone()),
        };
        Sentence { text: text.unwrap_or_default(), tone: Tone::Faint }
    }
}

impl Screen for QueryScreen {
    fn panes(&self) -> Vec<&Pane> {
        vec![&self.queries, &self.answer, &self.tables]
    }

    fn panes_mut(&mut self) -> Vec<&mut Pane> {
        vec![&mut self.queries, &mut self.answer, &mut self.tables]
    }

    fn arrange(&mut self, cx: &Context, area: Rect) -> Sentence {
        self.failed_save.take_if(|_| cx.is_retrying);
        if let Err(error) = self.console.save(cx.worker) {
            self.failed_save = Some(Sentence::of_error(&error));
        }
        self.console.refresh(cx);
        self.return_to_mistake(cx);

        let editor = self.editor_panel(cx.theme, area);
        let [_, rest] = Layout::vertical([Constraint::Length(editor.area.height), Constraint::Fill(1)]).areas(area);
        let fifths = if self.console.runs == 0 { 3 } else { 2 };
        let [left, right] = side_by_side(rest, Constraint::Length((area.width * fifths / 5).clamp(16, 56)));
        self.panels = vec![editor];
        self.show_lists(cx, left);
        self.show_answer(cx, right);
        self.failed_save.clone().unwrap_or_else(|| self.sentence(cx))
    }

    fn hints(&self, _: &SharedTrace) -> Vec<Hint> {
        match self.answer.has_focus {
            true => vec![Action::Export.hint(), EDIT.labelled("edit SQL"), Action::Back.hint(), Action::Open.hint()],
            false => vec![Action::Open.labelled("run"), EDIT.hint(), Action::NextPane(true).hint()],
        }
    }

    fn draw(&self, painter: &mut Painter) {
        painter.panes(&self.panes(), self.editor.is_none());
        self.chart.draw(&self.answer, painter);
        self.panels.iter().for_each(|panel| panel.draw(painter.theme, painter.frame));
    }

    fn open_row(&mut self, _: &SharedTrace) -> Opened {
        let row = self.focused().selected_row().unwrap_or(0) as usize;
        let query = match self.tables.has_focus {
            _ if self.answer.has_focus => return self.answer.selected_link().into(),
            true => self.console.tables().get(row).map(|table| table.first_rows(ROWS_OF_A_TABLE)),
            false => self.console.queries().get(row).map(|query| query.sql.clone()),
        };
        query.iter().for_each(|sql| self.run(sql));
        Opened::Nothing
    }

    fn press_own_key(&mut self, _: usize) {
        self.editor = Some(Editor::new(&self.console.sql, None));
    }

    fn go_back(&mut self, is_shown: bool) {
        if is_shown {
            self.focus(|screen| &mut screen.queries);
        }
    }

    fn command(&self) -> Option<ScreenCommand> {
        (!self.console.sql.is_empty()).then(|| ScreenCommand::Sql { query: self.console.sql.clone() })
    }

    fn typing_footer(&self) -> Option<Footer> {
        self.editor.as_ref().map(|_| Editor::footer())
    }

    fn type_key(&mut self, key: KeyEvent) {
        self.failed_save = None;
        let Some(mut editor) = self.editor.take() else { return };
        match editor.press(key, &self.console) {
            Typed::Edited => self.editor = Some(editor),
            Typed::Submitted => {
                self.run(editor.input.value());
                self.console.remember();
                self.was_typed = true;
            }
            Typed::Left => {}
        }
    }

    fn paste(&mut self, text: &str) -> Result<()> {
        self.editor.as_mut().map_or(Ok(()), |editor| editor.paste(text))
    }
}

fn typed_columns(table: &TableInfo) -> String {
    table.columns.iter().map(|(name, kind)| format!("{name} {kind}")).join(", ")
}
