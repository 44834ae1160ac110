//! A document of headings, sentences and tables, as plain text or Markdown.

use anyhow::Result;
use itertools::Itertools;

use super::columns::TextTable;
use super::destination::Destination;
use crate::table::{Entry, Role, Table, Tone};
use crate::text::{commas, counted, escape_invisible, width};

const TEXT_WIDTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Markup {
    Text,
    Markdown,
}

/// Everything that it is given is shown as text, whatever characters it holds.
pub struct Page {
    destination: Destination,
    markup: Markup,
    /// The most rows of a table to print.
    limit: u64,
}

impl Page {
    pub fn new(destination: Destination, markup: Markup, limit: u64) -> Self {
        Self { destination, markup, limit }
    }

    /// `level` is 1 for the page's title.
    pub fn heading(&mut self, level: usize, text: &str) -> Result<()> {
        let text = self.escaped(text);
        self.put(&match (self.markup, level) {
            (Markup::Markdown, _) => format!("{} {text}\n\n", "#".repeat(level)),
            (Markup::Text, 1 | 2) => format!("{text}\n{}\n\n", ["═", "━"][level - 1].repeat(width(&text))),
            (Markup::Text, _) => format!("{text}\n\n"),
        })
    }

    pub fn paragraph(&mut self, text: &str) -> Result<()> {
        let text = self.escaped(text);
        self.put(&format!("{}\n\n", if self.markup == Markup::Text { textwrap::fill(&text, TEXT_WIDTH) } else { text }))
    }

    /// The first of `count` sentences, as many as the limit allows.
    pub fn list(&mut self, count: u64, mut sentence: impl FnMut(u64) -> Result<String>) -> Result<()> {
        for item in 0..count.min(self.limit) {
            let text = format!("- {}", self.escaped(&sentence(item)?));
            let options = textwrap::Options::new(TEXT_WIDTH).subsequent_indent("  ");
            self.put(&format!(
                "{}\n",
                if self.markup == Markup::Text { textwrap::fill(&text, options) } else { text }
            ))?;
        }
        self.end_block(count)
    }

    pub fn table(&mut self, table: &dyn Table) -> Result<()> {
        if table.row_count() == 0 {
            return self.paragraph("None.");
        }
        let (headings, entries) = (table.headings(), table.entries(0..self.limit)?);
        let is_marked = entries.iter().any(|entry| !mark(entry).is_empty());
        let marked =
            |mark: &str, cells: Vec<String>| is_marked.then(|| mark.to_owned()).into_iter().chain(cells).collect_vec();
        let header = marked("", headings.iter().map(|heading| self.escaped(&heading.name)).collect());
        let numeric = is_marked
            .then_some(false)
            .into_iter()
            .chain(headings.iter().map(|heading| heading.role == Role::Number))
            .collect_vec();
        let rows = entries
            .iter()
            .map(|entry| marked(mark(entry), entry.cells().map(|cell| self.escaped(cell)).collect()))
            .collect_vec();
        let text: String = match self.markup {
            Markup::Text => {
                let measured = rows
                    .iter()
                    .zip(&entries)
                    .map(|(row, entry)| row[..row.len() - usize::from(entry.runs_on)].to_vec());
                let layout = TextTable::measure(&header, &measured.collect_vec(), &numeric);
                [layout.heading(&header)].into_iter().chain(rows.iter().map(|row| layout.line(row))).collect()
            }
            Markup::Markdown => {
                let rule =
                    numeric.iter().map(|is_number| if *is_number { "---:" } else { "---" }.to_owned()).collect_vec();
                let line = |row: &Vec<String>| {
                    format!("| {} |\n", row.iter().map(String::as_str).pad_using(header.len(), |_| "").join(" | "))
                };
                [&header, &rule].into_iter().chain(&rows).map(line).collect()
            }
        };
        self.put(&text)?;
        self.end_block(table.row_count())
    }

    pub fn finish(self) -> Result<()> {
        self.destination.finish()
    }

    fn end_block(&mut self, count: u64) -> Result<()> {
        self.put("\n")?;
        if count > self.limit {
            self.paragraph(&format!("({} of {}; --limit shows more.)", commas(self.limit), counted(count, "row")))?;
        }
        Ok(())
    }

    fn put(&mut self, text: &str) -> Result<()> {
        self.destination.put(text.as_bytes())
    }

    fn escaped(&self, text: &str) -> String {
        let text = escape_invisible(text);
        let mut escaped = String::with_capacity(text.len());
        for (at, c) in text.char_indices() {
            let is_word = |neighbour: Option<char>| neighbour.is_some_and(char::is_alphanumeric);
            // Inside a word, an underscore is not markup.
            let is_markup = "\\`*[]<>|~&$#".contains(c)
                || (c == '_' && !(is_word(text[..at].chars().next_back()) && is_word(text[at + 1..].chars().next())));
            escaped.extend((is_markup && self.markup == Markup::Markdown).then_some('\\').into_iter().chain([c]));
        }
        escaped
    }
}

/// The sign beside a row with a problem.
pub fn mark(entry: &Entry) -> &'static str {
    match entry.tone {
        Tone::Error => "✗",
        Tone::Warning => "!",
        Tone::Plain | Tone::Faint => "",
    }
}
