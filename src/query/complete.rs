//! Completing the word before the cursor.

use itertools::Itertools;

use super::catalog::Catalog;
use super::plan::function_names;
use super::quoting::quoted_name;

const KEYWORDS: &str = "select from where group by order limit having distinct as and or not in is null like ilike \
    between case when then else end desc asc join left right full semi anti on using union all except intersect with \
    exists over partition qualify offset cast";

pub fn complete(text: &str, catalog: &Catalog) -> (usize, Vec<String>) {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (start, typed) = match open_quote(text) {
        Some((_, '\'')) => return (text.len(), Vec::new()),
        Some((start, _)) => (start, &text[start + 1..]),
        None => {
            let start = text.trim_end_matches(is_in_word).len();
            (start, &text[start..])
        }
    };
    let before = text[..start].trim_end();
    let words = before.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).collect_vec();
    let follows =
        |word: &str| before.ends_with(is_in_word) && words.last().is_some_and(|last| last.eq_ignore_ascii_case(word));

    let tables = catalog.infos.iter().flat_map(|table| table.names());
    // The tables that the query has named come first, the latest of them foremost.
    let named = words.iter().rev().filter_map(|word| catalog.find(word)).map(|table| catalog.info(table)).collect_vec();
    let likely = if named.is_empty() { catalog.infos.iter().collect() } else { named };
    let columns = likely.iter().flat_map(|table| &table.columns).map(|(name, _)| name.as_str());

    let fits = |name: &&str| name.to_lowercase().starts_with(&typed.to_lowercase());
    let candidates = if follows("from") || follows("join") {
        tables.filter(fits).map(quoted_name).collect_vec()
    } else if before.ends_with('.') {
        columns.filter(fits).map(quoted_name).collect()
    } else {
        let keywords = KEYWORDS.split(' ').filter(fits).map(str::to_owned);
        let functions = function_names().filter(fits).map(|name| format!("{name}("));
        let (columns, tables) = (columns.filter(fits).map(quoted_name), tables.filter(fits).map(quoted_name));
        columns.chain(keywords).chain(functions).chain(tables).collect()
    };
    (start, candidates.into_iter().unique().collect())
}

/// The quote that is still open at the end of `text`, and its byte offset.
fn open_quote(text: &str) -> Option<(usize, char)> {
    text.char_indices().filter(|(_, c)| matches!(c, '\'' | '"')).fold(None, |open, (offset, quote)| match open {
        Some((_, opening)) => open.filter(|_| opening != quote),
        None => Some((offset, quote)),
    })
}
