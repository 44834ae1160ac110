//! A text box. It takes every key until Esc or Enter.

use std::path::PathBuf;

use tui_input::Input;

use crate::explore::LineId;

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

    pub fn is_question(&self) -> bool {
        matches!(self.purpose, Purpose::Overwrite(_) | Purpose::EditHugeFile(_))
    }
}
