//! What is known of a tab before it is opened.

use ratatui::text::Span;

use super::screen::Screen;
use crate::trace::Phase;
use crate::tui::history::History;
use crate::tui::keys::Binding;
use crate::tui::loaded::Loaded;
use crate::tui::theme::Theme;

pub struct Tab {
    pub name: &'static str,
    pub open: fn(&History) -> Box<dyn Screen>,
    /// The steps that it shows, if it is part of the timeline.
    pub phase: Option<Phase>,
    /// The keys that work only here.
    pub keys: &'static [Binding],
    /// What follows its name.
    pub badge: fn(&Loaded, &Theme) -> Option<Span<'static>>,
    /// Its tables are whole even while only the start of the files is loaded.
    pub reads_whole_files: bool,
}

impl Tab {
    pub const fn new(name: &'static str, open: fn(&History) -> Box<dyn Screen>) -> Self {
        Self { name, open, phase: None, keys: &[], badge: |_, _| None, reads_whole_files: false }
    }

    pub const fn of_phase(self, phase: Phase) -> Self {
        Self { phase: Some(phase), ..self }
    }
}
