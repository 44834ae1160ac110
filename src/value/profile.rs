//! Learning a column's style from its own values.

use super::clue::{Clue, Unreadable};
use super::missing::{is_missing, is_placeholder};
use super::number::{DecimalMark, Number};
use super::style::{Style, Type, parse_boolean};
use super::time::{DateOrder, Timestamp, parse_time_of_day};

/// A convention wins if more than this many values show it for each value that shows the other.
const OUTWEIGHING: u32 = 10;

/// What the user's flags say, and what to assume where a column's values show no convention.
#[derive(Clone, Copy, Debug, Default)]
pub struct Defaults {
    pub stated_mark: Option<DecimalMark>,
    pub stated_order: Option<DateOrder>,
    pub mark: DecimalMark,
    /// The side's files have different separators, so one file's decimal commas prove nothing of another's `1.250`.
    pub is_mixed: bool,
}

/// Counts of what a column's values look like.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    numbers: NumberCounts,
    times: TimeCounts,
    booleans: u32,
    words: u32,
    /// `NA` and its like.
    placeholders: u32,
    has_bare_null: bool,
    has_quoted_null: bool,
}

impl Type {
    /// The type that a field would have if it stood alone; `Unknown` if it may be missing.
    pub fn of(field: &[u8]) -> Self {
        Look::of(field).kind()
    }
}

/// What a field looks like, assuming a decimal point and the day first.
enum Look<'t> {
    Missing,
    Number(Number<'t>),
    Stamp(Timestamp),
    TimeOfDay,
    Boolean,
    Word,
}

impl<'t> Look<'t> {
    fn of(field: &'t [u8]) -> Self {
        if !field.iter().any(u8::is_ascii_digit) {
            let word = || parse_boolean(field).map_or(Self::Word, |_| Self::Boolean);
            return if is_placeholder(field) { Self::Missing } else { word() };
        }
        (Number::parse(field, DecimalMark::Point).map(Self::Number))
            .or_else(|_| Timestamp::parse(field, Some(DateOrder::Dmy)).map(Self::Stamp))
            .unwrap_or_else(|_| parse_time_of_day(field).map_or(Self::Word, |_| Self::TimeOfDay))
    }

    fn kind(&self) -> Type {
        match self {
            Self::Missing => Type::Unknown,
            Self::Number(number) if number.value.places() == 0 => Type::Integer,
            Self::Number(_) => Type::Decimal,
            Self::Stamp(Timestamp { time: None, .. }) => Type::Date,
            Self::Stamp(_) => Type::Timestamp,
            Self::TimeOfDay => Type::TimeOfDay,
            Self::Boolean => Type::Boolean,
            Self::Word => Type::Text,
        }
    }
}

impl Profile {
    pub fn add(&mut self, field: &[u8], is_quoted: bool) {
        match Look::of(field) {
            Look::Missing if field == b"NULL" && is_quoted => self.has_quoted_null = true,
            Look::Missing if field == b"NULL" => self.has_bare_null = true,
            Look::Missing => self.placeholders += u32::from(!is_missing(field)),
            Look::Number(number) => self.numbers.add(field, number),
            Look::Stamp(stamp) => self.times.add_stamp(field, stamp),
            Look::TimeOfDay => self.times.add_time_of_day(field),
            Look::Boolean => self.booleans += 1,
            Look::Word => self.words += 1,
        }
    }

    /// Whether every number has a comma and two decimals, as money has in much of Europe.
    pub fn has_cents_after_comma(&self) -> bool {
        let NumberCounts { count, marks, least_places, most_places, .. } = &self.numbers;
        self.words == 0 && *count > 1 && marks.shown[1] == *count && (*least_places, *most_places) == (2, 2)
    }

