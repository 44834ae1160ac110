//! The menus that ask for a key, and for a reading of input that reads two ways.

use itertools::Itertools;

use crate::engine::{KeyChoice, NoJobFits};
use crate::input::{Alternative, Ambiguity};
use crate::job::{Job, Plan, Side};
use crate::text::counted;
use crate::tui::dialogs::{Choice, MenuItem, Overlay};

pub fn reading_menu(ambiguity: &Ambiguity) -> Overlay {
    let item = |alternative: &Alternative| MenuItem {
        lines: [alternative.lines(), vec![String::new()]].concat(),
        ..MenuItem::new(
            &alternative.meaning,
            alternative.answer.flag(false),
            Choice::Reading(alternative.answer.clone()),
        )
    };
    let mut items: Vec<MenuItem> = ambiguity.alternatives.iter().map(item).collect();
    items.last_mut().into_iter().for_each(|last| _ = last.lines.pop());
    Overlay::menu("Choose a reading", &ambiguity.question, items)
}

pub fn first_key_menu(NoJobFits { choices, sides }: &NoJobFits) -> Overlay {
    let introduction =
        format!("These files fit no built-in job. Which columns should match?\n{}\n{}", sides.left, sides.right);
    key_menu(&introduction, choices.iter().map(suggested))
}

pub fn other_key_menu(plan: &Plan, choices: &[KeyChoice]) -> Overlay {
    let items = variations(plan).into_iter().chain(choices.iter().map(suggested)).unique_by(|item| item.name.clone());
    key_menu("The key decides which lines meet, and how evenly the reducers are loaded.", items)
}

fn key_menu(introduction: &str, items: impl Iterator<Item = MenuItem>) -> Overlay {
    let other = MenuItem::new("Other…", "type the columns", Choice::TypeKey);
    Overlay::menu("Choose the key", introduction, items.chain([other]).collect())
}

fn suggested(choice: &KeyChoice) -> MenuItem {
    let example =
        if choice.shared > 0 { format!(", such as {}", choice.example) } else { ", but the same name".into() };
    MenuItem::new(
        &choice.on,
        format!("{} in common{example}", counted(choice.shared, "value")),
        Choice::Key(choice.on.clone()),
    )
}

/// The key in force, and each of its parts alone.
fn variations(plan: &Plan) -> Vec<MenuItem> {
    let names = plan.key_names(Side::Left).into_iter().zip(plan.key_names(Side::Right));
    let parts = names
        .map(|(left, right)| if left == right { left.to_owned() } else { format!("{left}={right}") })
        .collect_vec();
    let alone = parts
        .iter()
        .filter(|_| parts.len() > 1)
        .map(|part| MenuItem::new(part, "this part alone", Choice::Key(part.clone())));
    let own = Job::built_in()
        .find(|job| job.name == plan.job.name)
        .map(|job| MenuItem::new(&job.on, "the job's own", Choice::Key(job.on.clone())));
    [MenuItem::new(&plan.job.on, "in use", Choice::Key(plan.job.on.clone()))]
        .into_iter()
        .chain(own)
        .chain(alone)
        .collect()
}
