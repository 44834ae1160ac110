//! A job as its file holds it.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use super::how::How;
use super::measure::MeasureSpec;
use super::read::ReadOptions;
use super::side::Side;
use crate::value::{Style, Zone};

pub const FORMAT_VERSION: u32 = 1;
pub const MAX_REDUCERS: u32 = 10_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    pub version: u32,
    pub name: String,
    /// What the job asks, for a newcomer.
    #[serde(skip_serializing_if = "is_default")]
    pub question: String,
    /// The key, as `--on` takes it. A job with none has one input.
    pub on: String,
    pub how: How,
    /// If `None`, keys match exactly, but the user is asked to choose when near misses outnumber matches.
    #[serde(rename = "match")]
    pub matching: Option<Matching>,
    #[serde(skip_serializing_if = "is_default")]
    pub select: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub group_by: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub measures: Vec<MeasureSpec>,
    /// Only this many totals are given: those with the largest first measure.
    pub top: Option<NonZeroUsize>,
    /// The zone in which times are grouped, in place of their column's own.
    pub timezone: Option<Zone>,
    #[serde(rename = "where", skip_serializing_if = "is_default")]
    pub filters: Vec<String>,
    /// Values of the one `group_by` column that are listed even at zero.
    #[serde(skip_serializing_if = "is_default")]
    pub always_list: Vec<String>,
    pub plain: PlainForm,
    pub reducers: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub drill: DrillSpec,
    pub left: SideSpec,
    pub right: SideSpec,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            name: "join".into(),
            question: String::new(),
            on: String::new(),
            how: How::default(),
            matching: None,
            select: Vec::new(),
            group_by: Vec::new(),
            measures: Vec::new(),
            top: None,
            timezone: None,
            filters: Vec::new(),
            always_list: Vec::new(),
            plain: PlainForm::default(),
            reducers: 1,
            drill: DrillSpec::default(),
            left: SideSpec::default(),
            right: SideSpec::default(),
        }
    }
}

impl Job {
    pub fn side(&self, side: Side) -> &SideSpec {
        match side {
            Side::Left => &self.left,
            Side::Right => &self.right,
        }
    }

    pub fn side_mut(&mut self, side: Side) -> &mut SideSpec {
        match side {
            Side::Left => &mut self.left,
            Side::Right => &mut self.right,
        }
    }

    pub fn has_one_input(&self) -> bool {
        self.on.trim().is_empty()
    }

    pub fn measures_or_count(&self) -> &[MeasureSpec] {
        if self.measures.is_empty() { &[MeasureSpec::Count] } else { &self.measures }
    }

    /// The same lines, with no choice of columns and no totals.
    pub fn without_result(&self) -> Self {
        Self { select: Vec::new(), group_by: Vec::new(), measures: Vec::new(), top: None, ..self.clone() }
    }

    pub fn has_totals(&self) -> bool {
        !self.group_by.is_empty() || !self.measures.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SideSpec {
    pub name: Option<String>,
    /// What the mapper prints to say that a value comes from this side.
    pub tag: Option<String>,
    /// What one line is, such as "click".
    pub noun: Option<String>,
    /// What the reducer's flag for this side is called, such as "active".
    pub flag: Option<String>,
    /// Identical lines count once.
    #[serde(skip_serializing_if = "is_default")]
    pub distinct: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub read: ReadOptions,
    /// Empty when the columns come from the files.
    #[serde(skip_serializing_if = "is_default")]
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type", default, skip_serializing_if = "is_default")]
    pub kind: ColumnType,
    /// As part of a key or group, the column is put in lower case.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lowercase: bool,
    /// Learned from the files, and so no part of a job file.
    #[serde(skip)]
    pub style: Style,
}

impl Column {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ColumnType {
    #[default]
    Text,
    /// Starts with a letter.
    Word,
    Integer,
    /// As the last column of a blank-separated file, takes the rest of the line.
    FreeText,
}

impl ColumnType {
    #[inline]
    pub fn fits(self, value: &[u8]) -> bool {
        match self {
            Self::Text | Self::FreeText => true,
            Self::Word => value.first().is_some_and(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()),
            Self::Integer => {
                let digits = value.strip_prefix(b"-").unwrap_or(value);
                // Data frames write `7.0` for 7 in an integer column that has missing values.
                let digits = digits.strip_suffix(b".0").unwrap_or(digits);
                !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
            }
        }
    }

    pub fn takes_anything(self) -> bool {
        matches!(self, Self::Text | Self::FreeText)
    }

    pub fn described(self) -> &'static str {
        match self {
            Self::Text | Self::FreeText => "text",
            Self::Word => "a word",
            Self::Integer => "an integer",
        }
    }
}

/// Which differences between two keys count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Matching {
    /// Letter case, leading zeros, width, quotes and invisible characters tell keys apart
    Exact,
    /// They do not
    Loose,
}

/// How `--format plain` prints the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PlainForm {
    #[default]
    Tabs,
    Commas,
    /// One JSON object from group to total.
    Object,
}

/// How the explorer breaks a total down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DrillSpec {
    /// A key column.
    pub by: Option<String>,
    /// What one value of `by` is, such as "student".
    pub noun: Option<String>,
    /// A column that names that value, and so should agree among its lines.
    pub label: Option<String>,
    /// A column whose commonest values are shown.
    pub rank: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
