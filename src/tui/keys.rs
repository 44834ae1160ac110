//! The one table of keys. Dispatch, the footer, help and the docs all read it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use itertools::Itertools;

use super::screens::Tab;
use crate::job::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Show(Tab),
    NextPane(bool),
    Step(bool),
    NextKey(bool),
    Play,
    Move(i64),
    Page(bool),
    End(bool),
    NextColumn(bool),
    Open,
    Back,
    Follow,
    GoTo,
    Why,
    MoreReducers(bool),
    ChooseKey,
    Unmatched(Side),
    EditQuery,
    Find,
    FindAgain(bool),
    Filter,
    Sort { descending: bool },
    CountValues,
    NextProblem(bool),
    Edit,
    Reload,
    Copy,
    Export,
    ShowCommand,
    Lessons,
    Help,
    Quit,
    Interrupt,
    Suspend,
}

pub struct Binding {
    pub section: &'static str,
    /// Each key as help spells it, with its action.
    pub keys: &'static [(&'static str, Action)],
    /// Other spellings, which help leaves out.
    aliases: &'static [(&'static str, Action)],
    pub about: &'static str,
    /// The tab that it is limited to.
    only_on: Option<Tab>,
}

const fn bind(section: &'static str, keys: &'static [(&'static str, Action)], about: &'static str) -> Binding {
    Binding { section, keys, aliases: &[], about, only_on: None }
}

impl Binding {
    const fn or(self, aliases: &'static [(&'static str, Action)]) -> Self {
        Self { aliases, ..self }
    }

    const fn on(self, tab: Tab) -> Self {
        Self { only_on: Some(tab), ..self }
    }

    pub fn label(&self) -> String {
        match self.keys {
            [(first, Action::Show(_)), .., (last, _)] => format!("{first}-{last}"),
            keys => keys.iter().map(|(key, _)| key).join(" "),
        }
    }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use Action::*;
    const TABS: &[(&str, Action)] = &[
        ("1", Show(Tab::Input)), ("2", Show(Tab::Map)), ("3", Show(Tab::Shuffle)), ("4", Show(Tab::Reduce)),
        ("5", Show(Tab::Result)), ("6", Show(Tab::Problems)), ("7", Show(Tab::Query)),
    ];
    &[
        bind("Timeline", &[(".", Step(true)), (",", Step(false))], "next, previous step").or(&[("。", Step(true)), ("，", Step(false))]),
        bind("Timeline", &[(">", NextKey(true)), ("<", NextKey(false))], "next, previous key").or(&[("》", NextKey(true)), ("《", NextKey(false))]),
        bind("Timeline", &[("Space", Play)], "play, pause"),
        bind("Timeline", &[("f", Follow)], "follow this line onwards"),
        bind("Timeline", &[(":", GoTo)], "go to a line or step").or(&[("：", GoTo)]),
        bind("Timeline", &[("+", MoreReducers(true)), ("-", MoreReducers(false))], "more, fewer reducers").or(&[("=", MoreReducers(true))]),
        bind("Timeline", &[("c", ChooseKey)], "choose the key's columns"),
        bind("Timeline", &[("L", Lessons)], "guided lessons"),
        bind("Moving", TABS, "go to a tab"),
        bind("Moving", &[("Tab", NextPane(true))], "next pane (Shift: previous)").or(&[("Shift+Tab", NextPane(false))]),
        bind("Moving", &[("↑", Move(-1)), ("↓", Move(1)), ("k", Move(-1)), ("j", Move(1))], "move; the mouse works too"),
        bind("Moving", &[("PgUp", Page(false)), ("PgDn", Page(true))], "move by a page"),
        bind("Moving", &[("g", End(false)), ("G", End(true))], "first, last row").or(&[("Home", End(false)), ("End", End(true))]),
        bind("Moving", &[("←", NextColumn(false)), ("→", NextColumn(true)), ("h", NextColumn(false)), ("l", NextColumn(true))], "pick a column"),
        bind("Moving", &[("Enter", Open)], "open the row"),
        bind("Moving", &[("Esc", Back)], "go back; clear a filter").or(&[("Backspace", Back)]),
        bind("Any table", &[("/", Find)], "find"),
        bind("Any table", &[("n", FindAgain(true)), ("N", FindAgain(false))], "find next, previous"),
        bind("Any table", &[("&", Filter)], "filter: text, or os=ios"),
        bind("Any table", &[("[", Sort { descending: false }), ("]", Sort { descending: true })], "sort up, down by the column"),
        bind("Any table", &[("F", CountValues)], "count the column's values"),
        bind("Any table", &[("y", Copy)], "copy the row"),
        bind("Any table", &[("x", Export)], "export as CSV, JSON or text"),
        bind("Looking closer", &[("w", Why)], "why did a key count, or not?"),
        bind("Looking closer", &[("i", Unmatched(Side::Left)), ("s", Unmatched(Side::Right))], "Result: left, right misses").on(Tab::Result),
        bind("Looking closer", &[("i", EditQuery)], "Query: write SQL").on(Tab::Query),
        bind("Looking closer", &[("e", NextProblem(true)), ("E", NextProblem(false))], "next, previous problem"),
        bind("Looking closer", &[("o", Edit)], "open the line in $EDITOR"),
        bind("Looking closer", &[("r", Reload)], "reload the files"),
        bind("Program", &[("!", ShowCommand)], "the command for this screen"),
        bind("Program", &[("?", Help)], "these keys").or(&[("？", Help), ("F1", Help)]),
        bind("Program", &[("q", Quit)], "quit"),
        bind("Program", &[("Ctrl+C", Interrupt)], "cancel work, or else quit"),
        bind("Program", &[("Ctrl+Z", Suspend)], "suspend"),
    ]
};

