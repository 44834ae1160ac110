//! JSON and Python literals, as scripts print them.

use bstr::ByteSlice;

/// Deeper nesting is not a result, and must not overflow the stack.
const MAX_DEPTH: usize = 8;

#[derive(Debug, PartialEq)]
pub enum Literal {
    /// A string or a bare word, such as a number.
    Scalar(String),
    List(Vec<Literal>),
    Object(Vec<(Literal, Literal)>),
}

impl Literal {
    /// Reads a literal from the start of `text`, and moves past it.
    pub fn read(text: &mut &str) -> Option<Self> {
        Self::read_nested(text, 0)
    }

    /// Every scalar in the literal, without objects' keys.
    pub fn values(&self) -> Vec<&str> {
        match self {
            Self::Scalar(text) => vec![text],
            Self::List(items) => items.iter().flat_map(Self::values).collect(),
            Self::Object(entries) => entries.iter().flat_map(|(_, value)| value.values()).collect(),
        }
    }

    fn read_nested(text: &mut &str, depth: usize) -> Option<Self> {
        let item = |text: &mut &str| (depth < MAX_DEPTH).then(|| Self::read_nested(text, depth + 1)).flatten();
        let entry = |text: &mut &str| Some((item(text).filter(|_| eat(text, ":"))?, item(text)?));
        if eat(text, "{") {
            sequence(text, "}", entry).map(Self::Object)
        } else if eat(text, "[") {
            sequence(text, "]", item).map(Self::List)
        } else if eat(text, "(") {
            sequence(text, ")", item).map(Self::List)
        } else if let Some(quote) = ["\"", "'", "u\"", "u'", "b\"", "b'"].into_iter().find(|quote| eat(text, quote)) {
            string(text, quote.as_bytes()[quote.len() - 1]).map(Self::Scalar)
        } else {
            let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"._+-".contains(c))?);
            *text = rest;
            // Python 2 prints a long integer as `3L`.
            let long = word.strip_suffix('L').filter(|digits| digits.parse::<i128>().is_ok());
            (!word.is_empty()).then(|| Self::Scalar(long.unwrap_or(word).to_owned()))
        }
    }
}

fn eat(text: &mut &str, mark: &str) -> bool {
    *text = text.trim_start();
    text.strip_prefix(mark).map(|rest| *text = rest).is_some()
}

fn sequence<T>(text: &mut &str, close: &str, item: impl Fn(&mut &str) -> Option<T>) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !eat(text, close) {
        items.push(item(text)?);
        if !eat(text, ",") {
            return eat(text, close).then_some(items);
        }
    }
    Some(items)
}

fn string(text: &mut &str, quote: u8) -> Option<String> {
    let mut is_escaped = false;
    let end = text.bytes().position(|byte| {
        let ends = byte == b'\n' || (byte == quote && !is_escaped);
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    })?;
    let inside = &text[..end];
    *text = text[end..].strip_prefix(char::from(quote))?;
    // Python spells bytes as `\xe5`, which JSON has no escape for.
    let as_python =
        || <Vec<u8> as bstr::ByteVec>::unescape_bytes(inside.replace("\\'", "'")).to_str_lossy().into_owned();
    Some(serde_json::from_str(&format!("\"{inside}\"")).unwrap_or_else(|_| as_python()))
}
