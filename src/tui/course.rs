//! A lesson in progress: predict, then see.

use anyhow::Result;
use ratatui::style::Style;
use ratatui::text::Line;

use super::App;
use super::overlay::{Choice, Content, Item, Overlay};
use super::prompt::{Prompt, Purpose};
use super::screens::{Screen, Tab, View};
use super::theme::Theme;
use super::widgets::{Panel, wrapped};
use crate::explore::{Lesson, Position, Scene, Show, Standing, what_if};
use crate::job::Job;
use crate::join::Request;
use crate::text::commas;

pub struct Course {
    lesson: Lesson,
    card: usize,
    text: String,
    /// Once the card's quiz is answered: whether rightly, and what to say about it.
    outcome: Option<(bool, String)>,
    right_answers: usize,
}

/// What was open before a lesson put its samples in its place.
pub struct SetAside {
    request: Request,
    job_name: Option<String>,
    pub job: Option<Job>,
}

impl Course {
    pub fn lines(&self, theme: &Theme, width: u16) -> Vec<Line<'static>> {
        let columns = width.saturating_sub(4);
        let verdict = |(is_right, verdict): &(bool, String)| {
            wrapped(verdict, columns, if *is_right { theme.good } else { theme.warning }.bold())
        };
        self.outcome.iter().flat_map(verdict).chain(wrapped(&self.text, columns, Style::new())).collect()
    }

    pub fn is_asking(&self) -> bool {
        self.outcome.is_none() && self.lesson.cards[self.card].quiz.is_some()
    }
}

impl App {
    pub(super) fn lesson_panel(&self) -> Option<Panel> {
        let (course, area) = (self.course.as_ref()?, self.areas.sentence);
        let title = format!("{} · {} of {}", course.lesson.title, course.card + 1, course.lesson.cards.len());
        let notice = self
            .notice
            .as_ref()
            .map(|(text, tone)| wrapped(text, area.width.saturating_sub(4), self.theme.tone(*tone)));
        Some(Panel {
            area,
            title,
            lines: notice.unwrap_or_else(|| course.lines(&self.theme, area.width)),
            is_focused: true,
            cursor: None,
        })
    }

    pub(super) fn offer_lessons(&mut self) {
        self.offer_lessons_saying("Each lesson asks you to predict, then runs the job on a sample to see.".into());
    }

    fn offer_lessons_saying(&mut self, introduction: String) {
        let lessons = Lesson::all()
            .into_iter()
            .map(|lesson| Item::new(&lesson.name, &lesson.title, Choice::Lesson(lesson.name.clone())));
        let leave = Item::new("leave", "Go back to exploring freely", Choice::LeaveLesson);
        let items: Vec<Item> = lessons.chain(self.course.is_some().then_some(leave)).collect();
        let current =
            self.course.as_ref().and_then(|course| items.iter().position(|item| item.name == course.lesson.name));
        self.overlay = Some(Overlay {
            cursor: current.map_or(0, |current| current + 1),
            ..Overlay::new("Lessons", Content::Menu { introduction, items })
        });
    }

    pub(super) fn start_lesson(&mut self, lesson: Lesson) {
        let job = self.job();
        self.before_lessons.get_or_insert_with(|| SetAside {
            request: self.loader.request.clone(),
            job_name: self.job_name.take(),
            job,
        });
        self.course = Some(Course { lesson, card: 0, text: String::new(), outcome: None, right_answers: 0 });
        self.attempt(Self::show_card);
    }

    /// Goes back to the files that were open before.
    pub(super) fn leave_lesson(&mut self) {
        self.course = None;
        if let Some(SetAside { request, job_name, .. }) = self.before_lessons.take() {
            (self.loader.request, self.job_name) = (request, job_name);
            self.loader.reload();
            self.go_to(Position::Input);
        }
    }

    /// Asks for the prediction, or goes on to the next card.
    pub(super) fn continue_lesson(&mut self) -> Result<()> {
        let Some(course) = &mut self.course else { return Ok(()) };
        if course.is_asking() {
            self.prompt = Some(Prompt::new(
                Purpose::Prediction,
                "Your prediction:",
                "a number, then Enter; Esc to look around first",
            ));
        } else if course.card + 1 < course.lesson.cards.len() {
            (course.card, course.outcome) = (course.card + 1, None);
            self.show_card()?;
        } else {
            let quizzes = course.lesson.cards.iter().filter(|card| card.quiz.is_some()).count();
            let score =
                format!("That is the end of the lesson. You predicted {} of {quizzes} exactly.", course.right_answers);
            self.offer_lessons_saying(score);
        }
        Ok(())
    }

    pub(super) fn answer_quiz(&mut self, typed: &str) -> Result<()> {
        let Some(course) = &mut self.course else { return Ok(()) };
        let Some(quiz) = course.lesson.cards[course.card].quiz.clone() else { return Ok(()) };
        let answer = quiz.answer()?;
        let prediction = typed.replace([',', ' '], "").parse::<u64>();
        if prediction.is_err() && !typed.is_empty() {
            self.prompt = Some(Prompt::new(Purpose::Prediction, "In digits, please:", "or just Enter, to be told"));
            return Ok(());
        }
        let is_right = prediction == Ok(answer);
        course.outcome = Some(match typed.trim() {
            _ if is_right => (true, format!("✓ Yes: {}.", commas(answer))),
            "" => (false, format!("It is {}.", commas(answer))),
            typed => (false, format!("You said {typed}. It is {}.", commas(answer))),
        });
        course.right_answers += usize::from(is_right);
        course.text = quiz.scene.fill(&quiz.say)?;
        self.show_scene(&quiz.scene)
    }

    fn show_card(&mut self) -> Result<()> {
        let Some(course) = &mut self.course else { return Ok(()) };
        let card = course.lesson.cards[course.card].clone();
        course.text = card.scene.fill(&card.say)?;
        self.show_scene(&card.scene)?;
        if card.quiz.is_some() { self.continue_lesson() } else { Ok(()) }
    }

    fn show_scene(&mut self, scene: &Scene) -> Result<()> {
        let timeline = scene.timeline()?;
        self.loader.replace(scene.request()?);
        self.adopt(timeline.clone());
        (self.tabs, self.places, self.standing) =
            (Tab::ALL.map(|tab| View::new(Screen::Tab(tab))), [None; 5], Standing::Counted);
        self.go_to(scene.position(&timeline)?);
        let listing = match scene.show {
            Show::WholeLine => Some(("With no tab, the whole line is the key", what_if::whole_line_keys(&timeline)?)),
            Show::Combined => Some(("Map output after a combiner", what_if::combined(&timeline))),
            _ => None,
        };
        self.pages.extend(listing.map(|(title, table)| View::new(Screen::Listing { title: title.into(), table })));
        Ok(())
    }
}
