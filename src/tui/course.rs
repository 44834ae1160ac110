//! A lesson in progress: predict, then see.

use anyhow::Result;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::dialogs::{Choice, Dialogs, MenuItem, Overlay, Purpose};
use super::keys::{Action, Hint};
use super::session::{Loader, Session};
use super::theme::Theme;
use super::widgets::{Panel, Sentence, wrapped};
use crate::engine::Request;
use crate::job::Job;
use crate::lesson::{Lesson, Scene};
use crate::text::commas;

/// Methods that return a [`Scene`] leave it to the caller to show it.
pub struct Course {
    lesson: Lesson,
    card: usize,
    text: String,
    /// Once the card's quiz is answered: whether rightly, and what to say about it.
    outcome: Option<(bool, String)>,
    right_answers: usize,
    pub before: SetAside,
}

/// What was open before a lesson put its samples in its place.
pub struct SetAside {
    loader: Loader,
    job_name: Option<String>,
    pub job: Option<Job>,
}

impl SetAside {
    pub fn take_from(session: &mut Session, lesson: Request) -> Self {
        Self { loader: session.replace_loader(lesson), job_name: session.job_name.take(), job: session.job() }
    }

    pub fn restore(self, session: &mut Session) {
        (session.loader, session.job_name) = (self.loader, self.job_name);
        session.loader.reload();
    }
}

impl Course {
    pub fn new(lesson: Lesson, before: SetAside) -> Self {
        Self { lesson, card: 0, text: String::new(), outcome: None, right_answers: 0, before }
    }

    /// Shows the current card's text, and asks its quiz if it has one.
    pub fn begin_card(&mut self, dialogs: &mut Dialogs) -> Result<Option<Scene>> {
        let card = &self.lesson.cards[self.card];
        self.text = card.scene.fill(&card.say)?;
        if self.is_asking() {
            ask_for_prediction(dialogs);
        }
        Ok(Some(card.scene.clone()))
    }

    /// Asks for the prediction, or goes on to the next card.
    pub fn go_on(&mut self, dialogs: &mut Dialogs) -> Result<Option<Scene>> {
        if self.is_asking() {
            ask_for_prediction(dialogs);
        } else if self.card + 1 < self.lesson.cards.len() {
            (self.card, self.outcome) = (self.card + 1, None);
            return self.begin_card(dialogs);
        } else {
            let quizzes = self.lesson.cards.iter().filter(|card| card.quiz.is_some()).count();
            let score =
                format!("That is the end of the lesson. You predicted {} of {quizzes} exactly.", self.right_answers);
            dialogs.overlay = Some(menu_saying(&score, Some(self)));
        }
        Ok(None)
    }

    pub fn answer_quiz(&mut self, typed: &str, dialogs: &mut Dialogs) -> Result<Option<Scene>> {
        let Some(quiz) = &self.lesson.cards[self.card].quiz else { return Ok(None) };
        let (answer, prediction) = (quiz.answer()?, typed.replace([',', ' '], "").parse::<u64>());
        if prediction.is_err() && !typed.is_empty() {
            dialogs.ask(Purpose::Prediction, "In digits, please:", "or just Enter, to be told");
            return Ok(None);
        }
        let is_right = prediction == Ok(answer);
        self.outcome = Some(match typed {
            _ if is_right => (true, format!("✓ Yes: {}.", commas(answer))),
            "" => (false, format!("It is {}.", commas(answer))),
            typed => (false, format!("You said {typed}. It is {}.", commas(answer))),
        });
        self.right_answers += usize::from(is_right);
        self.text = quiz.scene.fill(&quiz.say)?;
        Ok(Some(quiz.scene.clone()))
    }

    pub fn hints(&self) -> Vec<Hint> {
        let onwards = Action::Open.labelled(if self.is_asking() { "predict" } else { "continue" });
        vec![onwards, Action::Step(true).hint(), Action::Step(false).hint(), Action::Lessons.hint()]
    }

    /// How many rows the card needs, with its frame.
    pub fn height(&self, theme: &Theme, width: u16) -> u16 {
        self.lines(theme, width).len() as u16 + 2
    }

    /// The card, in the place of the sentence. A notice covers its text.
    pub fn panel(&self, theme: &Theme, notice: Option<&Sentence>, area: Rect) -> Panel {
        let title = format!("{} · {} of {}", self.lesson.title, self.card + 1, self.lesson.cards.len());
        let panel = match notice {
            Some(notice) => Panel::saying(area, title, &notice.text, theme.tone(notice.tone)),
            None => Panel { area, title, lines: self.lines(theme, area.width), ..Panel::default() },
        };
        Panel { is_focused: true, ..panel }
    }

    fn lines(&self, theme: &Theme, width: u16) -> Vec<Line<'static>> {
        let columns = width.saturating_sub(4);
        let verdict = |(is_right, verdict): &(bool, String)| {
            wrapped(verdict, columns, if *is_right { theme.good } else { theme.warning }.bold())
        };
        self.outcome.iter().flat_map(verdict).chain(wrapped(&self.text, columns, Style::new())).collect()
    }

    fn is_asking(&self) -> bool {
        self.outcome.is_none() && self.lesson.cards[self.card].quiz.is_some()
    }
}

fn ask_for_prediction(dialogs: &mut Dialogs) {
    dialogs.ask(Purpose::Prediction, "Your prediction:", "a number, then Enter; Esc to look around first");
}

pub fn lesson_menu(current: Option<&Course>) -> Overlay {
    menu_saying("Each lesson asks you to predict, then runs the job on a sample to see.", current)
}

/// The cursor starts on the lesson after the current one.
fn menu_saying(introduction: &str, current: Option<&Course>) -> Overlay {
    let item = |lesson: Lesson| MenuItem::new(&lesson.name, &lesson.title, Choice::Lesson(lesson.name.clone()));
    let leave = current.map(|_| MenuItem::new("leave", "Go back to exploring freely", Choice::LeaveLesson));
    let items: Vec<MenuItem> = Lesson::all().into_iter().map(item).chain(leave).collect();
    let index = current.and_then(|course| items.iter().position(|item| item.name == course.lesson.name));
    Overlay { cursor: index.map_or(0, |index| index + 1), ..Overlay::menu("Lessons", introduction, items) }
}
