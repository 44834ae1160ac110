//! Finding the keys that a printed line names, by their words.

use std::ops::Range;

use hashbrown::HashMap;
use itertools::Itertools;

use crate::text::words_in;

type Word = Vec<u8>;

/// Keys are numbered in the order in which they are read.
pub struct KeyIndex {
    /// For each key, the steps that read it.
    pub steps: Vec<Range<usize>>,
    words: Vec<Vec<Word>>,
    by_word: HashMap<Word, Vec<usize>>,
    /// Each key under the one of its words that the fewest keys have.
    by_rarest_word: HashMap<Word, Vec<usize>>,
}

impl KeyIndex {
    pub fn new<'k>(keys: impl Iterator<Item = (Range<usize>, &'k [u8])>) -> Self {
        let (steps, words): (Vec<_>, Vec<_>) = keys.map(|(steps, text)| (steps, words_of(text))).unzip();
        let (mut by_word, mut by_rarest_word) = <(HashMap<Word, Vec<usize>>, HashMap<Word, Vec<usize>>)>::default();
        for (key, own) in words.iter().enumerate() {
            own.iter().for_each(|word| by_word.entry(word.clone()).or_default().push(key));
        }
        for (key, own) in words.iter().enumerate() {
            let rarest = own.iter().min_by_key(|word| by_word[*word].len());
            rarest.into_iter().for_each(|word| by_rarest_word.entry(word.clone()).or_default().push(key));
        }
        Self { steps, words, by_word, by_rarest_word }
    }

    /// The keys that some steps read.
    pub fn read_in(&self, steps: Range<usize>) -> Range<usize> {
        self.steps.partition_point(|key| key.end <= steps.start)
            ..self.steps.partition_point(|key| key.start < steps.end)
    }

    /// Those of the keys `among` that `text` names: whole if any is, or else by a part. A number names a key only
    /// where no word does, and then only the first such, since the others are likelier to be totals.
    pub fn named_by(&self, text: &[u8], among: Range<usize>) -> Vec<usize> {
        let words = words_of(text);
        let is_number = |word: &Word| word.iter().all(u8::is_ascii_digit);
        let is_whole = |key: &usize| self.words[*key].iter().all(|word| words.binary_search(word).is_ok());
        let listed = |lists: &HashMap<Word, Vec<usize>>, word: &[u8]| {
            let keys = lists.get(word).map_or(&[][..], Vec::as_slice);
            keys[keys.partition_point(|key| *key < among.start)..keys.partition_point(|key| *key < among.end)].to_vec()
        };
        let whole = words.iter().flat_map(|word| listed(&self.by_rarest_word, word)).filter(is_whole);
        let whole = whole.filter(|key| !self.words[*key].iter().all(is_number)).sorted().collect_vec();
        if !whole.is_empty() {
            return whole;
        }
        let by_a_word = words.iter().filter(|word| !is_number(word)).flat_map(|word| listed(&self.by_word, word));
        let mut named = by_a_word.sorted().dedup().collect_vec();
        if named.is_empty() {
            named =
                words_in(text).map(|word| listed(&self.by_word, word)).find(|it| !it.is_empty()).unwrap_or_default();
        }
        if named.iter().any(is_whole) {
            named.retain(is_whole);
        }
        named
    }

    /// The keys that have every word of `text`.
    pub fn holding(&self, text: &[u8]) -> Vec<usize> {
        let words = words_of(text);
        let keys =
            words.iter().map(|word| self.by_word.get(word).map_or(&[][..], Vec::as_slice)).min_by_key(|it| it.len());
        let has_all = |key: &usize| words.iter().all(|word| self.words[*key].binary_search(word).is_ok());
        keys.unwrap_or_default().iter().copied().filter(has_all).collect()
    }
}

/// In lower case and in order, each once.
pub fn words_of(text: &[u8]) -> Vec<Word> {
    words_in(&text.to_ascii_lowercase()).map(Vec::from).sorted().dedup().collect()
}