/// A key as the table spells it.
fn spelling(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            return format!("Ctrl+{}", c.to_ascii_uppercase());
        }
        KeyCode::Char(' ') => "Space",
        KeyCode::Char(c) => return c.into(),
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::PageUp => "PgUp",
        KeyCode::PageDown => "PgDn",
        KeyCode::BackTab => "Shift+Tab",
        KeyCode::Enter => "Enter",
        KeyCode::Backspace => "Backspace",
        other => return other.to_string(),
    };
    name.into()
}

pub fn action_for(key: KeyEvent, tab: Tab) -> Option<Action> {
    let (spelled, in_force) =
        (spelling(key), BINDINGS.iter().filter(|binding| binding.only_on.is_none_or(|only| only == tab)));
    in_force
        .flat_map(|binding| binding.keys.iter().chain(binding.aliases))
        .find(|(key, _)| *key == spelled)
        .map(|(_, action)| *action)
}

/// The key to show for an action.
pub fn key_for(action: Action) -> &'static str {
    BINDINGS.iter().flat_map(|binding| binding.keys).find(|(_, bound)| *bound == action).map_or("", |(key, _)| key)
}

/// The table as Markdown, for the docs.
pub fn keys_as_markdown() -> String {
    let row = |binding: &Binding| {
        let keys = binding.label().split(' ').map(|key| format!("`{key}`")).join(" ");
        format!("| {} | {keys} | {} |\n", binding.section, binding.about)
    };
    "| | Keys | |\n| --- | --- | --- |\n".to_owned() + &BINDINGS.iter().map(row).join("")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_has_two_meanings_on_a_tab() {
        for tab in Tab::ALL {
            let in_force = BINDINGS.iter().filter(|binding| binding.only_on.is_none_or(|only| only == tab));
            let keys = in_force.flat_map(|binding| binding.keys.iter().chain(binding.aliases)).map(|(key, _)| key);
            assert_eq!(keys.duplicates().collect_vec(), Vec::<&&str>::new());
        }
    }
}
