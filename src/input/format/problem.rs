//! What can be wrong with a line, and how to say it.

use std::fmt;
use std::sync::Arc;

use crate::value::Unreadable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The line is left out.
    Error,
    /// The line is kept.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

/// Errors first, then warnings, each from the most to the least likely to change a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    MovedHeader,
    BrokenJson,
    UnfitLine,
    TooFewFields,
    TooManyFields,
    ShiftedColumns,
    LineTooLong,
    UndecodableKey,
    NotANumber,
    NotADate,
    AmbiguousNumber,
    NearMiss,
    EmptyKey,
    Disagreement,
    RepeatedKey,
    StrayQuote,
    CutAtBlanks,
    WrongType,
    UndecodableText,
    Invisible,
}

impl Kind {
    pub fn severity(self) -> Severity {
        if self <= Self::AmbiguousNumber { Severity::Error } else { Severity::Warning }
    }

    /// Whether it is about a value that cannot be read as its type.
    pub fn is_about_a_value(self) -> bool {
        matches!(self, Self::NotANumber | Self::NotADate | Self::AmbiguousNumber)
    }

    /// The name in machine-readable output.
    pub fn id(self) -> &'static str {
        self.words().0
    }

    pub fn title(self) -> &'static str {
        self.words().1
    }

    /// What to try.
    pub fn hint(self) -> &'static str {
        self.words().2
    }

    #[rustfmt::skip]
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::MovedHeader => ("moved-header", "Another header", "Save each table in a file of its own, and name their folder: files are read by their own headers."),
            Self::BrokenJson => ("broken-json", "Broken JSON", "Each line must be one whole object. A line that is cut short may have been lost in a crash."),
            Self::UnfitLine => ("unfit-line", "Fits no pattern", "If the line is right, describe the file with --pattern or --input-format."),
            Self::TooFewFields => ("too-few-fields", "Too few fields", "Restore the missing field, or set --sep if the separator was misread."),
            Self::TooManyFields => ("too-many-fields", "Too many fields", "Put a value that holds the separator in double quotes, or part two lines that ran together."),
            Self::ShiftedColumns => ("shifted-columns", "Columns shifted", "A value holds a space or is missing. Put it in double quotes, or separate fields with tabs."),
            Self::LineTooLong => ("line-too-long", "Line over 1 MiB", "Line breaks may have been lost. Split or remove the line."),
            Self::UndecodableKey => ("undecodable-key", "Key is not UTF-8", "Name the file's encoding, such as --encoding gbk or --encoding windows-1252."),
            Self::NotANumber => ("not-a-number", "Not a number", "Remove words and units, write one currency in a column, or leave the value empty."),
            Self::NotADate => ("not-a-date", "Not a date", "Correct the date or leave it empty. If it reads two ways, add --date-order."),
            Self::AmbiguousNumber => ("ambiguous-number", "Ambiguous number", "Say which sign is the decimal mark, with --decimal-comma or --decimal-point."),
            Self::NearMiss => ("near-miss", "Near miss", "Spell it one way in both files, or add --match loose."),
            Self::EmptyKey => ("empty-key", "Empty key", "A key with a missing part matches nothing. Fill it in if the line should match."),
            Self::Disagreement => ("disagreement", "Lines disagree", "Two lines say different things about one key. Check which is right."),
            Self::RepeatedKey => ("repeated-key", "Repeated key", "If each key should stand once, remove the repeat. A semi or anti join ignores it."),
            Self::StrayQuote => ("stray-quote", "Stray quote", "The quote is kept as text. If quotes mean nothing in this file, use --quotes none."),
            Self::CutAtBlanks => ("cut-at-blanks", "Spaces for tabs", "The line was cut at its spaces. Replace them with tabs."),
            Self::WrongType => ("wrong-type", "Wrong type", "The value is used as it stands. Check that the line's fields are in order."),
            Self::UndecodableText => ("undecodable-text", "Text is not UTF-8", "The bytes are kept as \\xNN. Name the file's encoding, such as --encoding gbk."),
            Self::Invisible => ("invisible", "Invisible character", "It is part of the value, and keeps it from equalling one that looks the same."),
        }
    }
}

impl From<Unreadable> for Kind {
    fn from(fault: Unreadable) -> Self {
        match fault {
            Unreadable::NotANumber => Self::NotANumber,
            Unreadable::AmbiguousNumber => Self::AmbiguousNumber,
            Unreadable::NotADate | Unreadable::AmbiguousDate => Self::NotADate,
        }
    }
}

/// A problem without its text, as the reader records it. `Batch::problem` turns it into a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    pub kind: Kind,
    /// The line's number in its batch, from 0.
    pub line: u32,
    /// Where the line starts in its batch.
    pub start: u32,
    /// The index on the line of the field at fault. For a wrong width, the number of fields.
    pub field: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub file: Arc<str>,
    pub line: u64,
    pub kind: Kind,
    pub message: String,
    pub text: String,
    /// The bytes of `text` at fault.
    pub span: std::ops::Range<usize>,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}: {}", self.file, self.line, self.kind.severity(), self.message)
    }
}
