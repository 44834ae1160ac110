//! What is known of a tab before it is opened.

use ratatui::text::Span;

use super::screen::Screen;
use crate::trace::Phase;
use crate::tui::history::History;
use crate::tui::keys::Binding;
use crate::tui::loaded::Loaded;
use crate::tui::theme::Theme;

type Opener = fn(&History) -> Box<dyn Screen>;

pub struct Tab {
    pub name: &'static str,
    pub open: Opener,
    /// The screen for the user's own scripts, if it has one.
    pub open_for_scripts: Option<Opener>,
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
    pub const fn new(name: &'static str, open: Opener) -> Self {
        Self {
            name,
            open,
            open_for_scripts: None,
            phase: None,
            keys: &[],
            badge: |_, _| None,
            reads_whole_files: false,
        }
    }

    pub const fn of_phase(self, phase: Phase) -> Self {
        Self { phase: Some(phase), open_for_scripts: Some(self.open), ..self }
    }

    pub const fn or_for_scripts(self, open: Opener) -> Self {
        Self { open_for_scripts: Some(open), ..self }
    }
}
