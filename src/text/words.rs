//! Numbers and lists as they read in a sentence.

/// `1234567` as `1,234,567`.
pub fn commas(number: impl itoa::Integer) -> String {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    let mut grouped = String::new();
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// The plural of a regular English noun. Other languages are left alone.
pub fn plural(noun: &str) -> String {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| noun.ends_with(ending));
    if !noun.is_ascii() {
        noun.to_owned()
    } else if ends_in(&["s", "x", "ch", "sh"]) {
        format!("{noun}es")
    } else if noun.ends_with('y') && !ends_in(&["ay", "ey", "oy", "uy"]) {
        format!("{}ies", &noun[..noun.len() - 1])
    } else {
        format!("{noun}s")
    }
}

/// `1 click`, `2,000 clicks`.
pub fn counted(count: impl itoa::Integer, noun: &str) -> String {
    match commas(count).as_str() {
        "1" => format!("1 {noun}"),
        count => format!("{count} {}", plural(noun)),
    }
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn byte_size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

/// The candidate that `typed` is most likely a typo for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, &candidate.to_lowercase()), candidate))
        // Jaro-Winkler scores a short word with two letters swapped too low, so one edit also passes.
        .filter(|(likeness, candidate)| {
            *likeness > 0.8
                || (typed.len() > 2
                    && typed.len() == candidate.len()
                    && strsim::damerau_levenshtein(&typed, candidate) == 1)
        })
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// A number with commas among its whole digits, if it is a number.
pub fn grouped_digits(number: &str) -> String {
    let digits = number.strip_prefix('-').unwrap_or(number);
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    match whole.parse::<u128>() {
        Ok(value) if !whole.starts_with(['0', '+']) => {
            format!("{}{}{fraction}", &number[..number.len() - digits.len()], commas(value))
        }
        _ => number.to_owned(),
    }
}

/// Whether a byte is a letter or a digit, or may be part of one.
pub fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

pub fn words_in(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_in_word(byte)).filter(|word| !word.is_empty())
}

pub fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_read_as_english() {
        assert_eq!(counted(1, "click"), "1 click");
        assert_eq!(counted(1_234_567, "category"), "1,234,567 categories");
        assert_eq!(counted(100, "key"), "100 keys");
        assert_eq!(counted(0, "near miss"), "0 near misses");
        assert_eq!(listed(["a", "b", "c"]), "a, b and c");
    }
}
