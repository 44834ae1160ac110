//! Writing equal values as equal bytes, so that keys and groups can be compared without being parsed.

use std::io::Write;

use chrono::{Datelike, NaiveTime, Timelike};
use unicode_normalization::UnicodeNormalization;

use super::decimal::Decimal;
use super::loose;
use super::loose::is_settled_text;
use super::missing::{is_missing, is_placeholder};
use super::number::DecimalMark;
use super::style::{Style, Type, Value};
use super::time::{UNKNOWN_YEAR, zone_suffix};

/// How a column's fields are respelled. The default only composes accents.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spelling {
    respelling: Respelling,
    /// `NA` and its like become empty.
    has_placeholders: bool,
    pub is_lowercase: bool,
    /// Whatever [`loose`] ignores is removed.
    is_loose: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
enum Respelling {
    #[default]
    AsWritten,
    /// The text `NULL` keeps its quotes, which tell it from a missing value.
    QuotedNull,
    /// `1001.0` and `1,001` become `1001`.
    Whole(DecimalMark),
    /// Whatever reads as a value is written in that value's plain form.
    Plain(Style),
}

impl Style {
    /// Whether [`Spelling::of_key`] may change some of the values that have been seen.
    pub fn is_respelled_as_key(&self) -> bool {
        self.is_restyled || self.kind == Type::Timestamp
    }

    /// Appends the time whose [`Value::amount`] is `amount`, in its plain form.
    pub fn push_time(&self, amount: Decimal, out: &mut Vec<u8>) {
        push_plain(self.time_of(amount).unwrap_or(Value::Missing), self, out);
    }

    /// Whether all of the column's times are written alike, and sort chronologically as text.
    pub(super) fn has_sortable_layout(&self) -> bool {
        let is_sortable = |layout: &&String| layout.starts_with("0000-00-00") || layout.starts_with("00:00");
        self.layout.as_ref().filter(is_sortable).is_some_and(|layout| !layout.ends_with(['m', 'M']))
    }
}

impl Spelling {
    pub fn text(is_lowercase: bool) -> Self {
        Self { is_lowercase, ..Self::default() }
    }

    /// For a column that is grouped by, counted, or tested for equality.
    pub fn of_values(style: &Style) -> Self {
        let is_as_written = style.kind.is_text()
            || style.may_be_versions
            || style.ambiguous.is_some()
            || (style.kind != Type::Date && style.has_sortable_layout());
        Self::new(style, if is_as_written { Respelling::AsWritten } else { Respelling::Plain(style.clone()) })
    }

    /// For a part of the key, given the other side's column if it is known. Text that is equal stays equal.
    pub fn of_key(own: &Style, other: &Style) -> Self {
        let is_whole = |style: &Style| style.whole_under.is_some() && style.ambiguous.is_none();
        let could_be_whole = |style: &Style| style.whole_under.is_some() || style.kind == Type::Unknown;
        let leads = |a: &Style, b: &Style| is_whole(a) && (a.is_restyled || could_be_whole(b));
        let are_alike = own.layout.is_some() && (&own.layout, own.zone) == (&other.layout, other.zone);
        let respelling = if leads(own, other) || leads(other, own) {
            Respelling::Whole(own.whole_under.or(other.whole_under).unwrap_or_default())
        } else if are_alike && own.order.zip(other.order).is_none_or(|(a, b)| a == b) {
            Respelling::AsWritten
        } else if own.kind.is_time() && (other.kind.is_time() || other.kind == Type::Unknown) {
            let kind = if own.kind.has_date() { Type::Date } else { own.kind };
            Respelling::Plain(Style { kind, zone: own.zone.map(|_| 0), ..own.clone() })
        } else if own.kind == Type::Boolean && matches!(other.kind, Type::Boolean | Type::Unknown) {
            Respelling::Plain(own.clone())
        } else {
            Respelling::AsWritten
        };
        Self::new(own, respelling)
    }

    /// For a key whose column has not been seen, and may hold whole numbers.
    pub fn of_unseen_key(mark: DecimalMark) -> Self {
        Self { respelling: Respelling::Whole(mark), ..Self::default() }
    }

    pub fn lowercased(self, is_lowercase: bool) -> Self {
        Self { is_lowercase, ..self }
    }

    pub fn is_loose(&self) -> bool {
        self.is_loose
    }

    pub fn loosened(self, is_loose: bool) -> Self {
        Self { is_loose, ..self }
    }

    fn new(style: &Style, respelling: Respelling) -> Self {
        let respelling = if style.quotes_null { Respelling::QuotedNull } else { respelling };
        Self { respelling, has_placeholders: style.has_placeholders(), ..Self::default() }
    }

    /// Whether fields are read as values, and so need their column's decimal mark or date order.
    pub fn reads_values(&self) -> bool {
        matches!(self.respelling, Respelling::Plain(_))
    }

    /// Whether nothing changes but accents and, if asked, letter case.
    pub fn is_textual(&self) -> bool {
        self.respelling == Respelling::AsWritten && !self.has_placeholders && !self.is_loose
    }

    /// Whether this is a column of whole numbers, in which a field of only digits is left as it is.
    pub fn keeps_digits(&self) -> bool {
        !self.is_loose
            && match &self.respelling {
                Respelling::Whole(_) => true,
                Respelling::Plain(style) => style.kind == Type::Integer,
                Respelling::AsWritten | Respelling::QuotedNull => false,
            }
    }

