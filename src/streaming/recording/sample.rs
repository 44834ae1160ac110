//! A sample of whole keys from a large input.
//!
//! Only the mapper knows a line's key, and watching it on every line would be slow. So it is run unwatched, which
//! counts each key's records, while the lines that hold a key's words are set aside. A key is whole if the mapper
//! prints as many records for those lines alone.

use std::ops::ControlFlow;
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::excerpt::{Coverage, Excerpt, SplitLines, for_each_block};
use crate::input::{Progress, both, lock};
use crate::streaming::chain::{Chain, ScriptJob};
use crate::streaming::local::FileSplit;
use crate::streaming::rules::Task;
use crate::streaming::script::{Limits, Script};
use crate::text::words_in;

/// This many keys from the first lines are followed through the input.
const KEYS_FOLLOWED: usize = 400;
const MOST_LINES_OF_A_KEY: usize = 1000;
const SAMPLE_LINES: usize = 5000;
/// While a failure is narrowed down, a mapper that takes this long is taken to hang.
const NARROWING_TIME: Duration = Duration::from_secs(2);

type NumberedLine = (u64, Arc<[u8]>);

struct Sampler<'a> {
    preview: &'a Excerpt,
    job: &'a ScriptJob,
    mapper: Script,
    urls: Vec<String>,
    time: Duration,
    progress: &'a Progress,
}

/// Some lines of a file, which is named by the index of its split in the preview.
struct Block {
    split: usize,
    first_number: u64,
    text: Vec<u8>,
}

#[derive(Default)]
struct FollowedKey {
    words: Vec<Vec<u8>>,
    /// How many records the mapper has printed with it, and the lines that hold its words, each after its split.
    found: Mutex<(usize, Vec<(usize, NumberedLine)>)>,
}

impl Excerpt {
    /// A sample in place of a preview. `progress` counts the bytes that have been read.
    pub fn sampled(&self, chain: &Chain, progress: &Progress) -> Result<Self> {
        let (job, time) = (&chain.jobs[0], chain.time_limit());
        let mapper = Script::new(&job.mapper, &chain.site);
        let sample = Sampler { preview: self, job, mapper, urls: self.urls(), time, progress }.sample()?;
        Ok(sample.unwrap_or_else(|| Self { coverage: Coverage::Start, ..self.clone() }))
    }
}

