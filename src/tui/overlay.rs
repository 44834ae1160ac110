//! A menu or a page of text that lies over the screen, and takes the keys.

use crate::explore::table::Tone;
use crate::job::Answer;

pub struct Overlay {
    pub title: String,
    pub content: Content,
    /// The selected item, or the first line shown.
    pub cursor: usize,
    /// What `y` copies.
    pub to_copy: Option<String>,
}

pub enum Content {
    Help,
    Text(Vec<(String, Tone)>),
    Menu { introduction: String, items: Vec<Item> },
}

pub struct Item {
    pub name: String,
    pub about: String,
    /// Shown under it.
    pub lines: Vec<String>,
    pub choice: Choice,
}

#[derive(Clone)]
pub enum Choice {
    /// The key, as `--on` takes it.
    Key(String),
    TypeKey,
    /// One of the ways to read input that reads two ways.
    Reading(Answer),
    Lesson(String),
    LeaveLesson,
}

impl Overlay {
    pub fn new(title: impl Into<String>, content: Content) -> Self {
        Self { title: title.into(), content, cursor: 0, to_copy: None }
    }
}

impl Item {
    pub fn new(name: impl Into<String>, about: impl Into<String>, choice: Choice) -> Self {
        Self { name: name.into(), about: about.into(), lines: Vec::new(), choice }
    }
}
