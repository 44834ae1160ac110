//! Dates, in the spellings that can be read only one way.

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// A date and perhaps a time, ordered as time runs. Parts that are not written are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date([u32; 6]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotADate {
    Malformed,
    /// Such as `01/02/2024`, where either may be the month.
    Ambiguous,
}

impl Date {
    /// Reads `2024-02-01`, `2024/2/1`, `2024年2月1日`, `1.2.2024`, `1 Feb 2024` and `Feb 1, 2024`, each with or
    /// without a time. Fractions of a second and time zones are ignored.
    pub fn parse(text: &[u8]) -> Result<Self, NotADate> {
        let mut words = text.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        let month_of = |word: &[u8]| MONTHS.iter().position(|name| is_word(word.get(..3).unwrap_or(word), name));
        let named_month = words.clone().find_map(month_of).map(|index| index as u32 + 1);
        let mut digits = text.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let mut next = || digits.next().map_or(0, number);
        let (first, second) = (next(), next());
        let is_dotted = text.iter().find(|byte| !byte.is_ascii_digit()) == Some(&b'.');
        let [year, month, day] = match named_month {
            Some(month) => [first.max(second), month, first.min(second)],
            None if !text.first().is_some_and(u8::is_ascii_digit) => return Err(NotADate::Malformed),
            None if first > 31 => [first, second, next()],
            None => match next() {
                year @ 1000.. if is_dotted => [year, second, first],
                1.. if text.contains(&b'/') || text.contains(&b'-') => return Err(NotADate::Ambiguous),
                _ => return Err(NotADate::Malformed),
            },
        };
        let hour = match words.find(|word| is_word(word, "am") || is_word(word, "pm")) {
            Some(half) => next() % 12 + if is_word(half, "pm") { 12 } else { 0 },
            None => next(),
        };
        let is_valid = (1000..=9999).contains(&year) && (1..=12).contains(&month) && day <= 31 && hour <= 24;
        is_valid.then(|| Self([year, month, day, hour, next(), next()])).ok_or(NotADate::Malformed)
    }
}

fn is_word(word: &[u8], known: &str) -> bool {
    word.eq_ignore_ascii_case(known.as_bytes())
}

fn number(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |number: u32, digit| number.saturating_mul(10).saturating_add(u32::from(digit - b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_moment_are_equal() {
        for text in [
            "2024-02-01 21:05",
            "2024-02-01T21:05:00.000Z",
            "2024/2/1 9:05 PM",
            "2024年2月1日 21:05",
            "01.02.2024 21:05",
            "1 February 2024 21:05",
            "Feb 1, 2024 9:05pm",
            "01/Feb/2024:21:05:00 +0800",
        ] {
            assert_eq!(Date::parse(text.as_bytes()), Ok(Date([2024, 2, 1, 21, 5, 0])), "{text}");
        }
    }

    #[test]
    fn doubtful_text_is_refused() {
        assert_eq!(Date::parse(b"01/02/2024"), Err(NotADate::Ambiguous));
        for text in ["45306", "2024", "2024-13-01", "10:30:15", "maybe", "v2024-02", "1.2.3"] {
            assert_eq!(Date::parse(text.as_bytes()), Err(NotADate::Malformed), "{text}");
        }
    }
}
