//! Users' text made safe and measurable for a terminal.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub fn width(text: &str) -> usize {
    text.width()
}

/// Characters that take no room or pass for a plain space.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{a0}' | '\u{ad}' | '\u{2000}'..='\u{200f}' | '\u{202f}' | '\u{2060}' | '\u{3000}' | '\u{feff}')
        || (commands_terminal(c) && !matches!(c, '\t' | '\n' | '\r'))
}

/// Controls, and the marks that reorder or break the text around them.
fn commands_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Replaces control and text-direction characters with visible forms, such as `^[` and `<U+202E>`.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    spell_out(text, commands_terminal)
}

/// Like [`escape_controls`], and also spells out what cannot be seen.
pub fn escape_invisible(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| commands_terminal(c) || is_invisible(c))
}

fn spell_out(text: &str, hidden: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.chars().any(&hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            _ if !hidden(c) => shown.push(c),
            '\t' => shown.push('→'),
            '\n' => shown.push('↵'),
            '\0'..='\x7f' => shown.extend(['^', char::from(c as u8 ^ 0x40)]),
            _ => shown.push_str(&format!("<U+{:04X}>", u32::from(c))),
        }
    }
    Cow::Owned(shown)
}

/// Cuts `text` to at most `columns`, ending in `…` if anything was lost.
pub fn fit(text: &str, columns: usize) -> Cow<'_, str> {
    if width(text) <= columns {
        return Cow::Borrowed(text);
    }
    let mut used = 0;
    let kept = text.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used < columns
    });
    kept.chain((columns > 0).then_some('…')).collect()
}

/// `text` and the spaces that bring it to `columns`.
pub fn pad(text: &str, columns: usize, align_right: bool) -> String {
    let spaces = " ".repeat(columns.saturating_sub(width(text)));
    if align_right { spaces + text } else { format!("{text}{spaces}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_become_text() {
        assert_eq!(escape_controls("\x1b[2J\u{9b}a\tb\u{202e}"), "^[[2J<U+009B>a→b<U+202E>");
        assert_eq!(escape_controls("a\u{200b}"), "a\u{200b}");
        assert_eq!(escape_invisible("a\u{200b}"), "a<U+200B>");
    }

    #[test]
    fn wide_characters_are_cut_whole() {
        assert_eq!(fit("期末考试", 6), "期末…");
        assert_eq!(fit("期末考试", 8), "期末考试");
        assert_eq!(fit("abc", 0), "");
    }
}
