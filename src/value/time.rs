//! Dates and times in their many spellings. This module finds their parts, and chrono validates them.

use chrono::{Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Weekday};
use serde::{Deserialize, Serialize};

use super::clue::{Clue, Unreadable};

/// The year of a time that is written with none, as in syslog. It is a leap year.
pub(super) const UNKNOWN_YEAR: i32 = 0;

/// Zones' abbreviations, by hours east of UTC.
const ZONES: [(&str, i32); 15] = [
    ("PST", -8),
    ("PDT MST", -7),
    ("MDT", -6),
    ("CDT EST", -5),
    ("EDT", -4),
    ("WET", 0),
    ("BST CET WEST", 1),
    ("CEST EET SAST", 2),
    ("EEST MSK", 3),
    ("AWST HKT SGT", 8),
    ("JST KST", 9),
    ("AEST", 10),
    ("AEDT", 11),
    ("NZST", 12),
    ("NZDT", 13),
];

/// The order of a date's numbers, where no year of four digits comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    /// 01/02/2024 is in February
    Dmy,
    /// 01/02/2024 is in January
    Mdy,
    /// 24/02/01 is in 2024
    Ymd,
}

/// A date, perhaps with a time and a zone, and how it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timestamp {
    pub date: NaiveDate,
    pub time: Option<NaiveTime>,
    /// Seconds east of UTC.
    pub zone: Option<i32>,
    pub clue: Clue<DateOrder>,
}

impl Timestamp {
    /// Reads `2024-02-01`, `2024年2月1日`, `1.2.2024`, `25/02/24`, `1 Feb 2024`, `Thu, Feb 1st, 2024` and their like.
    #[inline]
    pub fn parse(text: &[u8], order: Option<DateOrder>) -> Result<Self, Unreadable> {
        Self::in_common_layout(text).map_or_else(|| Self::in_any_layout(text, order), Ok)
    }

    /// A quicker way for `2024-02-01 21:05:00` and `01/Feb/2024:21:05:00`, whose digits are in known places.
    #[inline]
    fn in_common_layout(text: &[u8]) -> Option<Self> {
        const MONTHS: &[u8; 36] = b"JanFebMarAprMayJunJulAugSepOctNovDec";
        let pair =
            |a: u8, b: u8| (a.is_ascii_digit() & b.is_ascii_digit()).then(|| u32::from((a & 15) * 10 + (b & 15)));
        let (century, year, month, day, rest) = match *text {
            [a, b, c, d, b'-', e, f, b'-', g, h, b'T' | b' ', ref rest @ ..] => {
                (pair(a, b)?, pair(c, d)?, pair(e, f)?, pair(g, h)?, rest)
            }
            [g, h, b'/', x, y, z, b'/', a, b, c, d, b':', ref rest @ ..] => {
                let month = MONTHS.as_chunks().0.iter().position(|name| *name == [x, y, z])?;
                (pair(a, b)?, pair(c, d)?, month as u32 + 1, pair(g, h)?, rest)
            }
            _ => return None,
        };
        let [a, b, b':', c, d, b':', e, f, ref rest @ ..] = *rest else { return None };
        let mut rest = Scanner(rest);
        let nanoseconds = rest.attempt(Scanner::fraction).unwrap_or(0);
        let zone = match *rest.0 {
            [] => None,
            [b'Z'] => Some(0),
            [b' ', sign @ (b'+' | b'-'), a, b, c, d] | [sign @ (b'+' | b'-'), a, b, b':', c, d] => {
                Some(offset(if sign == b'+' { 1 } else { -1 }, pair(a, b)?, pair(c, d)?)?)
            }
            _ => return None,
        };
        let date = NaiveDate::from_ymd_opt((century * 100 + year) as i32, month, day).filter(|_| century > 0)?;
        let time = NaiveTime::from_hms_nano_opt(pair(a, b)?, pair(c, d)?, pair(e, f)?, nanoseconds)?;
        Some(Self { date, time: Some(time), zone, clue: Clue::None })
    }

    fn in_any_layout(text: &[u8], order: Option<DateOrder>) -> Result<Self, Unreadable> {
        let mut text = Scanner(text.strip_prefix(b"[").unwrap_or(text));
        if text.attempt(|text| text.word().parse::<Weekday>().ok()).is_some() {
            text.skip_any(b"., ");
        }
        if let Some(stamp) = text.attempt(Scanner::as_date_prints) {
            return Ok(stamp);
        }
        let written = text.date().ok_or(Unreadable::NotADate)?;
        let time = text.attempt(|text| text.skip_any(b"T _:,").time());
        let zone = time.and_then(|_| text.attempt(Scanner::zone)).flatten();
        if !matches!(text.0, b"" | b"]") {
            return Err(Unreadable::NotADate);
        }
        let (date, clue) = written.resolve(order)?;
        Ok(Self { date, time, zone, clue })
    }

