//! The general keys and the tabs' own as one table. Dispatch, the footer, help and the docs all read it.

use crossterm::event::KeyEvent;
use itertools::Itertools;

use super::keys::{Action, BINDINGS, Binding, Hint, key_among, spelling};
use super::screens::TABS;

/// Every binding in the order of help, with the tab that it is limited to.
fn table() -> Vec<(Binding, Option<usize>)> {
    let mut table = Vec::new();
    for mut binding in BINDINGS.iter().copied() {
        let (_, action, _) = binding.keys[0];
        if action == Action::Show(0) {
            binding.keys = &binding.keys[..TABS.len()];
        }
        table.push((binding, None));
        if action == Action::Why {
            let own =
                TABS.iter().enumerate().flat_map(|(index, tab)| tab.keys.iter().map(move |own| (*own, Some(index))));
            table.extend(own);
        }
    }
    table
}

pub fn all_bindings() -> Vec<Binding> {
    table().into_iter().map(|(binding, _)| binding).collect()
}

/// The keys that work on the user's own scripts.
pub fn script_bindings() -> Vec<Binding> {
    let tabs = TABS.iter().take_while(|tab| tab.open_for_scripts.is_some()).count();
    let mut bindings = BINDINGS
        .iter()
        .copied()
        .filter(|binding| !matches!(binding.keys[0].1, Action::ChooseKey | Action::Amend(_)))
        .collect_vec();
    bindings.iter_mut().filter(|it| it.keys[0].1 == Action::Show(0)).for_each(|it| it.keys = &it.keys[..tabs]);
    bindings
}

fn in_force(tab: usize) -> Vec<Binding> {
    table().into_iter().filter(|(_, only)| only.is_none_or(|only| only == tab)).map(|(binding, _)| binding).collect()
}

pub fn action_for(key: KeyEvent, tab: usize) -> Option<Action> {
    let spelled = spelling(key);
    in_force(tab).iter().flat_map(Binding::spellings).find(|(key, _)| *key == spelled).map(|(_, action)| action)
}

/// Each hint's key and label. Of several with one key, the first is kept.
pub fn spelled_hints(hints: impl IntoIterator<Item = Hint>, tab: usize) -> Vec<(&'static str, String)> {
    let bindings = in_force(tab);
    let spelled = |hint: Hint| {
        key_among(&bindings, hint.action).map(|(key, _, label)| (key, hint.label.unwrap_or_else(|| label.into())))
    };
    hints.into_iter().filter_map(spelled).unique_by(|(key, _)| *key).collect()
}

/// The table as Markdown, for the docs.
pub fn keys_as_markdown() -> String {
    let row = |binding: &Binding| {
        let keys = binding.label().split(' ').map(|key| format!("`{key}`")).join(" ");
        format!("| {} | {keys} | {} |\n", binding.section, binding.about)
    };
    "| | Keys | |\n| --- | --- | --- |\n".to_owned() + &all_bindings().iter().map(row).join("")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_has_two_meanings_on_a_tab() {
        for tab in 0..TABS.len() {
            let repeated =
                in_force(tab).iter().flat_map(Binding::spellings).map(|(key, _)| key).duplicates().collect_vec();
            assert_eq!(repeated, Vec::<&str>::new());
        }
    }
}
