//! A lesson on paper, with its answers.

use anyhow::Result;

use super::output::Page;
use crate::lesson::Lesson;
use crate::text::commas;

pub fn lesson(lesson: &Lesson, page: &mut Page) -> Result<()> {
    page.heading(2, &format!("{}: {}", lesson.name, lesson.title))?;
    for card in &lesson.cards {
        page.paragraph(&card.scene.fill(&card.say)?)?;
        if let Some(quiz) = &card.quiz {
            page.paragraph(&format!("Answer: {}. {}", commas(quiz.answer()?), quiz.scene.fill(&quiz.say)?))?;
        }
    }
    Ok(())
}