    /// A column has the type of at least half of its values. The others are faults, wherever it is used as that type.
    pub fn style(&self, defaults: Defaults) -> Style {
        let (numbers, times) = (&self.numbers, &self.times);
        let all = numbers.count + times.stamps + times.times_of_day + self.booleans + self.words;
        let mut style = Style {
            is_mark_stated: defaults.stated_mark.is_some(),
            is_order_stated: defaults.stated_order.is_some(),
            mark: defaults.stated_mark.unwrap_or_else(|| numbers.mark(defaults)),
            order: defaults.stated_order.or_else(|| times.order()),
            unit: numbers.unit(),
            zone: times.zone,
            ..Style::default()
        };
        style.kind = match all {
            0 if self.placeholders == 0 && !self.has_quoted_null => return style,
            0 => Type::Text,
            _ if numbers.count * 2 >= all => numbers.describe(&mut style),
            _ if times.stamps.max(times.times_of_day) * 2 >= all => times.describe(&mut style),
            _ if self.booleans == all => Type::Boolean,
            _ => Type::Text,
        };
        style.quotes_null = self.has_quoted_null && !self.has_bare_null && !style.has_placeholders();
        style.is_restyled |=
            style.quotes_null || style.kind == Type::Boolean || (style.has_placeholders() && self.placeholders > 0);
        style
    }
}

/// How many values show each of two conventions, and those that depend on which it is.
#[derive(Clone, Debug, Default)]
struct Votes {
    shown: [u32; 2],
    dependent: u32,
    example: Option<String>,
}

impl Votes {
    fn add<T: PartialEq>(&mut self, field: &[u8], clue: Clue<T>, second: T) {
        match clue {
            Clue::None => {}
            Clue::Shows(shown) => self.shown[usize::from(shown == second)] += 1,
            Clue::Depends => {
                self.dependent += 1;
                self.example.get_or_insert_with(|| String::from_utf8_lossy(field).into_owned());
            }
        }
    }

    fn winner(&self) -> Option<usize> {
        (0..2).find(|own| self.shown[*own] > self.shown[1 - own] * OUTWEIGHING)
    }
}

#[derive(Clone, Debug, Default)]
struct NumberCounts {
    count: u32,
    /// Point, then comma.
    marks: Votes,
    /// Of the values that depend on the mark: how many have a comma, and whether any ends in a zero.
    dependent_commas: u32,
    has_dependent_zero: bool,
    /// Unlike `count`, these describe only the values that do not depend on the mark.
    least_places: u32,
    most_places: u32,
    has_fraction: bool,
    /// Whole numbers from 1 to 999.
    small: u32,
    is_padded: bool,
    is_restyled: bool,
    has_one_decimal: bool,
    has_second_decimal_zero: bool,
    /// Some value, such as `-2.5`, `$3.1` or `0.00`, cannot be a version.
    rules_out_versions: bool,
    units: Vec<(String, u32)>,
}

impl NumberCounts {
    fn add(&mut self, field: &[u8], Number { value, unit, clue }: Number) {
        let is_first = self.count == self.marks.dependent;
        self.count += 1;
        self.marks.add(field, clue, DecimalMark::Comma);
        self.is_restyled |= !field.strip_prefix(b"-").unwrap_or(field).iter().all(u8::is_ascii_digit);
        match self.units.iter_mut().find(|(known, _)| known == unit) {
            Some((_, count)) => *count += 1,
            None => self.units.push((unit.into(), 1)),
        }
        self.rules_out_versions |=
            !field[0].is_ascii_digit() || !unit.is_empty() || (value.places() > 1 && field.ends_with(b"00"));
        if clue == Clue::Depends {
            self.dependent_commas += u32::from(field.contains(&b','));
            self.has_dependent_zero |= field.ends_with(b"0");
            return;
        }
        let places = value.places();
        self.least_places = if is_first { places } else { self.least_places.min(places) };
        self.most_places = self.most_places.max(places);
        self.has_fraction |= places > 0 && value.trimmed().places() > 0;
        self.small += u32::from(places == 0 && matches!(value.units(), Some(1..1000)));
        // A telephone number's `+` and a postcode's leading zeros must be kept, so both count as padding.
        let is_digits = |rest: &[u8]| rest.iter().all(u8::is_ascii_digit);
        self.is_padded |= matches!(field, [b'0', _, ..] | [b'+', _, _, _, _, _, _, _, ..]) && is_digits(&field[1..]);
        self.has_one_decimal |= places == 1;
        self.has_second_decimal_zero |= places == 2 && field.ends_with(b"0");
    }

