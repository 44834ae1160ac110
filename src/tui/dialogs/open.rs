//! The dialogs that are open.

use anyhow::Result;

use super::overlay::Overlay;
use super::prompt::{Prompt, Purpose};
use crate::tui::widgets::Sentence;

#[derive(Default)]
pub struct Dialogs {
    pub overlay: Option<Overlay>,
    pub prompt: Option<Prompt>,
    /// Replaces the screen's sentence until the next key.
    pub notice: Option<Sentence>,
}

impl Dialogs {
    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Sentence::plain(text));
    }

    pub fn complain(&mut self, error: &anyhow::Error) {
        self.notice = Some(Sentence::of_error(error));
    }

    /// Returns the value of something that may have failed, or else says why there is none.
    pub fn report<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.inspect_err(|error| self.complain(error)).ok()
    }

    pub fn ask(&mut self, purpose: Purpose, label: impl Into<String>, example: impl Into<String>) {
        self.prompt = Some(Prompt::new(purpose, label, example));
    }
}
