//! Colours that read on light and dark backgrounds alike, and symbols for terminals that lack ours.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};

use crate::table::Tone;

#[derive(Clone, Copy)]
pub struct Theme {
    pub accent: Style,
    pub key: Style,
    pub good: Style,
    pub warning: Style,
    pub error: Style,
    pub faint: Style,
    inputs: [Style; 2],
    is_ascii: bool,
}

/// East Asian terminals may draw these two cells wide.
const ASCII: [(&str, &str); 16] = [
    ("╭╮╰╯└", "+"),
    ("─", "-"),
    ("━", "="),
    ("│┃▏", "|"),
    ("●◆", "*"),
    ("·", "."),
    ("▸›→", ">"),
    ("‹←", "<"),
    ("↑▲", "^"),
    ("↓▼", "v"),
    ("▄▅▆▇█", "#"),
    ("▁▂▃", "_"),
    ("…", "~"),
    ("✗×", "x"),
    ("✓", "+"),
    ("↵", "$"),
];

impl Theme {
    pub fn new(has_colour: bool, is_ascii: bool) -> Self {
        // Mid-tones from the fixed part of the palette: the named colours vary too much between themes.
        let colour = |index, plain: Style| if has_colour { Style::new().fg(Color::Indexed(index)) } else { plain };
        let none = Style::new();
        Self {
            accent: colour(32, none),
            key: colour(30, none),
            good: colour(28, none).bold(),
            warning: colour(136, none),
            error: colour(167, none),
            faint: colour(244, none.dim()),
            inputs: [colour(68, none), colour(133, none)],
            is_ascii,
        }
    }

    pub fn input(&self, input: usize) -> Style {
        self.inputs[input % self.inputs.len()]
    }

    pub fn tone(&self, tone: Tone) -> Style {
        match tone {
            Tone::Plain => Style::new(),
            Tone::Faint => self.faint,
            Tone::Warning => self.warning,
            Tone::Error => self.error,
        }
    }

    /// The last touch to a frame.
    pub fn finish(&self, buffer: &mut Buffer) {
        for cell in buffer.content.iter_mut().filter(|cell| self.is_ascii && !cell.symbol().is_ascii()) {
            if let Some((_, plain)) = ASCII.iter().find(|(symbols, _)| symbols.contains(cell.symbol())) {
                cell.set_symbol(plain);
            }
        }
    }
}
