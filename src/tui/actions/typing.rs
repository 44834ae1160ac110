//! Keys in a text box.

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::backend::crossterm::EventHandler;

use crate::query::QueryError;
use crate::tui::prompt::{Prompt, Purpose};
use crate::tui::screens::{Asked, Tab};
use crate::tui::{App, Effect};

impl App {
    pub(super) fn type_key(&mut self, key: KeyEvent, is_interrupt: bool) -> Option<Effect> {
        let mut prompt = self.prompt.take()?;
        match (key.code, &prompt.purpose) {
            (KeyCode::Char('y' | 'Y'), Purpose::Overwrite(path)) => self.start_export(path.clone()),
            (KeyCode::Char('y' | 'Y'), Purpose::EditHugeFile(line)) => return self.edit(*line),
            _ if is_interrupt || key.code == KeyCode::Esc || prompt.is_question() => self.dismiss_prompt(),
            (KeyCode::Enter, _) => self.submit(&prompt.purpose, prompt.input.value().trim()),
            (KeyCode::Up | KeyCode::Down, Purpose::Sql) => {
                if !prompt.move_a_line(key.code == KeyCode::Up) {
                    self.console.recall(&mut prompt.input, key.code == KeyCode::Up);
                }
                self.prompt = Some(prompt);
            }
            _ => {
                prompt.input.handle_event(&Event::Key(key));
                if prompt.purpose == Purpose::Sql {
                    self.console.complete(&mut prompt.input, key.code == KeyCode::Tab);
                }
                self.prompt = Some(prompt);
            }
        }
        None
    }

    pub(super) fn paste(&mut self, text: &str) {
        if let Some(prompt) = self.prompt.as_mut().filter(|prompt| !prompt.is_question()) {
            let pasted = prompt.paste(text);
            self.attempt(|_| pasted);
        }
    }

    pub(super) fn edit_query(&mut self) {
        self.pages.clear();
        self.console.start_typing();
        self.prompt = Some(Prompt::new(Purpose::Sql, "", "").holding(&self.console.sql));
    }

    /// After a mistake in a typed query, puts the cursor on it: whatever is typed next is meant for the box.
    pub(in crate::tui) fn return_to_mistake(&mut self) -> bool {
        let Some(outcome) = self.console.answer().filter(|_| self.console.was_typed) else { return false };
        let mistake = outcome.err().and_then(|error| error.downcast_ref::<QueryError>()).map(|error| error.offset);
        self.console.was_typed = false;
        let Some(offset) = mistake.filter(|_| self.tab == Tab::Query && self.prompt.is_none()) else { return false };
        self.edit_query();
        let cursor =
            self.console.sql.char_indices().take_while(|(at, _)| offset.is_none_or(|offset| *at < offset)).count();
        self.prompt = self.prompt.take().map(|prompt| Prompt { input: prompt.input.with_cursor(cursor), ..prompt });
        true
    }

    fn dismiss_prompt(&mut self) {
        // Opening the files again brings the menu of keys back.
        if self.needs_a_key() {
            self.loader.reload();
        }
    }

    fn submit(&mut self, purpose: &Purpose, typed: &str) {
        match purpose {
            Purpose::Prediction => self.attempt(|app| app.answer_quiz(typed)),
            Purpose::Why if typed.is_empty() => self.explain_selection(),
            _ if typed.is_empty() => self.dismiss_prompt(),
            Purpose::Why => self.explain(Asked { title: typed.into(), keys: None }),
            Purpose::Find => self.find(typed),
            Purpose::Filter => self.filter(typed),
            Purpose::GoTo => self.attempt(|app| app.go_to_typed(typed)),
            Purpose::Key => self.choose_key(typed.into()),
            Purpose::Export => self.attempt(|app| app.export_to_typed(typed)),
            Purpose::Sql => {
                self.run_query(typed);
                self.console.was_typed = true;
                self.attempt(|app| app.console.remember(typed));
            }
            Purpose::Overwrite(_) | Purpose::EditHugeFile(_) => {}
        }
    }
}