    /// Like [`Self::parse`], and also reads `2024` and `2024-02` as their first days. For a bound that a user types.
    pub fn parse_bound(text: &str, order: Option<DateOrder>) -> Result<Self, Unreadable> {
        let starts_with_year = matches!(Scanner(text.as_bytes()).number(), Some((_, 4)));
        let completed = |rest| Self::parse(format!("{}{rest}", text.replace('/', "-")).as_bytes(), None).ok();
        Self::parse(text.as_bytes(), order)
            .or_else(|fault| ["-1", "-1-1"].into_iter().filter(|_| starts_with_year).find_map(completed).ok_or(fault))
    }

    /// What a clock in `zone` shows at this moment. A time with no zone of its own is taken to be in that one.
    pub fn in_zone(self, zone: i32) -> NaiveDateTime {
        let written = self.date.and_time(self.time.unwrap_or_default());
        self.zone.map_or(written, |own| written + TimeDelta::seconds((zone - own).into()))
    }
}

/// Reads `9:05`, `21:05:00.120` and `9:05 PM`.
pub(super) fn parse_time_of_day(text: &[u8]) -> Option<NaiveTime> {
    let mut text = Scanner(text);
    text.time().filter(|_| text.0.is_empty())
}

/// `+08:00`, to follow a time; nothing for a time with no zone.
pub fn zone_suffix(zone: Option<i32>) -> String {
    zone.and_then(chrono::FixedOffset::east_opt).map(|offset| offset.to_string()).unwrap_or_default()
}

/// In seconds east of UTC.
fn offset(sign: i32, hours: u32, minutes: u32) -> Option<i32> {
    (hours < 24 && minutes < 60).then(|| sign * (hours * 3600 + minutes * 60) as i32)
}

/// A date's parts, before it is known whether they name a day.
enum Written {
    Known {
        year: u32,
        month: u32,
        day: u32,
    },
    /// Day and month in either order, then the year; or, if that has two digits, perhaps the year first.
    Numbers {
        first: u32,
        second: u32,
        last: Digits,
        is_dotted: bool,
    },
}

/// A number, and how many digits it has.
type Digits = (u32, usize);

impl Written {
    fn resolve(self, order: Option<DateOrder>) -> Result<(NaiveDate, Clue<DateOrder>), Unreadable> {
        use DateOrder::{Dmy, Mdy, Ymd};
        let date = |year: u32, month, day| NaiveDate::from_ymd_opt(year as i32, month, day);
        let (first, second, last, is_dotted) = match self {
            Self::Known { year, month, day } => {
                return Ok((date(year, month, day).ok_or(Unreadable::NotADate)?, Clue::None));
            }
            Self::Numbers { first, second, last, is_dotted } => (first, second, last, is_dotted),
        };
        if order == Some(Ymd) && last.1 == 2 {
            let date = year((first, 2)).and_then(|year| date(year, second, last.0));
            return Ok((date.ok_or(Unreadable::NotADate)?, Clue::None));
        }
        let year = year(last).ok_or(Unreadable::NotADate)?;
        match (date(year, second, first), date(year, first, second), order) {
            (None, None, _) => Err(Unreadable::NotADate),
            (Some(date), None, _) => Ok((date, Clue::Shows(Dmy))),
            (None, Some(date), _) => Ok((date, Clue::Shows(Mdy))),
            (Some(date), Some(same), _) if date == same => Ok((date, Clue::None)),
            (Some(date), _, Some(Dmy)) | (_, Some(date), Some(Mdy)) => Ok((date, Clue::Depends)),
            // The countries that write dots put the day first.
            (Some(date), ..) if is_dotted => Ok((date, Clue::Depends)),
            _ => Err(Unreadable::AmbiguousDate),
        }
    }
}

/// Two digits stand for 1969 to 2068, as in POSIX.
fn year(written: Digits) -> Option<u32> {
    match written {
        (year @ 69.., 2) => Some(1900 + year),
        (year, 2) => Some(2000 + year),
        (year @ 1.., 4) => Some(year),
        _ => None,
    }
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
struct Scanner<'t>(&'t [u8]);