    /// A quick test: if true, respelling changes at most the field's accents and case. False proves nothing.
    #[inline]
    pub fn keeps(&self, field: &[u8]) -> bool {
        let is_digits = |text: &[u8]| text.iter().all(u8::is_ascii_digit);
        let is_kept = match &self.respelling {
            Respelling::AsWritten => !self.has_placeholders || field.last().is_none_or(u8::is_ascii_digit),
            Respelling::QuotedNull => field != b"NULL",
            Respelling::Whole(_) => is_digits(field),
            Respelling::Plain(style) => match (style.kind, field) {
                (Type::Integer, _) => is_digits(field),
                (Type::Decimal, [b'1'..=b'9', ..] | [b'0', b'.', ..]) if style.takes_plain_numbers() => {
                    let has_no_spare_zero = |places| places > style.places && !field.ends_with(b"0");
                    let places = Decimal::parse_plain(field).map(Decimal::places);
                    places.is_some_and(|places| places == style.places || has_no_spare_zero(places))
                }
                (Type::Date, [_, _, _, _, b'-', _, b'0'..=b'9', b'-', _, _]) => true,
                (Type::Boolean, b"true" | b"false") => true,
                _ => false,
            },
        };
        is_kept && (!self.is_loose || loose::is_loose(field))
    }

    /// Appends `field`, respelled.
    #[inline]
    pub fn push(&self, field: &[u8], out: &mut Vec<u8>) {
        if self.keeps(field) { push_text(field, self.is_lowercase, out) } else { self.push_respelled(field, out) }
    }

    /// What [`Self::push`] gives, without a copy where it changes nothing.
    #[inline]
    pub fn apply<'a>(&self, field: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
        if !self.is_lowercase && field.is_ascii() && self.keeps(field) {
            return field;
        }
        scratch.clear();
        self.push(field, scratch);
        scratch
    }

    /// The spelling of a value that a user typed, to compare with fields that this has respelled.
    pub fn literal(&self, typed: &str) -> Vec<u8> {
        let mut spelled = Vec::new();
        match &self.respelling {
            Respelling::Plain(style) if !self.is_loose && !is_padded(typed.as_bytes()) => {
                match style.literal(style.kind, typed) {
                    Ok(value) => push_plain(value, style, &mut spelled),
                    Err(_) => push_text(typed.as_bytes(), self.is_lowercase, &mut spelled),
                }
            }
            _ => self.push(typed.as_bytes(), &mut spelled),
        }
        spelled
    }

    fn push_respelled(&self, field: &[u8], out: &mut Vec<u8>) {
        let start = out.len();
        match &self.respelling {
            Respelling::QuotedNull if field == b"NULL" => out.extend_from_slice(b"\"NULL\""),
            _ if is_missing(field) => return out.extend_from_slice(field),
            _ if self.has_placeholders && is_placeholder(field) => {}
            Respelling::Whole(mark) if let Some(whole) = restyled_whole(field, *mark) => push_display(whole, out),
            Respelling::Plain(style) if let (Ok(value), false) = (style.value(field), is_padded(field)) => {
                push_plain(value, style, out);
            }
            _ => push_text(field, self.is_lowercase, out),
        }
        if self.is_loose && !loose::is_loose(&out[start..]) {
            loose::push_loosened(&out.split_off(start), out);
        }
    }
}

/// Whether a field is digits whose leading zero matters, as in `08`.
#[inline]
pub fn is_padded(field: &[u8]) -> bool {
    matches!(field, [b'0', _, ..]) && field.iter().all(u8::is_ascii_digit)
}

/// Exponents are left alone: a spreadsheet's `2.02E+07` has lost digits, and would match the wrong key.
fn restyled_whole(field: &[u8], mark: DecimalMark) -> Option<Decimal> {
    let digits = field.strip_prefix(b"-").unwrap_or(field);
    let is_restyled = matches!(digits, [b'1'..=b'9', .., b'0'..=b'9'] | [b'0', b'.' | b',', ..])
        && !digits.iter().any(u8::is_ascii_alphabetic);
    is_restyled.then(|| Decimal::parse(field, mark).ok())?.map(Decimal::trimmed).filter(|whole| whole.places() == 0)
}

fn push_plain(value: Value, style: &Style, out: &mut Vec<u8>) {
    match value {
        Value::Missing => {}
        Value::Number(number) => push_display(number.trimmed().widened(style.places), out),
        Value::Moment(moment)
            if style.kind == Type::Date && moment.time() == NaiveTime::MIN && style.zone.is_none() =>
        {
            push_display(moment.date(), out);
        }
        Value::Moment(moment) if moment.year() == UNKNOWN_YEAR => push_display(moment.format("%b %e %T%.f"), out),
        Value::Moment(moment) => push_display(format_args!("{moment}{}", zone_suffix(style.zone)), out),
        Value::TimeOfDay(time) if (time.second(), time.nanosecond()) == (0, 0) => push_display(time.format("%R"), out),
        Value::TimeOfDay(time) => push_display(time, out),
        Value::Boolean(truth) => push_display(truth, out),
    }
}

fn push_display(value: impl std::fmt::Display, out: &mut Vec<u8>) {
    write!(out, "{value}").expect("a vector takes any write");
}

/// Appends text with its accents composed, and perhaps in lower case.
#[inline]
fn push_text(text: &[u8], is_lowercase: bool, out: &mut Vec<u8>) {
    if text.is_ascii() || is_settled_text(text) {
        let start = out.len();
        out.extend_from_slice(text);
        if is_lowercase && !is_missing(text) {
            out[start..].make_ascii_lowercase();
        }
        return;
    }
    let text = String::from_utf8_lossy(text);
    let text = if is_lowercase { text.to_lowercase().into() } else { text };
    if unicode_normalization::is_nfc(&text) {
        out.extend(text.bytes())
    } else {
        out.extend(text.nfc().collect::<String>().bytes())
    }
}
