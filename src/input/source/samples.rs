//! The pairs of logs that are built in.

use anyhow::{Context, Result};

use super::bytes::Source;
use super::locate::Sources;
use crate::job::Pair;
use crate::text::listed;

pub struct Sample {
    pub name: &'static str,
    /// The built-in job that it is for.
    pub job: &'static str,
    pub about: &'static str,
    /// Each side's file name and content.
    pub files: Pair<(&'static str, &'static [u8])>,
}

macro_rules! sample {
    ($name:literal, $job:literal, $left:literal, $right:literal, $about:literal) => {
        Sample {
            name: $name,
            job: $job,
            about: $about,
            files: Pair {
                left: ($left, include_bytes!(concat!("../../../samples/", $name, "/", $left))),
                right: ($right, include_bytes!(concat!("../../../samples/", $name, "/", $right))),
            },
        }
    };
}

pub const SAMPLES: [Sample; 5] = [
    sample!("campus", "campus", "file1.log", "file2.log", "Seven clicks and three active lines"),
    sample!("shop", "shop", "events.csv", "items.csv", "Events with and without an item"),
    sample!("classroom", "campus", "file1.log", "file2.log", "Every combination of the click and active flags"),
    sample!("generated", "campus", "file1.log", "file2.log", "A few thousand clicks, skewed"),
    sample!("dirty", "campus", "file1.log", "file2.log", "Malformed and suspicious lines"),
];

impl Sample {
    pub fn named(name: &str) -> Result<&'static Self> {
        SAMPLES.iter().find(|sample| sample.name == name).with_context(|| {
            format!("there is no sample {name}; the samples are {}", listed(SAMPLES.iter().map(|sample| sample.name)))
        })
    }

    pub fn sources(&self) -> Sources {
        Pair::from_fn(|side| vec![Source::in_memory(self.files[side].0, self.files[side].1)])
    }
}
