//! Finding the rows in a printed result: its lines, and the entries of any JSON or Python literal.

use itertools::Itertools;

use super::literal::Literal;
use super::words::Amount;

/// A job's result.
#[derive(Clone, Debug, Default)]
pub struct Printed {
    /// The text of each part file.
    pub parts: Vec<String>,
    /// Rows that an experiment added to the parts, and that are taken out again.
    pub discounted: Vec<String>,
}

pub struct Row {
    pub text: String,
    /// The index of its part; `None` if it is discounted.
    pub part: Option<usize>,
    /// Its values were an object's, so their order says nothing.
    pub is_named: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Literals {
    /// Quotes and brackets are text.
    Text,
    /// An object of numbers, such as `{"ios": 2}`, has a row for each entry.
    NumbersAreTotals,
    /// An object of plain values is one row.
    ObjectsAreRows,
}

impl Printed {
    pub fn of(text: impl Into<String>) -> Self {
        Self { parts: vec![text.into()], discounted: Vec::new() }
    }

    pub fn text(&self) -> String {
        self.parts.concat()
    }

    pub fn holds(&self, signs: &[char]) -> bool {
        self.parts.iter().chain(&self.discounted).any(|part| part.contains(signs))
    }

    /// `is_header` is asked about the rows at the start of each part, with whether more follow.
    pub fn rows(&self, literals: Literals, is_header: impl Fn(&str, bool) -> bool) -> Vec<Row> {
        let kept = self.parts.iter().enumerate().map(|(index, text)| (Some(index), text));
        let mut all = Vec::new();
        for (part, text) in kept.chain(self.discounted.iter().map(|text| (None, text))) {
            let mut reader = RowReader { literals, part, rows: Vec::new() };
            reader.read(text);
            let headers =
                reader.rows.iter().take_while(|row| is_header(&row.text, reader.rows.len() > 1)).take(3).count();
            all.extend(reader.rows.drain(headers..));
        }
        all
    }
}

struct RowReader {
    literals: Literals,
    part: Option<usize>,
    rows: Vec<Row>,
}

impl RowReader {
    fn read(&mut self, mut text: &str) {
        while !text.is_empty() {
            let (mut line, mut is_named) = (String::new(), false);
            loop {
                let end = text.find(|c: char| c == '\n' || "\"'{[(".contains(c)).unwrap_or(text.len());
                line.push_str(&text[..end]);
                text = &text[end..];
                let Some(first) = text.chars().next().filter(|first| *first != '\n') else { break };
                match self.literal_at(&line, text) {
                    Some((Literal::Scalar(value), rest)) => (line, text) = (line + &value, rest),
                    Some((literal, rest)) if ends_line(rest) => {
                        // What wraps a Python dict, as in `Counter({…})`, is no label.
                        let label = std::mem::take(&mut line);
                        self.unfold(if rest.starts_with(')') { "" } else { &label }, &literal);
                        text = rest.trim_start_matches(')');
                    }
                    Some((literal, rest)) => {
                        is_named |= matches!(literal, Literal::Object(_));
                        (line, text) = (line + &literal.values().join("\t"), rest);
                    }
                    None => {
                        line.push(first);
                        text = &text[1..];
                    }
                }
            }
            self.push(line, is_named);
            text = text.strip_prefix('\n').unwrap_or(text);
        }
    }

    /// The literal at the start of `text`, and what follows it, if it is a whole value of its line.
    fn literal_at<'t>(&self, before: &str, mut text: &'t str) -> Option<(Literal, &'t str)> {
        let is_edge = |next: Option<char>| next.is_none_or(|c| c.is_whitespace() || ",;|:=()".contains(c));
        let is_call = text.starts_with("({") && !before.is_empty();
        (self.literals != Literals::Text && is_edge(before.chars().next_back()) && !is_call).then_some(())?;
        let (is_bracketed, literal) = (text.starts_with('('), Literal::read(&mut text)?);
        // `(1995)` is no tuple.
        (!is_bracketed || literal.values().len() > 1).then_some(())?;
        is_edge(text.chars().next()).then_some((literal, text))
    }

    fn unfold(&mut self, label: &str, literal: &Literal) {
        let is_scalar = |literal: &Literal| matches!(literal, Literal::Scalar(_));
        let is_number = |literal: &Literal| matches!(literal, Literal::Scalar(text) if Amount::parse(text).is_some());
        let has_totals = |entries: &[(Literal, Literal)]| {
            let is_flat = self.literals == Literals::NumbersAreTotals && entries.iter().all(|(_, it)| is_number(it));
            is_flat || !entries.iter().any(|(_, value)| is_scalar(value))
        };
        match literal {
            Literal::List(items) if !items.iter().any(is_scalar) => {
                items.iter().for_each(|item| self.unfold(label, item))
            }
            Literal::Object(entries) if has_totals(entries) => {
                for (key, value) in entries {
                    let label =
                        [label.trim_end()].into_iter().chain(key.values()).filter(|it| !it.is_empty()).join("\t");
                    // The objects inside a table of totals hold a group's measures.
                    let literals = std::mem::replace(&mut self.literals, Literals::ObjectsAreRows);
                    self.unfold(&format!("{label}\t"), value);
                    self.literals = literals;
                }
            }
            _ => self.push(format!("{label}{}", literal.values().join("\t")), matches!(literal, Literal::Object(_))),
        }
    }

    fn push(&mut self, text: String, is_named: bool) {
        let is_rule = text.trim().len() > 2 && text.trim().chars().all(|c| "-=+|".contains(c));
        if !text.trim().is_empty() && !is_rule {
            self.rows.push(Row { text: text.trim_end_matches('\t').to_owned(), part: self.part, is_named });
        }
    }
}

fn ends_line(text: &str) -> bool {
    text.trim_start_matches([')', ' ', '\t', '\r']).chars().next().is_none_or(|next| next == '\n')
}
