//! Asking how to read input that reads two ways.

use crate::input::{Alternative, Ambiguity};
use crate::job::Answer;
use crate::tui::App;
use crate::tui::overlay::{Choice, Content, Item, Overlay};

impl App {
    pub(in crate::tui) fn offer_readings(&mut self, ambiguity: &Ambiguity) {
        let item = |alternative: &Alternative| Item {
            lines: [alternative.lines(), vec![String::new()]].concat(),
            ..Item::new(
                &alternative.meaning,
                alternative.answer.flag(false),
                Choice::Reading(alternative.answer.clone()),
            )
        };
        let mut items: Vec<Item> = ambiguity.alternatives.iter().map(item).collect();
        items.last_mut().into_iter().for_each(|last| _ = last.lines.pop());
        let introduction = ambiguity.question.clone();
        self.overlay = Some(Overlay::new("Choose a reading", Content::Menu { introduction, items }));
    }

    pub(super) fn choose_reading(&mut self, answer: Answer) {
        self.loader.request.changes.add(answer);
        self.loader.reload();
    }
}