impl Sampler<'_> {
    fn sample(&self) -> Result<Option<Excerpt>> {
        let Some(of_files) = self.keys_of_splits(self.preview)? else { return Ok(None) };
        let share = KEYS_FOLLOWED.div_ceil(of_files.len());
        let keys = of_files.into_iter().flat_map(|keys| keys.into_iter().unique().take(share)).unique().collect_vec();
        let followed = |key: &Vec<u8>| {
            let words = words_in(&key.to_ascii_lowercase()).map(Vec::from).collect();
            (key.clone(), FollowedKey { words, ..FollowedKey::default() })
        };
        let followed: HashMap<Vec<u8>, FollowedKey> = keys.iter().map(followed).collect();
        let of_lines = match self.follow(&followed)? {
            ControlFlow::Continue(lines) => lines,
            ControlFlow::Break(block) => return self.narrowed(block),
        };

        let (mut chosen, mut lines) = (Vec::new(), Vec::new());
        for key in keys {
            let (records, own) = std::mem::take(&mut *lock(&followed[&key].found));
            if own.len() <= MOST_LINES_OF_A_KEY && lines.len() + own.len() <= SAMPLE_LINES {
                lines.extend(own);
                chosen.push((key, records));
            }
        }
        let Some(again) = self.keys_of_splits(&self.excerpt_of(lines.clone(), Coverage::Start))? else {
            return Ok(None);
        };
        let counts = again.into_iter().flatten().counts();
        let whole = chosen.into_iter().filter(|(key, records)| counts.get(key) == Some(records));
        let keys: HashSet<Vec<u8>> = whole.map(|(key, _)| key).collect();
        Ok((!keys.is_empty()).then(|| self.excerpt_of(lines, Coverage::Keys { keys: keys.into(), of_lines })))
    }

    /// Reads all of the input. Gives its number of lines, or a block that the mapper fails on.
    fn follow(&self, followed: &HashMap<Vec<u8>, FollowedKey>) -> Result<ControlFlow<Block, u64>> {
        let uses = followed.values().flat_map(|key| &key.words).counts();
        let by_rarest_word: HashMap<&[u8], Vec<&FollowedKey>> = (followed.values())
            .filter_map(|key| Some((&key.words.iter().min_by_key(|word| uses[word])?[..], key)))
            .into_group_map()
            .into_iter()
            .collect();
        let search = |block: Block| -> Result<Option<Block>> {
            let Some(keys) = self.keys_of_block(&block, self.time)? else { return Ok(Some(block)) };
            keys.iter().filter_map(|key| followed.get(key)).for_each(|key| lock(&key.found).0 += 1);
            let lowered = block.text.to_ascii_lowercase();
            for (number, (line, lowered)) in (block.first_number..).zip(block.text.lines().zip(lowered.lines())) {
                let near = words_in(lowered).filter_map(|word| by_rarest_word.get(word)).flatten();
                for key in near.filter(|key| key.words.iter().all(|word| words_in(lowered).contains(&&word[..]))) {
                    let lines = &mut lock(&key.found).1;
                    lines.extend((lines.len() <= MOST_LINES_OF_A_KEY).then(|| (block.split, (number, line.into()))));
                }
            }
            self.progress.advance(block.text.len() as u64);
            Ok(None)
        };
        let (sender, blocks) = sync_channel(1);
        let read = move || -> Result<u64> {
            let mut all_lines = 0;
            for (split, own) in self.preview.splits.iter().enumerate() {
                let mut next = 1;
                for_each_block(&FileSplit::whole(&self.preview.file_of(own).path)?, |text| {
                    let first_number = next;
                    next += text.find_iter("\n").count() as u64;
                    sender
                        .send(Block { split, first_number, text })
                        .map_or(ControlFlow::Break(()), ControlFlow::Continue)
                })?;
                all_lines += next - 1;
            }
            Ok(all_lines)
        };
        let (failed, lines) = both(|| blocks.into_iter().par_bridge().find_map_any(|it| search(it).transpose()), read);
        Ok(failed.transpose()?.map_or(ControlFlow::Continue(lines?), ControlFlow::Break))
    }

    /// The one line of `block` that the mapper fails on, if one is enough.
    fn narrowed(&self, mut block: Block) -> Result<Option<Excerpt>> {
        while let count @ 2.. = block.text.lines().count() {
            let middle = block.text.lines_with_terminator().take(count / 2).map(<[u8]>::len).sum();
            let (text, first_number) = (block.text.split_off(middle), block.first_number + count as u64 / 2);
            let second = Block { text, first_number, split: block.split };
            if self.keys_of_block(&block, self.time.min(NARROWING_TIME))?.is_some() {
                block = second;
            }
        }
        let line = (block.first_number, block.text.trim_end_with(|c| c == '\n').into());
        let fails = self.keys_of_block(&block, self.time.min(NARROWING_TIME))?.is_none();
        Ok(fails.then(|| self.excerpt_of(vec![(block.split, line)], Coverage::Failure)))
    }

    /// Each of `lines` comes after the index of its split. Every file's first line is added, as it may be a header.
    fn excerpt_of(&self, lines: Vec<(usize, NumberedLine)>, coverage: Coverage) -> Excerpt {
        let mut by_split = lines.into_iter().into_group_map();
        let split = |(index, split): (usize, &SplitLines)| {
            let lines = by_split.remove(&index).into_iter().flatten().chain(split.lines.first().cloned());
            SplitLines { lines: lines.sorted().dedup().collect(), ..split.clone() }
        };
        Excerpt {
            splits: self.preview.splits.iter().enumerate().map(split).collect(),
            coverage,
            ..self.preview.clone()
        }
    }

    fn keys_of_splits(&self, excerpt: &Excerpt) -> Result<Option<Vec<Vec<Vec<u8>>>>> {
        let text = |split: &SplitLines| bstr::concat(split.lines.iter().flat_map(|(_, line)| [&line[..], b"\n"]));
        excerpt.splits.par_iter().map(|split| self.keys_of(split, &text(split), self.time)).collect()
    }

    fn keys_of_block(&self, block: &Block, time: Duration) -> Result<Option<Vec<Vec<u8>>>> {
        let split = &self.preview.splits[block.split];
        let header = split.lines.first().filter(|_| block.first_number > 1);
        let pieces = header.into_iter().flat_map(|(_, line)| [&line[..], b"\n"]).chain([&block.text[..]]);
        self.keys_of(split, &bstr::concat(pieces), time)
    }

    /// The key of each record that the mapper prints for `text`; `None` if it fails.
    fn keys_of(&self, split: &SplitLines, text: &[u8], time: Duration) -> Result<Option<Vec<Vec<u8>>>> {
        let (streaming, described) = (&self.job.streaming, Some(split.described.clone()));
        let task = Task { is_map: true, number: split.number, reducers: self.job.reducers(), split: described };
        let variables = streaming.variables(&task, self.preview.splits.len(), &self.urls);
        let ended = self.mapper.run(&variables, text, Limits::new(time, text.len(), self.progress))?;
        let keys = streaming.from_mapper.records(&ended.stdout).map(|record| streaming.uniting_key(record));
        Ok(ended.failure.is_none().then(|| keys.collect()))
    }
}
