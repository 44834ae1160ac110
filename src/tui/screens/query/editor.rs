//! The box in which SQL is typed, and its keys.

use anyhow::Result;
use crossterm::event::{Event, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::console::Console;
use crate::tui::keys::spelling;
use crate::tui::widgets::{Footer, around_cursor, insert_pasted, with_line_feeds};

const COMPLETIONS_SHOWN: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum BoxAction {
    Run,
    Complete,
    /// A line of the query, or past its first or last line a query of the history.
    Move {
        up: bool,
    },
    Leave,
}

/// As `spelling` gives it, with its action.
type BoxKey = (&'static str, BoxAction);

/// As the footer spells and labels them, each with its keys.
const KEYS: [(&str, &str, &[BoxKey]); 4] = [
    ("Enter", "run", &[("Enter", BoxAction::Run)]),
    ("Tab", "complete", &[("Tab", BoxAction::Complete)]),
    ("↑↓", "history", &[("↑", BoxAction::Move { up: true }), ("↓", BoxAction::Move { up: false })]),
    ("Esc", "leave", &[("Esc", BoxAction::Leave), ("Ctrl+C", BoxAction::Leave)]),
];

pub struct Editor {
    pub input: Input,
    /// What could finish the word being typed.
    pub completions: Vec<String>,
    /// How far back in the history the box is.
    recalled: usize,
}

/// What a key did to the box.
pub enum Typed {
    Edited,
    Submitted,
    Left,
}

impl Editor {
    /// The cursor goes to this byte, or else to the end.
    pub fn new(sql: &str, offset: Option<usize>) -> Self {
        let cursor = sql.char_indices().take_while(|(at, _)| offset.is_none_or(|offset| *at < offset)).count();
        Self { input: Input::new(sql.into()).with_cursor(cursor), completions: Vec::new(), recalled: 0 }
    }

    pub fn footer() -> Footer {
        Footer { offered: KEYS.map(|(keys, label, _)| (keys, label.to_owned())).into(), always: Vec::new() }
    }

    pub fn press(&mut self, key: KeyEvent, console: &Console) -> Typed {
        let spelled = spelling(key);
        match KEYS.iter().flat_map(|(.., keys)| *keys).find(|(key, _)| *key == spelled).map(|(_, action)| *action) {
            Some(BoxAction::Run) if !self.input.value().trim().is_empty() => return Typed::Submitted,
            Some(BoxAction::Run | BoxAction::Leave) => return Typed::Left,
            Some(BoxAction::Move { up }) => self.move_a_line(up).unwrap_or_else(|| self.recall(console, up)),
            action @ (Some(BoxAction::Complete) | None) => {
                self.input.handle_event(&Event::Key(key));
                self.complete(console, action.is_some());
            }
        }
        Typed::Edited
    }

    /// Every character is kept, since a line break ends a comment and may be part of a string.
    pub fn paste(&mut self, text: &str) -> Result<()> {
        insert_pasted(&mut self.input, &with_line_feeds(text))
    }

    /// Moves the cursor to the end of the line above or the start of the line below, if there is one.
    fn move_a_line(&mut self, up: bool) -> Option<()> {
        let (before, after) = around_cursor(&self.input);
        let offset = if up { before.rfind('\n')? } else { before.len() + after.find('\n')? + 1 };
        let cursor = self.input.value()[..offset].chars().count();
        self.input = std::mem::take(&mut self.input).with_cursor(cursor);
        Some(())
    }

    /// Replaces the text with an older or newer query.
    fn recall(&mut self, console: &Console, older: bool) {
        let entries = console.history.entries();
        self.recalled = if older { entries.len().min(self.recalled + 1) } else { self.recalled.saturating_sub(1) };
        self.input = Input::new(entries.get(entries.len() - self.recalled).cloned().unwrap_or_default());
    }

    /// Lists what could finish the word before the cursor and, if asked to, puts the likeliest in.
    fn complete(&mut self, console: &Console, inserts: bool) {
        let Some(database) = console.database() else { return };
        let (before, after) = around_cursor(&self.input);
        let (start, mut completions) = database.complete(before);
        if let Some(best) = completions.first().filter(|_| inserts) {
            let before = format!("{}{best}", &before[..start]);
            self.input = Input::new(format!("{before}{after}")).with_cursor(before.chars().count());
            completions.clear();
        }
        completions.truncate(COMPLETIONS_SHOWN);
        self.completions = completions;
    }
}