    fn mark(&self, Defaults { mark: by_default, is_mixed, .. }: Defaults) -> DecimalMark {
        use DecimalMark::{Comma, Point, Unknown};
        // A program either pads decimals or trims them, so `12,300` beside `950` must have a thousands mark.
        let are_thousands = self.marks.dependent >= 5 && self.small >= 2 && self.has_dependent_zero;
        match self.marks.winner() {
            Some(1) if is_mixed && self.marks.dependent > 0 => Unknown,
            Some(winner) => [Point, Comma][winner],
            None if self.marks.shown != [0, 0] => Unknown,
            None if are_thousands && self.dependent_commas == self.marks.dependent => Point,
            None if are_thousands && self.dependent_commas == 0 && by_default == Unknown => Comma,
            // Money seldom has three decimals.
            None if self.marks.dependent > self.dependent_commas && !["", "%"].contains(&&*self.unit()) => Unknown,
            None => by_default,
        }
    }

    fn unit(&self) -> String {
        let written = self.units.iter().filter(|(unit, count)| !unit.is_empty() && count * 2 >= self.count);
        written.map(|(unit, _)| unit.clone()).next().unwrap_or_default()
    }

    fn describe(&self, style: &mut Style) -> Type {
        use DecimalMark::{Comma, LikelyPoint, Point, Unknown};
        let (commas, points) = (self.dependent_commas, self.marks.dependent - self.dependent_commas);
        let has_three_decimals = if style.mark == Comma { commas > 0 } else { points > 0 };
        if style.mark == Unknown || (style.mark == LikelyPoint && commas > 0) {
            style.ambiguous.clone_from(&self.marks.example);
        }
        style.whole_under = match (style.mark, commas, points) {
            _ if self.has_fraction || self.is_padded || !style.unit.is_empty() => None,
            (mark, 0, 0) => Some(mark),
            (Point | LikelyPoint | Unknown, _, 0) => Some(Point),
            (Comma | Unknown, 0, _) => Some(Comma),
            _ => None,
        };
        let has_only_dependent = self.count == self.marks.dependent;
        style.places = if has_only_dependent && has_three_decimals { 3 } else { self.least_places };
        style.is_restyled = self.is_restyled && style.whole_under.is_some();
        style.is_padded = self.is_padded;
        style.may_be_versions =
            self.has_one_decimal && self.has_second_decimal_zero && !self.rules_out_versions && style.mark == Point;
        match self.most_places > 0 || has_three_decimals {
            _ if self.is_padded => Type::Text,
            true => Type::Decimal,
            false => Type::Integer,
        }
    }
}

#[derive(Clone, Debug, Default)]
struct TimeCounts {
    stamps: u32,
    times_of_day: u32,
    has_time: bool,
    /// Day first, then month first.
    orders: Votes,
    zone: Option<i32>,
    layout: Option<Vec<u8>>,
    has_many_layouts: bool,
    /// Among dates like `24/03/01`: a bit for each first and each last number, and one such date.
    firsts: u128,
    lasts: u128,
    could_start_with_year: Option<String>,
    cannot_start_with_year: bool,
}

impl TimeCounts {
    fn add_stamp(&mut self, field: &[u8], stamp: Timestamp) {
        self.stamps += 1;
        self.has_time |= stamp.time.is_some();
        self.orders.add(field, stamp.clue, DateOrder::Mdy);
        self.zone = self.zone.or(stamp.zone);
        self.has_many_layouts |= stamp.zone != self.zone;
        self.add_layout(field);
        match (field, Timestamp::parse(field, Some(DateOrder::Ymd))) {
            ([a, b, b'-' | b'/' | b'.', _, _, _, y, z, ..], Ok(other)) if other.clue == Clue::None => {
                let bit = |tens: &u8, ones: &u8| 1 << (tens % 16 * 10 + ones % 16).min(127);
                (self.firsts, self.lasts) = (self.firsts | bit(a, b), self.lasts | bit(y, z));
                if other.date != stamp.date {
                    self.could_start_with_year.get_or_insert_with(|| String::from_utf8_lossy(field).into_owned());
                }
            }
            _ => self.cannot_start_with_year = true,
        }
    }

