//! The keys that work on every screen. A tab's own keys stand in its file, and `keymap` puts the two together.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use itertools::Itertools;

use crate::job::Aspect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The tab with this index.
    Show(usize),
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
    Amend(Aspect),
    Zoom,
    NextJob,
    /// One of the current tab's own, which that tab names with a constant.
    Own(usize),
    Find,
    FindAgain(bool),
    Filter,
    Sort {
        descending: bool,
    },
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

/// A key as help spells it, its action, and its label in the footer.
pub type Key = (&'static str, Action, &'static str);

/// One line of help.
#[derive(Clone, Copy)]
pub struct Binding {
    pub section: &'static str,
    pub keys: &'static [Key],
    /// Other spellings, which help leaves out.
    aliases: &'static [(&'static str, Action)],
    pub about: &'static str,
}

/// The section of help that tabs' own keys are listed in.
pub const LOOKING_CLOSER: &str = "Looking closer";

pub const fn bind(section: &'static str, keys: &'static [Key], about: &'static str) -> Binding {
    Binding { section, keys, aliases: &[], about }
}

impl Binding {
    const fn or(self, aliases: &'static [(&'static str, Action)]) -> Self {
        Self { aliases, ..self }
    }

    pub fn spellings(&self) -> impl Iterator<Item = (&'static str, Action)> + use<> {
        self.keys.iter().map(|(key, action, _)| (*key, *action)).chain(self.aliases.iter().copied())
    }

    pub fn label(&self) -> String {
        match self.keys {
            [(first, Action::Show(_), _), .., (last, ..)] => format!("{first}-{last}"),
            keys => keys.iter().map(|(key, ..)| key).join(" "),
        }
    }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use Action::*;
    const DIGITS: &[Key] = &[
        ("1", Show(0), ""), ("2", Show(1), ""), ("3", Show(2), ""), ("4", Show(3), ""), ("5", Show(4), ""),
        ("6", Show(5), ""), ("7", Show(6), ""), ("8", Show(7), ""), ("9", Show(8), ""),
    ];
    &[
        bind("Timeline", &[(".", Step(true), "next"), (",", Step(false), "back")], "next, previous step").or(&[("。", Step(true)), ("，", Step(false))]),
        bind("Timeline", &[(">", NextKey(true), "next key"), ("<", NextKey(false), "")], "next, previous key").or(&[("》", NextKey(true)), ("《", NextKey(false))]),
        bind("Timeline", &[("Space", Play, "play")], "play, pause"),
        bind("Timeline", &[("f", Follow, "follow")], "follow this line onwards"),
        bind("Timeline", &[(":", GoTo, "")], "go to a line or step").or(&[("：", GoTo)]),
        bind("Timeline", &[("+", MoreReducers(true), "reducers"), ("-", MoreReducers(false), "")], "more, fewer reducers").or(&[("=", MoreReducers(true))]),
        bind("Timeline", &[("c", ChooseKey, "choose key"), ("t", Amend(Aspect::Join), "join")], "the join's key, its type"),
        bind("Timeline", &[("b", Amend(Aspect::Grouping), "group by"), ("m", Amend(Aspect::Measure), "measure"), ("K", Amend(Aspect::Condition), "keep only")], "group by, measure, keep"),
        bind("Timeline", &[("J", NextJob, "next job")], "next job of a chain"),
        bind("Timeline", &[("L", Lessons, "lessons")], "guided lessons"),
        bind("Moving", DIGITS, "go to a tab"),
        bind("Moving", &[("Tab", NextPane(true), "pane")], "next pane (Shift: previous)").or(&[("Shift+Tab", NextPane(false))]),
        bind("Moving", &[("z", Zoom, "zoom")], "zoom in on the pane"),
        bind("Moving", &[("↑", Move(-1), ""), ("↓", Move(1), ""), ("k", Move(-1), ""), ("j", Move(1), "")], "move; the mouse works too"),
        bind("Moving", &[("PgUp", Page(false), ""), ("PgDn", Page(true), "")], "move by a page"),
        bind("Moving", &[("g", End(false), ""), ("G", End(true), "")], "first, last row").or(&[("Home", End(false)), ("End", End(true))]),
        bind("Moving", &[("←", NextColumn(false), ""), ("→", NextColumn(true), ""), ("h", NextColumn(false), ""), ("l", NextColumn(true), "")], "pick a column"),
        bind("Moving", &[("Enter", Open, "open")], "open the row"),
        bind("Moving", &[("Esc", Back, "back")], "go back; clear a filter").or(&[("Backspace", Back)]),
        bind("Any table", &[("/", Find, "find")], "find"),
        bind("Any table", &[("n", FindAgain(true), ""), ("N", FindAgain(false), "")], "find next, previous"),
        bind("Any table", &[("&", Filter, "filter")], "filter: text, or os=ios"),
        bind("Any table", &[("[", Sort { descending: false }, ""), ("]", Sort { descending: true }, "sort")], "sort up, down by the column"),
        bind("Any table", &[("F", CountValues, "count values")], "count the column's values"),
        bind("Any table", &[("y", Copy, "copy")], "copy the row"),
        bind("Any table", &[("x", Export, "export")], "export as CSV, JSON or text"),
        bind(LOOKING_CLOSER, &[("w", Why, "why")], "why did a key count, or not?"),
        bind(LOOKING_CLOSER, &[("e", NextProblem(true), ""), ("E", NextProblem(false), "")], "next problem, or wrong step"),
        bind(LOOKING_CLOSER, &[("o", Edit, "edit")], "edit the line, or script"),
        bind(LOOKING_CLOSER, &[("r", Reload, "reload")], "reload the files"),
        bind("Program", &[("!", ShowCommand, "")], "the command for this screen"),
        bind("Program", &[("?", Help, "keys")], "these keys").or(&[("？", Help), ("F1", Help)]),
        bind("Program", &[("q", Quit, "quit")], "quit"),
        bind("Program", &[("Ctrl+C", Interrupt, "")], "cancel work, or else quit"),
        bind("Program", &[("Ctrl+Z", Suspend, "")], "suspend"),
    ]
};

/// An action that the footer offers. Its key comes from the table, and so does its label unless one is given.
#[derive(Clone)]
pub struct Hint {
    pub action: Action,
    pub label: Option<String>,
}

impl Action {
    pub fn hint(self) -> Hint {
        Hint { action: self, label: None }
    }

    /// For a screen on which the action has a narrower meaning.
    pub fn labelled(self, label: impl Into<String>) -> Hint {
        Hint { action: self, label: Some(label.into()) }
    }
}

/// A key as the table spells it.
pub fn spelling(key: KeyEvent) -> String {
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

/// The first key of `bindings` that has an action.
pub fn key_among<'b>(bindings: impl IntoIterator<Item = &'b Binding>, action: Action) -> Option<Key> {
    bindings.into_iter().flat_map(|binding| binding.keys).find(|(_, bound, _)| *bound == action).copied()
}

/// The key to name in a sentence, for an action that works on every screen.
pub fn key_for(action: Action) -> &'static str {
    key_among(BINDINGS, action).map_or("", |(key, ..)| key)
}
