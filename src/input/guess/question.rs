//! Building an [`Ambiguity`]: a question, with the user's own lines shown under each answer.

use super::ambiguity::{Alternative, Ambiguity};
use super::expected::Expected;
use super::layout::Doubt;
use super::reading::Reading;
use super::table::{LineRole, SampleLine};
use crate::input::format::{Dialect, for_each_record};
use crate::job::{Quotes, ReadOptions, Resolution, Separator};
use crate::text::{counted, width};

const ROWS_SHOWN: usize = 3;

pub fn about_separator(file: &str, readings: &[Reading], expected: Expected) -> Option<Ambiguity> {
    let alternative = |reading: &Reading| {
        let (separator, columns) = (reading.table.separator.clone(), counted(reading.layout.width, "column"));
        let meaning = match &separator {
            Separator::None => "each line is one value".into(),
            Separator::Blanks => format!("{columns}, cut at blanks"),
            separator => format!("{columns}, cut at each {separator}"),
        };
        let rows = rows(reading.rows.iter().copied());
        answered(expected, ReadOptions { sep: Some(separator), ..ReadOptions::default() }, meaning, rows)
    };
    (readings.len() > 1).then(|| ask(file, "what separates its columns?", readings.iter().map(alternative).collect()))
}

pub fn about_layout(file: &str, reading: &Reading, expected: Expected) -> Option<Ambiguity> {
    let lines = &reading.table.lines;
    let from = |index: usize| rows(lines[index..].iter().filter(|line| line.role == LineRole::Filled));
    Some(match reading.layout.doubt? {
        Doubt::Header(index) => {
            let header = |has_header| ReadOptions { header: Some(has_header), ..ReadOptions::default() };
            let mut headed = from(index);
            headed.insert(1, headed[0].iter().map(|name| "─".repeat(width(name))).collect());
            let alternatives = vec![
                answered(expected, header(true), "it names the columns".into(), headed),
                answered(expected, header(false), "it is data".into(), from(index)),
            ];
            ask(file, &format!("is line {} a header?", lines[index].number), alternatives)
        }
        Doubt::Preamble => {
            let (header, skip) =
                (reading.layout.header?, |lines| ReadOptions { skip_lines: Some(lines), ..ReadOptions::default() });
            let all = rows(
                lines[..header].iter().filter(|line| line.role == LineRole::Filled).chain(reading.rows.iter().copied()),
            );
            let alternatives = vec![
                answered(expected, skip(lines[header].number - 1), "a preamble".into(), from(header + 1)),
                answered(expected, skip(0), "data".into(), all),
            ];
            ask(file, &format!("what stands above its header on line {}?", lines[header].number), alternatives)
        }
    })
}

/// `text` starts with a record whose quote may close on the next line.
pub fn about_quotes(file: &str, dialect: &Dialect, text: &[u8], expected: Expected) -> Ambiguity {
    let alternative = |quotes, meaning: &str, records| {
        let (dialect, mut rows) = (Dialect { quotes, is_strict_csv: true, ..dialect.clone() }, Vec::new());
        for_each_record(&dialect, text, |_, record| {
            let values = || (0..record.split.len()).map(|field| record.split.value(text, field)).collect();
            rows.extend((rows.len() < records).then(values));
        });
        answered(expected, ReadOptions { quotes: Some(quotes), ..ReadOptions::default() }, meaning.into(), rows)
    };
    let alternatives = vec![
        alternative(Quotes::Csv, "one record, with a line break in a value", 1),
        alternative(Quotes::None, "two records, whose quotes are text", 2),
    ];
    ask(file, "do these quotes join two lines?", alternatives)
}

fn ask(file: &str, question: &str, alternatives: Vec<Alternative>) -> Ambiguity {
    Ambiguity { question: format!("{file} reads two ways: {question}"), alternatives }
}

fn answered(expected: Expected, options: ReadOptions, meaning: String, rows: Vec<Vec<String>>) -> Alternative {
    Alternative { answer: Resolution::Read(expected.side, options), meaning, rows }
}

fn rows<'t>(lines: impl Iterator<Item = &'t SampleLine<'t>>) -> Vec<Vec<String>> {
    lines.take(ROWS_SHOWN).map(SampleLine::values).collect()
}
