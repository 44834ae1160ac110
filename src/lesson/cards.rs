//! A lesson as its file holds it: cards, each with a scene and perhaps a quiz.

use std::sync::Arc;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use serde::Deserialize;

use super::figures;
use crate::engine::{Origin, Request};
use crate::input::{Sample, ScanOptions};
use crate::job::{Changes, How, Job, MeasureSpec};
use crate::text::{commas, listed};
use crate::trace::{IndexedTrace, Phase, Position, SharedTrace};

static LESSONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets/lessons");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    pub name: String,
    pub title: String,
    pub cards: Vec<Card>,
}

/// In its text, `{figure}` stands for a number that [`figures`] works out in the scene.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Card {
    pub scene: Scene,
    pub say: String,
    pub quiz: Option<Quiz>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Quiz {
    /// The figure to predict, in the scene that then shows it.
    pub figure: String,
    pub scene: Scene,
    pub say: String,
}

/// A sample, changes to its job, and a place in the explorer.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    sample: String,
    pub show: Show,
    /// In shuffle and reduce, the key to stop at.
    key: Option<String>,
    on: Option<String>,
    how: Option<How>,
    #[serde(default)]
    measures: Vec<MeasureSpec>,
    reducers: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Show {
    Input,
    Map,
    Shuffle,
    /// The key's first value.
    Reduce,
    /// The end of the key.
    Verdict,
    Result,
    /// Where map output goes when the whole line is its key.
    WholeLine,
    /// Map output after a combiner.
    Combined,
}

impl Lesson {
    /// In the order that they are best taken.
    pub fn all() -> Vec<Self> {
        let mut files: Vec<_> = LESSONS.files().collect();
        files.sort_by_key(|file| file.path());
        files.iter().map(|file| toml::from_slice(file.contents()).expect("the built-in lessons are valid")).collect()
    }

    /// By name, or by number from 1.
    pub fn named(name: &str) -> Result<Self> {
        let is_meant =
            |(lesson, number): &(Self, u32)| lesson.name.eq_ignore_ascii_case(name) || number.to_string() == name;
        let found = Self::all().into_iter().zip(1..).find(is_meant).map(|(lesson, _)| lesson);
        found.with_context(|| {
            format!(
                "there is no lesson {name}; the lessons are {}",
                listed(Self::all().iter().map(|lesson| &lesson.name))
            )
        })
    }
}

impl Scene {
    pub fn request(&self) -> Result<Request> {
        let sample = Sample::named(&self.sample)?;
        let changes = Changes {
            on: self.on.clone(),
            how: self.how,
            measures: self.measures.clone(),
            reducers: self.reducers,
            ..Changes::default()
        };
        Ok(Request { origin: Origin::Sample(sample), job: Some(Job::load(sample.job)?), changes })
    }

    /// Runs the scene's job. Samples are small, so this takes about a millisecond.
    pub fn trace(&self) -> Result<Arc<IndexedTrace>> {
        IndexedTrace::load(Arc::new(self.request()?.open()?), &ScanOptions::default())
    }

    pub fn position(&self, trace: &SharedTrace) -> Result<Position> {
        let key = self.key.as_deref().map(|key| figures::key_named(trace, key)).transpose()?;
        let (rank, timeline) = (key.map_or(0, |key| trace.shuffle().rank_of(key)), trace.timeline());
        Ok(match self.show {
            Show::Input => Position::Input,
            Show::Map => timeline.start_of(Phase::Map),
            Show::Shuffle | Show::WholeLine | Show::Combined => Position::Shuffle(rank),
            Show::Reduce => Position::Reduce { rank, value: 0 },
            Show::Verdict => timeline.end_of_key(rank),
            Show::Result => Position::Result,
        })
    }

    /// `text` with each `{figure}` worked out.
    pub fn fill(&self, text: &str) -> Result<String> {
        let trace: SharedTrace = self.trace()?;
        let mut pieces = text.split(['{', '}']).zip([false, true].into_iter().cycle());
        pieces.try_fold(String::new(), |filled, (piece, is_figure)| {
            Ok(filled + &if is_figure { commas(figures::work_out(&trace, piece)?) } else { piece.replace('\n', " ") })
        })
    }
}

impl Quiz {
    pub fn answer(&self) -> Result<u64> {
        figures::work_out(&(self.scene.trace()? as SharedTrace), &self.figure)
    }
}
