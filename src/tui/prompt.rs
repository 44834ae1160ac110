//! A text box. It takes every key until Esc or Enter.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use tui_input::Input;

use crate::explore::LineId;

/// As long as a query may be. A longer paste is a mistake.
const MOST_BYTES: usize = 32 << 10;

pub struct Prompt {
    pub purpose: Purpose,
    pub label: String,
    /// Shown while nothing is typed.
    pub example: String,
    pub input: Input,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Find,
    Filter,
    GoTo,
    Why,
    Key,
    Export,
    Sql,
    Prediction,
    /// A question that `y` answers.
    Overwrite(PathBuf),
    EditHugeFile(LineId),
}

impl Prompt {
    pub fn new(purpose: Purpose, label: impl Into<String>, example: impl Into<String>) -> Self {
        Self { purpose, label: label.into(), example: example.into(), input: Input::default() }
    }

    pub fn holding(self, text: impl Into<String>) -> Self {
        Self { input: Input::new(text.into()), ..self }
    }

    /// Inserts all of `text` at the cursor, or none of it.
    ///
    /// SQL keeps every character, since a line break ends a comment and may be part of a string. Other boxes are one line.
    pub fn paste(&mut self, text: &str) -> Result<()> {
        // Terminals send a pasted line break as CR.
        let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
        if self.purpose != Purpose::Sql {
            text = text.replace(char::is_control, " ");
        }
        let (before, after) = around_cursor(&self.input);
        ensure!(before.len() + text.len() + after.len() <= MOST_BYTES, "Nothing was pasted: the box holds 32 KiB.");
        let cursor = self.input.cursor() + text.chars().count();
        self.input = Input::new([before, &text, after].concat()).with_cursor(cursor);
        Ok(())
    }

    /// Moves the cursor to the end of the line above, or the start of the line below. Returns whether there is one.
    pub fn move_a_line(&mut self, up: bool) -> bool {
        let (before, after) = around_cursor(&self.input);
        let place = if up { before.rfind('\n') } else { after.find('\n').map(|at| before.len() + at + 1) };
        let Some(cursor) = place.map(|place| self.input.value()[..place].chars().count()) else { return false };
        self.input = std::mem::take(&mut self.input).with_cursor(cursor);
        true
    }

    pub fn is_question(&self) -> bool {
        matches!(self.purpose, Purpose::Overwrite(_) | Purpose::EditHugeFile(_))
    }
}

/// The text before the cursor, and the text after it.
pub fn around_cursor(input: &Input) -> (&str, &str) {
    let text = input.value();
    text.split_at(text.char_indices().nth(input.cursor()).map_or(text.len(), |(at, _)| at))
}
