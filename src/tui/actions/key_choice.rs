//! Choosing the key's columns.

use std::sync::Arc;

use itertools::Itertools;

use crate::job::{Job, Plan, Side};
use crate::join::{KeyChoice, NoJobFits, key_choices};
use crate::text::counted;
use crate::tui::App;
use crate::tui::jobs::Work;
use crate::tui::overlay::{Choice, Content, Item, Overlay};

impl App {
    /// Whether the files fit no job, and no key has been chosen yet.
    pub(super) fn needs_a_key(&self) -> bool {
        self.stage.is_none() && self.loader.is_idle()
    }

    pub(in crate::tui) fn offer_first_key(&mut self, no_job: &NoJobFits) {
        let introduction = format!(
            "These files fit no built-in job. Which columns should match?\n{}\n{}",
            no_job.sides.left, no_job.sides.right
        );
        self.offer_keys(introduction, no_job.choices.iter().map(suggested).collect());
    }

    /// Opens the menu once the columns have been compared.
    pub(in crate::tui) fn poll_key_choices(&mut self) {
        let Some(stage) = self.stage.as_ref().filter(|_| self.wants_key_choices) else { return };
        let (task, timeline) = (Arc::clone(&stage.timeline.index().task), Arc::clone(&stage.timeline));
        self.key_choices
            .get(&self.jobs, stage.generation, Work("comparing columns", None), move |_| key_choices(&task.inputs));
        let Some(choices) = self.key_choices.take() else { return };
        self.wants_key_choices = false;
        let items = variations(timeline.plan()).into_iter().chain(choices.iter().flatten().map(suggested));
        let introduction = "The key decides which lines meet, and how evenly the reducers are loaded.".into();
        self.offer_keys(introduction, items.unique_by(|item| item.name.clone()).collect());
    }

    fn offer_keys(&mut self, introduction: String, mut items: Vec<Item>) {
        items.push(Item::new("Other…", "type the columns", Choice::TypeKey));
        self.overlay = Some(Overlay::new("Choose the key", Content::Menu { introduction, items }));
    }

    pub(super) fn choose_key(&mut self, on: String) {
        let request = &mut self.loader.request;
        self.loader.fallback.get_or_insert_with(|| request.clone());
        // A key with no job named means a blank job, so the built-in one that fitted is named now.
        if let Some(stage) = self.stage.as_ref().filter(|_| request.job.is_none() && request.changes.on.is_none()) {
            request.job = Job::load(&stage.timeline.plan().job.name).ok();
        }
        request.changes.on = Some(on);
        self.loader.reload();
    }

    /// Goes back to the key before, if a new one was what failed.
    pub(in crate::tui) fn withdraw_key_choice(&mut self, error: &anyhow::Error) -> bool {
        let Some(request) = self.loader.fallback.take() else { return false };
        self.loader.request = request;
        if self.stage.is_none() {
            self.loader.reload();
        }
        self.complain(error);
        true
    }
}

fn suggested(choice: &KeyChoice) -> Item {
    let example =
        if choice.shared > 0 { format!(", such as {}", choice.example) } else { ", but the same name".into() };
    Item::new(
        &choice.on,
        format!("{} in common{example}", counted(choice.shared, "value")),
        Choice::Key(choice.on.clone()),
    )
}

/// The key in force, and each of its parts alone.
fn variations(plan: &Plan) -> Vec<Item> {
    let names = plan.key_names(Side::Left).into_iter().zip(plan.key_names(Side::Right));
    let parts = names
        .map(|(left, right)| if left == right { left.to_owned() } else { format!("{left}={right}") })
        .collect_vec();
    let alone = parts
        .iter()
        .filter(|_| parts.len() > 1)
        .map(|part| Item::new(part, "this part alone", Choice::Key(part.clone())));
    let own = Job::built_in()
        .find(|job| job.name == plan.job.name)
        .map(|job| Item::new(&job.on, "the job's own", Choice::Key(job.on.clone())));
    [Item::new(&plan.job.on, "in use", Choice::Key(plan.job.on.clone()))].into_iter().chain(own).chain(alone).collect()
}