impl<'t> Scanner<'t> {
    fn date(&mut self) -> Option<Written> {
        if let Some((month, day)) = self.attempt(Self::month_and_day) {
            return Some(Written::Known { year: year(self.skip_any(b",-/ ").number()?)?, month, day });
        }
        let first = self.number()?;
        if let Some(month) = self.attempt(|text| text.skip_ordinal().skip_any(b"-/. ").month()) {
            let last = self.skip_any(b",-/. ").number()?;
            let (written_year, (day, _)) = if first.1 == 4 { (first, last) } else { (last, first) };
            return Some(Written::Known { year: year(written_year)?, month, day });
        }
        let marks = [["-", "-"], ["/", "/"], [". ", ". "], [".", "."], ["年", "月"]];
        let [_, mark] = marks.into_iter().find(|[mark, _]| self.take(mark))?;
        let second = self.number().filter(|_| self.take(mark))?;
        let (last, is_dotted) = (self.number()?, mark.starts_with('.'));
        self.take("日");
        match (first.1, second.1, last.1) {
            (4, ..=2, ..=2) => Some(Written::Known { year: year(first)?, month: second.0, day: last.0 }),
            // A version, such as 1.2.24.
            (1, _, 2) | (_, 1, 2) if is_dotted => None,
            (..=2, ..=2, 2 | 4) if mark != "月" => {
                Some(Written::Numbers { first: first.0, second: second.0, last, is_dotted })
            }
            _ => None,
        }
    }

    /// `Feb  1 21:05:00 UTC 2024`, as `date` and Java print it; or with no zone and year, as syslog does.
    fn as_date_prints(&mut self) -> Option<Timestamp> {
        let ((month, day), time) = (self.month_and_day()?, self.skip_any(b" ").time()?);
        let zone = self.attempt(Self::zone).flatten();
        let year = if self.0.is_empty() { UNKNOWN_YEAR as u32 } else { year(self.skip_any(b" ").number()?)? };
        matches!(self.0, b"" | b"]").then_some(())?;
        let (date, clue) = Written::Known { year, month, day }.resolve(None).ok()?;
        Some(Timestamp { date, time: Some(time), zone, clue })
    }

    fn month_and_day(&mut self) -> Option<(u32, u32)> {
        let (month, (day, _)) = (self.month()?, self.skip_any(b"-/. ").number()?);
        self.skip_ordinal();
        Some((month, day))
    }

    fn month(&mut self) -> Option<u32> {
        let word = Some(self.word()).filter(|word| word.len() >= 3)?;
        let month = if word.eq_ignore_ascii_case("sept") { Month::September } else { word.parse().ok()? };
        Some(month.number_from_month())
    }

    fn time(&mut self) -> Option<NaiveTime> {
        let (mut hour, _) = self.number().filter(|(_, digits)| *digits <= 2)?;
        let mut sixtieths = || self.attempt(|text| text.take(":").then(|| text.two_digits())?);
        let (minute, second) = (sixtieths()?, sixtieths());
        let nanoseconds = second.and_then(|_| self.attempt(Self::fraction)).unwrap_or(0);
        let half_of_day = |text: &mut Self| {
            // Recent versions of Unicode's locale data put a narrow space here.
            text.skip_any(b" ").take("\u{202f}");
            let word = text.word();
            ["am", "pm"].iter().position(|half| word.eq_ignore_ascii_case(half))
        };
        if let Some(half) = self.attempt(half_of_day) {
            hour = Some(hour).filter(|hour| *hour <= 12)? % 12 + 12 * half as u32;
        }
        NaiveTime::from_hms_nano_opt(hour, minute, second.unwrap_or(0), nanoseconds)
    }

    /// In nanoseconds. log4j puts a comma before it.
    fn fraction(&mut self) -> Option<u32> {
        let (value, digits) = (self.take(".") || self.take(",")).then(|| self.number())??;
        Some(value * 10_u32.pow(9 - digits as u32))
    }

    /// A zone's offset. `CST` and `IST` have none, since several zones share each.
    fn zone(&mut self) -> Option<Option<i32>> {
        let name = self.skip_any(b" ").word();
        let written = self.attempt(|text| {
            let sign = if text.take("-") { -1 } else { text.take("+").then_some(1)? };
            let (hours, minutes) = match text.number()? {
                (both, 4) => (both / 100, both % 100),
                (hours, _) => (hours, text.attempt(|text| text.take(":").then(|| text.two_digits())?).unwrap_or(0)),
            };
            offset(sign, hours, minutes)
        });
        match name {
            "" => written.map(Some),
            "Z" | "z" | "UTC" | "GMT" => Some(written.or(Some(0))),
            _ if written.is_some() || matches!(name, "CST" | "IST") => Some(written),
            _ => ZONES
                .iter()
                .find(|(names, _)| names.split(' ').any(|known| known == name))
                .map(|(_, hours)| Some(hours * 3600)),
        }
    }

