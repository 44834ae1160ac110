//! From events to actions, and from actions to changes of state.

mod files;
mod hints;
mod key_choice;
mod opening;
mod reading_choice;
mod tables;
mod timeline;
mod typing;

use crossterm::event::{Event, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};

pub use files::Export;
pub use timeline::Followed;

use super::keys::{Action, action_for, key_for};
use super::overlay::{Choice, Content, Overlay};
use super::prompt::{Prompt, Purpose};
use super::screens::{SUBJECTS, Screen, Tab};
use super::widgets::{tab_at, text_area};
use super::{App, Effect};
use crate::explore::Lesson;
use crate::explore::table::Tone;

const WHEEL_ROWS: i64 = 3;

impl App {
    pub fn handle(&mut self, event: &Event) -> Option<Effect> {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                self.notice = None;
                self.handle_key(*key)
            }
            Event::Mouse(mouse) if self.prompt.is_none() => self.handle_mouse(*mouse),
            Event::Paste(text) => {
                self.paste(text);
                None
            }
            _ => None,
        }
    }

    /// Whether what the event does depends on rows that may still be on their way.
    pub fn needs_rows(&self, event: &Event) -> bool {
        match event.as_key_press_event().and_then(|key| action_for(key, self.tab)).filter(|_| self.prompt.is_none()) {
            _ if self.stage.is_none() => true,
            Some(Action::Show(_) | Action::Step(_) | Action::NextKey(_) | Action::Quit | Action::Interrupt) => false,
            Some(Action::Move(_) | Action::Page(_)) => self.view().pane().table().is_none(),
            _ => true,
        }
    }

    fn handle_key(&mut self, key: KeyEvent) -> Option<Effect> {
        let action = action_for(key, self.tab);
        if self.prompt.is_some() && action != Some(Action::Suspend) {
            return self.type_key(key, action == Some(Action::Interrupt));
        }
        self.route(action?)
    }

    fn handle_mouse(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) -> Option<Effect> {
        let pointed = self.view().panes.iter().position(|pane| pane.area.contains((column, row).into()));
        let action = match (kind, pointed) {
            (MouseEventKind::ScrollUp, _) => Action::Move(-WHEEL_ROWS),
            (MouseEventKind::ScrollDown, _) => Action::Move(WHEEL_ROWS),
            (MouseEventKind::Down(MouseButton::Left), _) if self.overlay.is_some() => Action::Back,
            (MouseEventKind::Down(MouseButton::Left), None) => {
                Action::Show(tab_at(self, column).filter(|_| row == self.areas.tabs.y)?)
            }
            (MouseEventKind::Down(MouseButton::Left), Some(pane)) => {
                let (view, pane) = (self.view(), &self.view().panes[pane]);
                match pane.row_at(row) {
                    // A click on the selected row opens it.
                    Some(row) if row == pane.cursor && pointed == Some(view.focus) => Action::Open,
                    row => Action::Move(row.map_or(0, |row| row as i64 - pane.cursor as i64)),
                }
            }
            _ => return None,
        };
        self.notice = None;
        if let Some(pane) = pointed.filter(|_| self.overlay.is_none()) {
            self.view_mut().focus = pane;
        }
        self.route(action)
    }

    fn route(&mut self, action: Action) -> Option<Effect> {
        match action {
            Action::Suspend => return Some(Effect::Suspend),
            Action::Interrupt => return self.interrupt(),
            Action::Quit if self.export.is_some() => {
                self.say(format!("An export is still running. {} cancels it.", key_for(Action::Interrupt)))
            }
            Action::Quit if self.overlay.is_none() || self.stage.is_none() => return Some(Effect::Quit),
            _ if self.overlay.is_some() => return self.act_on_overlay(action),
            Action::Help => self.overlay = Some(Overlay::new("Keys", Content::Help)),
            Action::Lessons => self.offer_lessons(),
            Action::Reload => self.reload(),
            _ if self.stage.is_some() => return self.act(action),
            _ => {}
        }
        None
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        let was_playing = self.next_step.take().is_some();
        self.view_mut().retry();
        self.console.retry();
        match action {
            Action::Show(tab) => self.show_tab(tab),
            Action::Step(forwards) => self.step(forwards),
            Action::NextKey(forwards) => self.step_to_key(forwards),
            Action::Play if !was_playing => self.start_playing(),
            Action::Follow => self.follow(),
            Action::MoreReducers(more) => self.change_reducers(more),
            Action::ChooseKey => self.wants_key_choices = true,
            Action::GoTo => self.prompt = Some(Prompt::new(Purpose::GoTo, "Go to:", self.go_to_example())),
            Action::Why => {
                self.prompt = Some(Prompt::new(
                    Purpose::Why,
                    "Explain the key:",
                    "a key or its first part; nothing for this row's",
                ))
            }
            Action::Unmatched(side) => self.toggle_unmatched(side),
            Action::EditQuery => self.edit_query(),
            Action::Open if self.course.is_some() => self.attempt(Self::continue_lesson),
            Action::Open => self.open(),
            Action::Back => self.go_back(),
            Action::NextProblem(forwards) => self.attempt(|app| app.go_to_problem(forwards)),
            Action::Edit => return self.edit_selected_line(),
            Action::Copy => return self.copy_selected_row(),
            Action::Export => self.offer_export(),
            Action::ShowCommand => self.show_command(),
            _ => self.act_on_table(action),
        }
        None
    }

    fn interrupt(&mut self) -> Option<Effect> {
        let running = self.jobs.running();
        running.iter().for_each(|job| job.progress.cancel());
        running.is_empty().then_some(Effect::Quit)
    }

    fn show_command(&mut self) {
        let command = self.command_line();
        let is_drill_down = matches!(self.view().screen, Screen::Tab(Tab::Result)) && self.view().focus == SUBJECTS;
        let mut text: Vec<_> = command.lines().map(|line| (line.to_owned(), Tone::Plain)).collect();
        if self.view().pane().is_arranged() || !self.view().screen.outlives_a_load() || is_drill_down {
            let remark = format!(
                "It does not repeat a drill-down, filter, order or counts; {} exports them.",
                key_for(Action::Export)
            );
            text.extend([(String::new(), Tone::Plain), (remark, Tone::Faint)]);
        }
        self.overlay = Some(Overlay {
            to_copy: Some(command),
            ..Overlay::new("The command for this screen", Content::Text(text))
        });
    }

    fn act_on_overlay(&mut self, action: Action) -> Option<Effect> {
        let (mut overlay, room) = (self.overlay.take()?, text_area(self.areas.whole));
        let last = match &overlay.content {
            Content::Menu { items, .. } => items.len() - 1,
            _ => overlay.lines(&self.theme, room.width).len().saturating_sub(room.height.into()),
        };
        let moved = |rows: i64| overlay.cursor.saturating_add_signed(rows as isize).min(last);
        overlay.cursor = match (action, &overlay.content) {
            (Action::Move(rows), _) => moved(rows),
            (Action::Page(down), _) => moved(i64::from(room.height) * if down { 1 } else { -1 }),
            (Action::End(down), _) => usize::from(down) * last,
            (Action::Open, Content::Menu { items, .. }) => {
                self.choose(items[overlay.cursor.min(last)].choice.clone());
                return None;
            }
            (Action::Copy, _) if overlay.to_copy.is_some() => {
                self.say("Copied.");
                return overlay.to_copy.map(Effect::Copy);
            }
            // With nothing loaded, the menu is all that there is.
            (Action::Back | Action::Quit | Action::Open | Action::Help, _)
                if self.stage.is_some() || !self.needs_a_key() =>
            {
                return None;
            }
            _ => overlay.cursor,
        };
        self.overlay = Some(overlay);
        None
    }

    fn choose(&mut self, choice: Choice) {
        match choice {
            Choice::Key(on) => self.choose_key(on),
            Choice::Reading(answer) => self.choose_reading(answer),
            Choice::TypeKey => {
                self.prompt = Some(Prompt::new(Purpose::Key, "Key:", "as --on takes it: id, 3=1, user=id, or 1,3=1,4"))
            }
            Choice::Lesson(name) => self.attempt(|app| Lesson::named(&name).map(|lesson| app.start_lesson(lesson))),
            Choice::LeaveLesson => self.leave_lesson(),
        }
    }
}
