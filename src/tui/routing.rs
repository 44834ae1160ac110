//! Handing each event to the part that it is for: a prompt, a text box, an overlay, or else the screen.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use tui_input::backend::crossterm::EventHandler;

use super::app::App;
use super::course::{Course, lesson_menu};
use super::dialogs::{Choice, Content, Overlay, Prompt, Purpose};
use super::drawing::tab_at;
use super::errands::{ProblemSearch, edit_line, edit_script, offer_edit};
use super::keymap::{action_for, all_bindings, script_bindings};
use super::keys::{Action, key_for};
use super::launch::{Effect, ScreenCommand};
use super::navigation::{
    Navigator, add_filter, explain_selection, go_to_example, go_to_typed, open_selection, selected_row_to_copy,
};
use super::screens::{Asked, DetailPage, TABS, focus_among};
use super::session::{Loader, amendment_prompt};
use super::widgets::Pane;
use crate::input::without_file_access;
use crate::job::Aspect;
use crate::lesson::Lesson;
use crate::table::Tone;
use crate::trace::{Phase, Position, RecordedTrace, ScriptDetail, SharedTrace};

const WHEEL_ROWS: i64 = 3;

impl App {
    pub fn handle(&mut self, event: &Event) -> Option<Effect> {
        without_file_access(|| match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(*key),
            Event::Mouse(mouse) if !self.is_typing() => self.point(*mouse),
            Event::Paste(text) => {
                let outcome = match &mut self.dialogs.prompt {
                    Some(prompt) if prompt.is_question() => Ok(()),
                    Some(prompt) => prompt.paste(text),
                    None => self.navigator.screen_mut().paste(text),
                };
                self.dialogs.report(outcome);
                None
            }
            _ => None,
        })
    }

    /// Whether what the event does depends on rows that may still be on their way.
    pub fn needs_rows(&self, event: &Event) -> bool {
        let key = event.as_key_press_event().filter(|_| !self.is_typing());
        match key.and_then(|key| action_for(key, self.navigator.tab)) {
            _ if self.session.loaded.is_none() => true,
            Some(Action::Show(_) | Action::Step(_) | Action::NextKey(_) | Action::Quit | Action::Interrupt) => {
                self.problem_search.is_running() || self.exporter.is_running()
            }
            Some(Action::Move(_) | Action::Page(_)) => {
                self.problem_search.is_running() || self.navigator.screen().focused().table().is_none()
            }
            _ => true,
        }
    }

    /// Whether the event, pressed again, cancels the work that it started. A held key then has nothing to wait for.
    pub fn restarts_work(&self, event: &Event) -> bool {
        let key = event.as_key_press_event().filter(|_| !self.is_typing());
        matches!(key.and_then(|key| action_for(key, self.navigator.tab)), Some(Action::Reload | Action::Sort { .. }))
    }

    fn is_typing(&self) -> bool {
        self.dialogs.prompt.is_some() || self.navigator.screen().typing_footer().is_some()
    }

    fn press(&mut self, key: KeyEvent) -> Option<Effect> {
        self.dialogs.notice = None;
        let action = action_for(key, self.navigator.tab);
        if !self.is_typing() || action == Some(Action::Suspend) {
            return self.route(action?);
        }
        let Some(prompt) = self.dialogs.prompt.take() else {
            self.navigator.screen_mut().type_key(key);
            return None;
        };
        self.type_in(prompt, key, action == Some(Action::Interrupt))
    }

    fn point(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) -> Option<Effect> {
        let panes = self.navigator.screen().panes();
        let is_drawn = |pane: &Pane| pane.zoom.is_some() || self.navigator.zoomed_pane().is_none();
        let pointed = panes.iter().position(|pane| is_drawn(pane) && pane.shown_area().contains((column, row).into()));
        let action = match (kind, pointed) {
            (MouseEventKind::ScrollUp, _) => Action::Move(-WHEEL_ROWS),
            (MouseEventKind::ScrollDown, _) => Action::Move(WHEEL_ROWS),
            (MouseEventKind::Down(MouseButton::Left), _) if self.dialogs.overlay.is_some() => Action::Back,
            (MouseEventKind::Down(MouseButton::Left), None) => {
                Action::Show(tab_at(self, column).filter(|_| row == self.areas.tabs.y)?)
            }
            (MouseEventKind::Down(MouseButton::Left), Some(index)) => {
                match (panes[index].row_at(row), panes[index].cursor) {
                    // A click on the selected row opens it.
                    (Some(row), cursor) if row == cursor && index == focus_among(&panes) => Action::Open,
                    (row, cursor) => Action::Move(row.map_or(0, |row| row as i64 - cursor as i64)),
                }
            }
            _ => return None,
        };
        self.dialogs.notice = None;
        if let Some(index) = pointed.filter(|_| self.dialogs.overlay.is_none()) {
            self.navigator.screen_mut().focus_nth(index);
        }
        self.route(action)
    }

    /// The actions that need nothing loaded.
    fn route(&mut self, action: Action) -> Option<Effect> {
        self.exporter.note_action();
        match action {
            Action::Suspend => return Some(Effect::Suspend),
            Action::Interrupt => {
                let running = self.worker.running();
                running.iter().for_each(|task| task.progress.cancel());
                return running.is_empty().then_some(Effect::Quit);
            }
            Action::Quit if self.exporter.is_running() => {
                self.dialogs.say(format!("An export is still running. {} cancels it.", key_for(Action::Interrupt)))
            }
            Action::Quit if self.dialogs.overlay.is_none() || self.session.loaded.is_none() => {
                return Some(Effect::Quit);
            }
            _ if let Some(overlay) = self.dialogs.overlay.take() => return self.act_on_overlay(overlay, action),
            Action::Help => {
                let has_scripts = self.session.loaded.as_ref().is_some_and(|loaded| loaded.trace.scripts().is_ok());
                let bindings = if has_scripts { script_bindings() } else { all_bindings() };
                self.dialogs.overlay = Some(Overlay::new("Keys", Content::Help(bindings)));
            }
            Action::Lessons => self.dialogs.overlay = Some(lesson_menu(self.course.as_ref())),
            Action::Reload => self.session.reload(),
            _ => return self.act(action, &self.session.trace()?),
        }
        None
    }

    fn act(&mut self, action: Action, trace: &SharedTrace) -> Option<Effect> {
        let (navigator, dialogs, timeline) = (&mut self.navigator, &mut self.dialogs, trace.timeline());
        let was_playing = navigator.next_step.take().is_some();
        navigator.has_acted = true;
        if !matches!(action, Action::NextProblem(_)) {
            self.problem_search = ProblemSearch::default();
        }
        navigator.seeks_wrong_step = false;
        let screen = navigator.screen();
        match action {
            _ if let Ok(scripts) = trace.scripts()
                && differs_for_scripts(action, navigator, trace) =>
            {
                return self.act_on_scripts(action, scripts, trace);
            }
            Action::NextJob => dialogs.say("There is one job. More --mapper and --reducer pairs make a chain."),
            Action::Show(tab) => navigator.show_tab(tab, trace),
            Action::Step(forwards) => {
                navigator.go_to(timeline.stepped(navigator.position, if forwards { 1 } else { -1 }))
            }
            Action::NextKey(forwards) => navigator.go_to(timeline.next_key(navigator.position, forwards)),
            Action::Play if !was_playing => navigator.start_playing(),
            Action::Follow => {
                let line = self.follower.follow(navigator, trace, dialogs)?;
                self.show_job(self.session.job_index() + 1, Position::Map(line));
                self.follower.take_up(line, &self.navigator);
            }
            Action::MoreReducers(more) => {
                self.session.change_reducers(more);
                navigator.show_reducers(trace);
            }
            Action::Zoom => navigator.is_zoomed ^= true,
            Action::ChooseKey | Action::Amend(Aspect::Join) if trace.outline().only_groups() => {
                let key = key_for(Action::Amend(Aspect::Grouping));
                dialogs.say(format!(
                    "There is one input, so nothing is joined. Its key is its group, which {key} chooses."
                ));
            }
            Action::ChooseKey => self.session.offer_keys(),
            Action::Amend(aspect) => {
                let pane = screen.focused();
                let cell = pane.grid.headings.get(pane.column).zip(pane.selected());
                dialogs.overlay =
                    self.session.menu(aspect, cell.map(|(it, entry)| (&*it.name, entry.value(pane.column))));
            }
            Action::GoTo => dialogs.ask(Purpose::GoTo, "Go to:", go_to_example(screen)),
            Action::Why => {
                dialogs.ask(Purpose::Why, "Explain the key:", "a key or its first part; nothing for this row's")
            }
            Action::Own(number) => navigator.press_own_key(number),
            Action::Open if self.course.is_some() => self.teach(Course::go_on),
            Action::Open => {
                let row = open_selection(navigator, trace, self.areas.body, dialogs)?;
                self.show_job(self.session.job_index() - 1, Position::Result);
                self.navigator.screen_mut().select_row(row);
            }
            Action::Back => {
                if !navigator.go_back() {
                    self.follower.stop();
                }
            }
            Action::NextProblem(forwards) => self.problem_search.press(screen.selected_line(), forwards),
            Action::Edit => return offer_edit(screen.selected_line(), trace, dialogs),
            Action::Copy => {
                let row = selected_row_to_copy(screen.focused())?;
                dialogs.say("Copied the row, if this terminal allows it.");
                return Some(Effect::Copy(row));
            }
            Action::Export => {
                let is_whole = !trace.outline().is_partial || TABS[navigator.tab].reads_whole_files;
                self.exporter.offer(screen.focused(), is_whole, dialogs);
            }
            Action::ShowCommand => self.show_command(trace),
            _ => self.table_keys.act(action, navigator, trace, dialogs),
        }
        None
    }

    fn act_on_scripts(&mut self, action: Action, scripts: &ScriptDetail, trace: &SharedTrace) -> Option<Effect> {
        let job = scripts.job_index;
        match action {
            Action::Step(true) => _ = self.show_job(job + 1, Position::Input),
            Action::Step(false) => _ = self.show_job(job.checked_sub(1)?, Position::Result),
            Action::NextJob => _ = self.show_job((job + 1) % scripts.recording.jobs.len(), Position::Input),
            Action::NextProblem(_) => self.navigator.seeks_wrong_step = true,
            Action::Edit => {
                return edit_script(
                    scripts,
                    scripts.step_at(trace.timeline(), self.navigator.position),
                    &mut self.dialogs,
                );
            }
            Action::Amend(_) => {
                self.dialogs.say(format!("Your scripts decide that. {} edits them.", key_for(Action::Edit)))
            }
            Action::ChooseKey => {
                self.dialogs.say("Your mapper chooses the key: it is what stands before the first tab.")
            }
            Action::MoreReducers(_) => self.dialogs.say("This job is map-only, and has no reducer."),
            _ => self.dialogs.say("That tab is for joins. joinscope problems lists an input's bad lines."),
        }
        None
    }

    fn show_command(&mut self, trace: &SharedTrace) {
        let (session, screen, mut wanted) = (&self.session, self.navigator.screen(), self.navigator.command(trace));
        if let (ScreenCommand::Explore { step }, Ok(scripts)) = (&mut wanted, trace.scripts()) {
            *step += RecordedTrace::first_steps(&scripts.recording)[scripts.job_index];
        }
        let command = match &session.loader {
            Loader::Join(loader) => (self.command_line)(&wanted, &loader.request, session.job_name.as_deref()),
            Loader::Scripts(loader) => (loader.request.command_line)(&wanted, &loader.request.chain),
        };
        let mut text: Vec<_> = command.lines().map(|line| (line.to_owned(), Tone::Plain)).collect();
        if screen.focused().is_arranged() || !screen.is_repeatable() {
            let export = key_for(Action::Export);
            let remark = format!("It does not repeat a drill-down, filter, order or counts; {export} exports them.");
            text.extend([(String::new(), Tone::Plain), (remark, Tone::Faint)]);
        }
        let overlay = Overlay::new("The command for this screen", Content::Text(text));
        self.dialogs.overlay = Some(Overlay { to_copy: Some(command), ..overlay });
    }

    /// The overlay closes unless it is put back.
    fn act_on_overlay(&mut self, mut overlay: Overlay, action: Action) -> Option<Effect> {
        match action {
            Action::Open if let Some(choice) = overlay.choice() => self.choose(choice.clone()),
            Action::Copy if overlay.to_copy.is_some() => {
                self.dialogs.say("Copied.");
                return overlay.to_copy.map(Effect::Copy);
            }
            // With nothing loaded, the menu is all that there is.
            Action::Back | Action::Quit | Action::Open | Action::Help if !self.session.awaits_a_choice() => {}
            _ => {
                overlay.scroll(action, &self.theme, self.areas.whole);
                self.dialogs.overlay = Some(overlay);
            }
        }
        None
    }

    fn choose(&mut self, choice: Choice) {
        match choice {
            Choice::Key(on) => self.session.choose_key(on),
            Choice::Amendment(aspect, typed) => self.amend(aspect, &typed),
            Choice::TypeAmendment(aspect) => self.dialogs.prompt = Some(amendment_prompt(aspect)),
            Choice::Reading(answer) => self.session.choose_reading(answer),
            Choice::TypeKey => self.dialogs.ask(Purpose::Key, "Key:", "as --on takes it: id, 3=1, user=id, or 1,3=1,4"),
            Choice::Lesson(name) => {
                self.dialogs.report(Lesson::named(&name)).into_iter().for_each(|lesson| self.start_lesson(lesson))
            }
            Choice::LeaveLesson => self.leave_lesson(),
        }
    }

    fn amend(&mut self, aspect: Aspect, typed: &str) {
        if self.dialogs.report(self.session.amend(aspect, typed)).is_some() {
            self.navigator.show_new_result();
        }
    }

    /// The prompt closes unless it is put back.
    fn type_in(&mut self, mut prompt: Prompt, key: KeyEvent, is_interrupt: bool) -> Option<Effect> {
        match (key.code, &prompt.purpose) {
            (KeyCode::Char('y' | 'Y'), Purpose::Overwrite(path)) => {
                self.exporter.overwrite(self.navigator.screen().focused(), path)
            }
            (KeyCode::Char('y' | 'Y'), Purpose::EditHugeFile(line)) => {
                return edit_line(*line, &self.session.trace()?, &mut self.dialogs);
            }
            _ if is_interrupt || key.code == KeyCode::Esc || prompt.is_question() => self.dismiss_prompt(),
            (KeyCode::Enter, purpose) => self.submit(purpose, prompt.input.value().trim()),
            _ => {
                prompt.input.handle_event(&Event::Key(key));
                self.dialogs.prompt = Some(prompt);
            }
        }
        None
    }

    fn dismiss_prompt(&mut self) {
        // Opening the files again brings the menu of keys back.
        if self.session.awaits_a_choice() {
            self.session.loader.reload();
        }
    }

    fn submit(&mut self, purpose: &Purpose, typed: &str) {
        let (navigator, dialogs) = (&mut self.navigator, &mut self.dialogs);
        match (purpose, self.session.trace()) {
            (Purpose::Prediction, _) => self.teach(|course, dialogs| course.answer_quiz(typed, dialogs)),
            (Purpose::Why, Some(trace)) if typed.is_empty() => explain_selection(navigator, &trace, dialogs),
            _ if typed.is_empty() => self.dismiss_prompt(),
            (Purpose::Why, Some(trace)) => navigator.open_page(DetailPage::new(Asked::typed(typed), &trace)),
            (Purpose::GoTo, Some(trace)) => _ = dialogs.report(go_to_typed(navigator, &trace, typed)),
            (Purpose::Find, _) => self.table_keys.find(navigator.screen_mut().focused_mut(), typed),
            (Purpose::Filter, _) => add_filter(navigator.screen_mut().focused_mut(), typed, dialogs),
            (Purpose::Key, _) => self.session.choose_key(typed.into()),
            (Purpose::Amendment(aspect), _) => self.amend(*aspect, typed),
            (Purpose::Export, _) => self.exporter.start(navigator.screen().focused(), typed),
            (Purpose::Why | Purpose::GoTo | Purpose::Overwrite(_) | Purpose::EditHugeFile(_), _) => {}
        }
    }
}

/// Whether an action does something else while the user's own scripts are on show.
fn differs_for_scripts(action: Action, navigator: &Navigator, trace: &SharedTrace) -> bool {
    match action {
        Action::Step(forwards) => navigator.position == if forwards { Position::Result } else { Position::Input },
        Action::Show(tab) => tab >= navigator.tab_count(),
        Action::MoreReducers(_) => trace.shuffle().reducers == 0,
        Action::Edit => navigator.shows_position() && navigator.position.phase() != Phase::Input,
        Action::NextJob => trace.scripts().is_ok_and(|scripts| scripts.recording.jobs.len() > 1),
        Action::NextProblem(_) | Action::ChooseKey | Action::Amend(_) => true,
        _ => false,
    }
}
