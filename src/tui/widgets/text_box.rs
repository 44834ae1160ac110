//! Text that is being typed.

use anyhow::{Result, ensure};
use tui_input::Input;

use crate::text::{escape_controls, width};

/// As long as a query may be. A longer paste is a mistake.
const MOST_BYTES: usize = 32 << 10;

/// Pasted text with LF for each line break, which terminals send as CR.
pub fn with_line_feeds(pasted: &str) -> String {
    pasted.replace("\r\n", "\n").replace('\r', "\n")
}

/// Inserts all of `text` at the cursor, or none of it.
pub fn insert_pasted(input: &mut Input, text: &str) -> Result<()> {
    let (before, after) = around_cursor(input);
    ensure!(before.len() + text.len() + after.len() <= MOST_BYTES, "Nothing was pasted: the box holds 32 KiB.");
    *input = Input::new([before, text, after].concat()).with_cursor(input.cursor() + text.chars().count());
    Ok(())
}

/// The text before the cursor, and the text after it.
pub fn around_cursor(input: &Input) -> (&str, &str) {
    let text = input.value();
    text.split_at(text.char_indices().nth(input.cursor()).map_or(text.len(), |(at, _)| at))
}

/// Text being typed, broken at its line breaks and wherever a line is full; and the column and line of the cursor.
pub fn typed_lines(input: &Input, columns: u16) -> (Vec<String>, (u16, u16)) {
    let (mut lines, mut cursor) = (vec![String::new()], (0, 0));
    for (index, c) in input.value().chars().chain([' ']).enumerate() {
        let shown = escape_controls(c.encode_utf8(&mut [0; 4])).into_owned();
        if lines.last().is_some_and(|line| width(line) + width(&shown) > usize::from(columns)) {
            lines.push(String::new());
        }
        let row = lines.len() - 1;
        if index == input.cursor() {
            cursor = (width(&lines[row]) as u16, row as u16);
        }
        lines[row].push_str(&shown);
        if c == '\n' {
            lines.push(String::new());
        }
    }
    (lines, cursor)
}
