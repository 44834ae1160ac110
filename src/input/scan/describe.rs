//! A batch's lines and notes, as people read them.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::batch::{Batch, Row};
use crate::input::format::{Kind, Note, Problem, write_escaped};
use crate::job::Column;
use crate::text::{counted, fit};
use crate::value::{Timestamp, Type, Unreadable};

impl Batch<'_> {
    /// Puts a note into words. Kinds that compare lines get only their title as the message; the caller adds detail.
    pub fn problem(&self, note: Note, columns: &[Column]) -> Problem {
        let (start, field) = (note.start as usize, note.field as usize);
        let record = self.reread(note.start);
        let too_long = note.kind == Kind::LineTooLong;
        let written = if too_long { self.line_at(start) } else { &self.text[start..record.split.end] };
        let width = self.file.dialect.width;
        let span = match note.kind {
            Kind::LineTooLong | Kind::MovedHeader => start..start,
            Kind::BrokenJson | Kind::UnfitLine => record.fault.as_ref().map_or(start..start, |(span, _)| span.clone()),
            Kind::TooManyFields => record.split.span(width).start..record.split.end,
            _ => record.split.span(field),
        };
        let column =
            self.file.dialect.order.iter().position(|other| *other == field).and_then(|index| columns.get(index));
        let name = column.map_or_else(|| format!("field {}", field + 1), |column| column.name.clone());
        let value = escaped(&self.text[span.clone()]);
        let value = fit(&value, 40);
        let expected = column.map_or("text", |column| column.kind.described());
        let message = match note.kind {
            Kind::TooFewFields | Kind::TooManyFields => format!("{}, expected {width}", counted(field, "field")),
            Kind::ShiftedColumns => format!("{name} is \"{value}\", not {expected}, so the columns have shifted"),
            Kind::WrongType => format!("{name} is \"{value}\", not {expected}"),
            Kind::BrokenJson | Kind::UnfitLine => record.fault.clone().unwrap_or_default().1,
            Kind::LineTooLong => "the line is longer than 1 MiB".into(),
            Kind::UndecodableKey | Kind::UndecodableText => format!("{name} is not UTF-8; try --encoding"),
            Kind::NotANumber => format!("{name} is \"{value}\", not a number"),
            Kind::NotADate if Timestamp::parse(value.as_bytes(), None) == Err(Unreadable::AmbiguousDate) => {
                format!("{name} is \"{value}\"; add --date-order dmy or --date-order mdy")
            }
            Kind::NotADate => {
                let kind = column.map(|column| column.style.kind).filter(|kind| *kind == Type::TimeOfDay);
                format!("{name} is \"{value}\", not {}", kind.unwrap_or(Type::Date).described())
            }
            Kind::MovedHeader => "this is a second header, and its columns are not those of the first".into(),
            Kind::AmbiguousNumber => format!("{name} is \"{value}\"; add --decimal-comma or --decimal-point"),
            Kind::StrayQuote => format!("the quote in {name} is stray, and is kept as text"),
            Kind::CutAtBlanks => "the line has no tab, so it was cut at its spaces".into(),
            Kind::EmptyKey => format!("{name} is missing, so the line matches nothing"),
            Kind::Invisible => format!("{name} holds an invisible character"),
            Kind::NearMiss | Kind::Disagreement | Kind::RepeatedKey => note.kind.title().to_lowercase(),
        };
        let (text, shown_offset) = (escaped(written), |offset: usize| escaped(&written[..offset - start]).len());
        // A parser may point into the middle of a character.
        let span = text.floor_char_boundary(shown_offset(span.start))..text.ceil_char_boundary(shown_offset(span.end));
        Problem {
            file: Arc::clone(&self.file.source.name),
            line: self.line_number(note.line),
            kind: note.kind,
            message,
            text,
            span,
        }
    }

    /// A row's record as text, and where each of the side's columns is in it.
    pub fn laid_out(&self, row: Row) -> (String, Vec<Range<usize>>) {
        let (start, record) = (row.start as usize, self.reread(row.start));
        let shown_offset = |offset: usize| escaped(&self.text[start..offset]).len();
        let spans = self.file.dialect.order.iter().map(|field| record.split.span(*field));
        (
            escaped(&self.text[start..record.split.end]),
            spans.map(|span| shown_offset(span.start)..shown_offset(span.end)).collect(),
        )
    }
}

/// `bytes` as text, with what is not UTF-8 as `\xNN`.
pub fn escaped(bytes: &[u8]) -> String {
    let mut text = Vec::with_capacity(bytes.len());
    write_escaped(bytes, &mut text);
    text.to_str_lossy().into_owned()
}