    /// Runs `read`, and consumes its input only if it returns `Some`.
    #[inline]
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    #[inline]
    fn take(&mut self, mark: &str) -> bool {
        self.0.strip_prefix(mark.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    #[inline]
    fn take_while(&mut self, is_wanted: impl Fn(&u8) -> bool) -> &'t [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| is_wanted(byte)).count());
        self.0 = rest;
        taken
    }

    #[inline]
    fn skip_any(&mut self, marks: &[u8]) -> &mut Self {
        self.take_while(|byte| marks.contains(byte));
        self
    }

    fn skip_ordinal(&mut self) -> &mut Self {
        _ = ["st", "nd", "rd", "th"].iter().any(|ending| self.take(ending));
        self
    }

    #[inline]
    fn word(&mut self) -> &'t str {
        str::from_utf8(self.take_while(u8::is_ascii_alphabetic)).unwrap_or_default()
    }

    #[inline]
    fn number(&mut self) -> Option<Digits> {
        let digits = Some(self.take_while(u8::is_ascii_digit)).filter(|digits| (1..=9).contains(&digits.len()))?;
        Some((digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0')), digits.len()))
    }

    fn two_digits(&mut self) -> Option<u32> {
        self.number().filter(|(_, digits)| *digits == 2).map(|(number, _)| number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_utc(text: &str, order: Option<DateOrder>) -> Result<String, Unreadable> {
        Timestamp::parse(text.as_bytes(), order).map(|stamp| stamp.in_zone(0).to_string())
    }

    #[test]
    fn spellings_of_one_moment_are_equal() {
        for text in [
            "2024-02-01 21:05",
            "2024-02-01T21:05:00.000Z",
            "2024-02-02T05:05:00+08:00",
            "2024-02-01 16:05:00,0 -05",
            "2024-02-01 16:05 EST",
            "2024/2/1 9:05 PM",
            "2024年2月1日 21:05",
            "01.02.2024 21:05",
            "1 February 2024 21:05",
            "1-Feb-24 9:05\u{202f}pm",
            "Feb 1st, 2024, 9:05pm",
            "Thu, 01 Feb 2024 21:05:00 GMT",
            "Thu Feb  1 21:05:00 UTC 2024",
            "[02/Feb/2024:05:05:00 +0800]",
        ] {
            assert_eq!(in_utc(text, None).as_deref(), Ok("2024-02-01 21:05:00"), "{text}");
        }
    }

    #[test]
    fn the_common_layouts_read_as_any_other_does() {
        let (mut random, mut read) = (fastrand::Rng::with_seed(1), 0);
        let texts = ["2024-02-29T21:05:09.120+08:00", "2024-02-01 21:05:00", "29/Feb/2024:21:05:00 -0330"];
        for text in texts.iter().cycle().take(30_000) {
            let mut text = text.as_bytes().to_vec();
            let at = random.usize(..text.len());
            text[at] = b"0123456789 :-+.,ZT"[random.usize(..18)];
            if let Some(quick) = Timestamp::in_common_layout(&text) {
                assert_eq!(Ok(quick), Timestamp::in_any_layout(&text, None), "{}", text.escape_ascii());
                read += 1;
            }
        }
        assert!(read > 5000);
    }

    #[test]
    fn the_order_matters_only_where_both_readings_exist() {
        assert_eq!(in_utc("01/02/2024", None), Err(Unreadable::AmbiguousDate));
        for (text, order, day) in [
            ("01/02/2024", Some(DateOrder::Dmy), "2024-02-01"),
            ("01/02/2024", Some(DateOrder::Mdy), "2024-01-02"),
            ("24/02/01", Some(DateOrder::Ymd), "2024-02-01"),
            ("2/25/99", None, "1999-02-25"),
            ("3/3/2024", None, "2024-03-03"),
        ] {
            assert_eq!(in_utc(text, order), Ok(format!("{day} 00:00:00")));
        }
    }

    #[test]
    fn other_text_is_no_date() {
        for text in [
            "45306",
            "2024",
            "2024-13-01",
            "2024-02-31",
            "10:30:15",
            "may",
            "1.2.24",
            "2024-02-01 soon",
            "2024-02-01 9:05 XYT",
        ] {
            assert_eq!(in_utc(text, None), Err(Unreadable::NotADate), "{text}");
        }
    }
}