    fn add_time_of_day(&mut self, field: &[u8]) {
        self.times_of_day += 1;
        self.add_layout(field);
    }

    fn add_layout(&mut self, field: &[u8]) {
        let layout = || field.iter().map(|byte| if byte.is_ascii_digit() { b'0' } else { *byte });
        self.has_many_layouts |= !self.layout.get_or_insert_with(|| layout().collect()).iter().copied().eq(layout());
    }

    /// A date that may start with its year, if the last numbers vary more than the first, as days do more than years.
    fn year_first_example(&self) -> Option<&String> {
        let is_likely = !self.cannot_start_with_year && self.lasts.count_ones() > self.firsts.count_ones();
        self.could_start_with_year.as_ref().filter(|_| is_likely)
    }

    fn order(&self) -> Option<DateOrder> {
        let winner = self.orders.winner().filter(|_| self.year_first_example().is_none())?;
        Some([DateOrder::Dmy, DateOrder::Mdy][winner])
    }

    fn describe(&self, style: &mut Style) -> Type {
        let layout = self.layout.as_ref().filter(|_| !self.has_many_layouts);
        style.layout = layout.map(|layout| String::from_utf8_lossy(layout).into_owned());
        style.is_restyled = !style.has_sortable_layout();
        if style.order.is_none() {
            let is_ambiguous =
                |text: &&String| Timestamp::parse(text.as_bytes(), None) == Err(Unreadable::AmbiguousDate);
            style.ambiguous = self.year_first_example().or(self.orders.example.as_ref().filter(is_ambiguous)).cloned();
        }
        match self.has_time {
            _ if self.times_of_day > self.stamps => Type::TimeOfDay,
            true => Type::Timestamp,
            false => Type::Date,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn style_of(fields: &str, mark: DecimalMark) -> Style {
        let mut profile = Profile::default();
        fields.split('|').for_each(|field| profile.add(field.as_bytes(), false));
        profile.style(Defaults { mark, ..Defaults::default() })
    }

    #[test]
    fn a_column_has_the_type_of_its_values() {
        for (fields, kind) in [
            ("1|NA|-|3", Type::Integer),
            ("1|2.5|about 3", Type::Decimal),
            ("$5|$1,200", Type::Integer),
            ("08|12", Type::Text),
            ("192.168.100.200|192.168.100.201", Type::Text),
            ("1.2.3|1.10.0", Type::Text),
            ("NA|DE|FR", Type::Text),
            ("25/02/2024||1/3/2024", Type::Date),
            ("2024-03-01|2024-03-01T08:00:00Z", Type::Timestamp),
            ("9:05|11:30", Type::TimeOfDay),
            ("TRUE|false", Type::Boolean),
            ("|\\N", Type::Unknown),
        ] {
            assert_eq!(style_of(fields, DecimalMark::Point).kind, kind, "{fields}");
        }
    }

    #[test]
    fn a_column_proves_its_conventions_or_is_ambiguous() {
        let style = |fields| style_of(fields, DecimalMark::Unknown);
        assert_eq!(style("2.400|99,90").mark, DecimalMark::Comma);
        assert_eq!(style("1.200|950|12.300|7|2.401|3.333|4.445").mark, DecimalMark::Comma);
        assert_eq!(style("01/02/2024|02/25/2024").order, Some(DateOrder::Mdy));
        assert_eq!(style("25/02/24|18/03/24").order, Some(DateOrder::Dmy));
        for fields in ["2.400|950", "1,234|1.5|1,5", "01/02/2024|03/04/2024", "24/03/01|24/03/02|24/03/17"] {
            assert_eq!(style(fields).ambiguous.as_deref(), fields.split('|').next());
        }
    }
}
