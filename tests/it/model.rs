//! The engine against a naive model: nested loops over strings.

use std::collections::BTreeMap;
use std::sync::Mutex;

use fastrand::Rng;
use itertools::Itertools;
use joinscope::engine;
use joinscope::engine::{BoundJob, Ledger, RowSink};
use joinscope::input::{ScanOptions, Source};
use joinscope::job::{Column, How, Job, MeasureSpec, Pair, Separator, Side};

/// Both sides have these. The key is `id`, or `id` and `os`; `os` is compared in lower case.
const COLUMNS: [&str; 4] = ["id", "os", "tag", "amount"];
const OS: usize = 1;
const AMOUNT: usize = 3;

const IDS: [&str; 10] =
    ["1", "2", "3", "01", "", "\\N", "学", "a_b%", "sixteen-bytes-id", "a key that is longer than sixteen bytes"];
const SYSTEMS: [&str; 5] = ["ios", "iOS", "android", "Été", "éTÉ"];
const TAGS: [&str; 8] = ["a", "b", "A", "", "NA", "x, y", "two\nlines", "a \"quoted\" tag of some length"];
/// Each with its value in hundredths.
const AMOUNTS: [(&str, i64); 7] =
    [("1", 100), ("07", 700), ("-2.5", -250), ("0.25", 25), ("10.05", 1005), ("", 0), ("NULL", 0)];
const NOT_A_NUMBER: &str = "ten";

type Fields = [&'static str; 4];
/// A value is `None` where its side is missing.
pub type ResultRow = Vec<Option<String>>;

#[derive(Clone, Debug)]
enum Line {
    Data(Fields),
    Blank,
    Wide,
}

/// A column of one side, or with no side, of the key.
#[derive(Clone, Copy, Debug)]
struct Pick(Option<Side>, usize);

#[derive(Clone, Copy, Debug)]
enum Measure {
    Count,
    Sum(Side),
    Distinct(Pick),
}

/// Two small logs and a job on them.
#[derive(Clone, Debug)]
pub struct Case {
    lines: Pair<Vec<Line>>,
    /// Each side is cut into files of this many lines.
    file_lines: usize,
    key_parts: usize,
    how: How,
    distinct: Pair<bool>,
    /// A side's lines are dropped if they have this tag.
    unwanted_tag: Pair<Option<&'static str>>,
    /// The rows' columns, or the groups if there are measures.
    picks: Vec<Pick>,
    measures: Vec<Measure>,
    pub options: ScanOptions,
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    /// Rows in the order that `run` promises; totals sorted as text.
    pub rows: Vec<ResultRow>,
    pub ledgers: Pair<Ledger>,
}

pub fn one_of<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

impl Case {
    pub fn random(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let how = one_of(random, &[How::Inner, How::Left, How::Right, How::Full, How::Semi, How::Anti]);
        let sides = if how.keeps_right() { &Side::BOTH[..] } else { &[Side::Left] };
        let key_parts = random.usize(1..=2);
        let pick = |random: &mut Rng| match random.u8(..4) {
            0 => Pick(None, random.usize(..key_parts)),
            _ => Pick(Some(one_of(random, sides)), random.usize(..COLUMNS.len())),
        };
        let measure = |random: &mut Rng| match random.u8(..3) {
            0 => Measure::Count,
            1 => Measure::Sum(one_of(random, sides)),
            _ => Measure::Distinct(pick(random)),
        };
        let measures: Vec<Measure> = (0..one_of(random, &[0, 0, 1, 2, 3])).map(|_| measure(random)).collect();
        let ids = &IDS[..random.usize(2..=IDS.len())];
        Self {
            lines: Pair::from_fn(|_| (0..one_of(random, &[0, 1, 5, 12, 30])).map(|_| line(random, ids)).collect()),
            file_lines: one_of(random, &[4, 100]),
            key_parts,
            how,
            distinct: Pair::from_fn(|_| random.u8(..4) == 0),
            unwanted_tag: Pair::from_fn(|_| (random.u8(..4) == 0).then(|| one_of(random, &TAGS[..3]))),
            picks: (0..usize::from(measures.is_empty()) + random.usize(..3)).map(|_| pick(random)).collect(),
            measures,
            options: ScanOptions {
                threads: random.usize(1..=4),
                chunk_bytes: one_of(random, &[3, 17, 64, 200, 1 << 17]),
                ..ScanOptions::default()
            },
        }
    }

    pub fn job(&self) -> Job {
        let names = self.picks.iter().map(Pick::name).collect();
        let mut job = Job { on: COLUMNS[..self.key_parts].join(","), how: self.how, ..Job::default() };
        *(if self.measures.is_empty() { &mut job.select } else { &mut job.group_by }) = names;
        job.measures.extend(self.measures.iter().map(|measure| match measure {
            Measure::Count => MeasureSpec::Count,
            Measure::Sum(side) => MeasureSpec::Sum(Pick(Some(*side), AMOUNT).name()),
            Measure::Distinct(pick) => MeasureSpec::Distinct(pick.name()),
        }));
        for side in Side::BOTH {
            job.filters.extend(self.unwanted_tag[side].map(|tag| format!("{}.tag!={tag}", side.word())));
            let spec = job.side_mut(side);
            spec.columns = COLUMNS.map(Column::named).into();
            spec.columns[OS].lowercase = true;
            (spec.distinct, spec.read.sep, spec.read.header) =
                (self.distinct[side], Some(Separator::text(",")), Some(false));
        }
        job
    }

    pub fn bound(&self) -> BoundJob {
        let file = |(number, lines): (usize, &[Line])| {
            Source::in_memory(&format!("part-{number}"), lines.iter().map(Line::text).join("").into_bytes())
        };
        let sources = Pair::from_fn(|side| self.lines[side].chunks(self.file_lines).enumerate().map(file).collect());
        BoundJob::new(self.job(), &sources).unwrap()
    }

    /// What the job must give if `streamed` is the side that streams.
    pub fn expected(&self, streamed: Side) -> Answer {
        let mut ledgers = Pair::<Ledger>::default();
        let kept = Pair::from_fn(|side| self.kept(side, &mut ledgers[side]));
        let mut joined = Vec::new();
        for side in [streamed, streamed.other()] {
            for own in &kept[side] {
                let partners = kept[side.other()].iter().filter(|other| self.matches(own, other)).collect_vec();
                *(if partners.is_empty() { &mut ledgers[side].unmatched } else { &mut ledgers[side].matched }) += 1;
                let stands_alone = match (self.how, side) {
                    (How::Semi, Side::Left) => !partners.is_empty(),
                    (How::Left | How::Anti, Side::Left) | (How::Right, Side::Right) | (How::Full, _) => {
                        partners.is_empty()
                    }
                    _ => false,
                };
                joined.extend(stands_alone.then(|| Pair::facing(side, Some(*own), None)));
                if side == streamed && !matches!(self.how, How::Semi | How::Anti) {
                    joined.extend(partners.into_iter().map(|other| Pair::facing(side, Some(*own), Some(*other))));
                }
            }
        }
        let row = |pair: &Pair<Option<Fields>>| {
            self.picks.iter().map(|pick| pick.value(pair, pick.1 < self.key_parts)).collect()
        };
        let rows =
            if self.measures.is_empty() { joined.iter().map(row).collect() } else { self.totals(&joined, &kept) };
        Answer { rows, ledgers }
    }

    /// The lines that reach the join. The others are entered in `ledger`.
    fn kept(&self, side: Side, ledger: &mut Ledger) -> Vec<Fields> {
        let is_summed = self.measures.iter().any(|measure| matches!(measure, Measure::Sum(summed) if *summed == side));
        let mut kept: Vec<Fields> = Vec::new();
        for line in &self.lines[side] {
            let lines = line.text().matches('\n').count() as u64;
            (ledger.read, ledger.skipped) = (ledger.read + lines, ledger.skipped + lines - 1);
            match line {
                Line::Blank => ledger.skipped += 1,
                Line::Wide => ledger.left_out += 1,
                Line::Data(fields) if Some(fields[2]) == self.unwanted_tag[side] => ledger.filtered += 1,
                Line::Data(fields) if is_summed && fields[AMOUNT] == NOT_A_NUMBER => ledger.left_out += 1,
                Line::Data(fields) if self.distinct[side] && kept.iter().any(|known| agree(known, fields, 4)) => {
                    ledger.repeated += 1;
                }
                Line::Data(fields) => kept.push(*fields),
            }
        }
        kept
    }

    fn matches(&self, a: &Fields, b: &Fields) -> bool {
        agree(a, b, self.key_parts) && !["", "\\N"].contains(&a[0])
    }

    fn totals(&self, joined: &[Pair<Option<Fields>>], kept: &Pair<Vec<Fields>>) -> Vec<ResultRow> {
        let mut groups = BTreeMap::<ResultRow, Vec<_>>::new();
        groups.extend(self.picks.is_empty().then(Default::default));
        for pair in joined {
            let group = self.picks.iter().map(|pick| Some(pick.present(pair).unwrap_or_default()));
            groups.entry(group.collect()).or_default().push(*pair);
        }
        let total = |measure: &Measure, pairs: &[Pair<Option<Fields>>]| match *measure {
            Measure::Count => pairs.len().to_string(),
            Measure::Sum(side) => {
                let value = |fields: Fields| AMOUNTS.iter().find(|amount| amount.0 == fields[AMOUNT]).unwrap().1;
                let hundredths: i64 = pairs.iter().filter_map(|pair| pair[side]).map(value).sum();
                format!("{:.1$}", hundredths as f64 / 100.0, places(&kept[side]))
            }
            Measure::Distinct(pick) => pairs.iter().filter_map(|pair| pick.present(pair)).unique().count().to_string(),
        };
        let row = |(group, pairs): (ResultRow, Vec<_>)| {
            group.into_iter().chain(self.measures.iter().map(|measure| Some(total(measure, &pairs)))).collect()
        };
        groups.into_iter().map(row).collect()
    }
}

fn places(kept: &[Fields]) -> usize {
    kept.iter().filter_map(|fields| Some(fields[AMOUNT].split_once('.')?.1.len())).max().unwrap_or(0)
}

fn line(random: &mut Rng, ids: &[&'static str]) -> Line {
    let amount = if random.u8(..20) == 0 { NOT_A_NUMBER } else { one_of(random, &AMOUNTS).0 };
    match random.u8(..16) {
        0 => Line::Blank,
        1 => Line::Wide,
        2..=4 => Line::Data([ids[0], one_of(random, &SYSTEMS[..2]), TAGS[0], AMOUNTS[2].0]),
        _ => Line::Data([one_of(random, ids), one_of(random, &SYSTEMS), one_of(random, &TAGS), amount]),
    }
}

impl Line {
    fn text(&self) -> String {
        let written = |value: &&str| match value.contains([',', '"', '\n']) {
            true => format!("\"{}\"", value.replace('"', "\"\"")),
            false => value.to_string(),
        };
        match self {
            Self::Data(fields) => fields.iter().map(written).join(",") + "\n",
            Self::Blank => "\n".into(),
            Self::Wide => "1,ios,a,1,one too many\n".into(),
        }
    }
}

impl Pick {
    fn name(&self) -> String {
        self.0.map_or(String::new(), |side| format!("{}.", side.word())) + COLUMNS[self.1]
    }

    /// The value as totals see it, unless it is missing.
    fn present(&self, pair: &Pair<Option<Fields>>) -> Option<String> {
        self.value(pair, true).filter(|value| !["", "\\N", "NULL"].contains(&value.as_str()))
    }

    fn value(&self, pair: &Pair<Option<Fields>>, is_compared: bool) -> Option<String> {
        let fields = self.0.map_or(pair.left.or(pair.right), |side| pair[side])?;
        Some(if is_compared { compared(&fields, self.1) } else { fields[self.1].into() })
    }
}

fn compared(fields: &Fields, column: usize) -> String {
    if column == OS { fields[column].to_lowercase() } else { fields[column].into() }
}

fn agree(a: &Fields, b: &Fields, columns: usize) -> bool {
    (0..columns).all(|column| compared(a, column) == compared(b, column))
}

/// Keeps rows as lines of JSON.
#[derive(Default)]
pub struct Collected(Mutex<Vec<u8>>);

impl RowSink for Collected {
    fn encode<'v>(&self, row: impl Iterator<Item = Option<&'v [u8]>>, out: &mut Vec<u8>) {
        let texts = row.map(|value| value.map(|value| str::from_utf8(value).unwrap())).collect_vec();
        serde_json::to_writer(out, &texts).unwrap();
    }

    fn write(&self, encoded: &[u8]) -> anyhow::Result<()> {
        self.0.lock().unwrap().extend(encoded);
        Ok(())
    }
}

/// What `run` gives.
pub fn answer(bound: &BoundJob, options: &ScanOptions) -> Answer {
    try_answer(bound, options).unwrap()
}

pub fn try_answer(bound: &BoundJob, options: &ScanOptions) -> anyhow::Result<Answer> {
    let sink = Collected::default();
    let outcome = engine::run(bound, options, &sink)?;
    outcome.totals.iter().for_each(|totals| totals.write_to(&sink).unwrap());
    let mut rows: Vec<_> =
        serde_json::Deserializer::from_slice(&sink.0.lock().unwrap()).into_iter().try_collect().unwrap();
    if outcome.totals.is_some() {
        rows.sort();
    }
    Ok(Answer { rows, ledgers: Pair::from_fn(|side| outcome.accounts[side].total()) })
}

#[test]
fn run_agrees_with_nested_loops() {
    let mut kinds_with_rows = Vec::new();
    for seed in 0..2000 {
        let case = Case::random(seed);
        let bound = case.bound();
        let answer = answer(&bound, &case.options);
        assert_eq!(answer, case.expected(bound.probe_side()), "seed {seed}: {case:?}");
        for ledger in [answer.ledgers.left, answer.ledgers.right] {
            assert_eq!(ledger.read, ledger.parts().iter().map(|part| part.1).sum::<u64>());
        }
        let kind = (case.how.word(), bound.probe_side(), case.measures.is_empty());
        kinds_with_rows.extend((answer.rows.len() > 1).then_some(kind));
    }
    assert_eq!(kinds_with_rows.iter().unique().count(), 6 * 2 * 2);
}

/// With no memory, every job goes by partitions, and every record and total goes to disk.
#[test]
fn a_join_that_spills_agrees_with_nested_loops_and_keeps_one_order() {
    for seed in 0..400 {
        let case = Case::random(seed);
        let (bound, options) = (case.bound(), ScanOptions { memory: Some(0), ..case.options.clone() });
        let (mut spilled, mut expected) = (answer(&bound, &options), case.expected(bound.probe_side()));
        assert_eq!(spilled, answer(&bound, &ScanOptions { threads: 3, chunk_bytes: 50, ..options }), "seed {seed}");
        spilled.rows.sort();
        expected.rows.sort();
        assert_eq!(spilled, expected, "seed {seed}: {case:?}");
    }
}

/// Enough groups that workers hand their cells over, and fill their row buffers, many times.
#[test]
fn a_large_join_loses_nothing_between_buffers() {
    let left: String = (0..300_000).map(|line| format!("{},{}\n", line % 200_000, line / 2)).collect();
    let sources = Pair::new(left, "7,x\n7,y\n-1,z\n".into());
    let sources = Pair::from_fn(|side| vec![Source::in_memory(side.word(), sources[side].as_bytes())]);
    let job = Job { on: "1=1".into(), how: How::Full, ..Job::default() };
    let totals = Job { measures: vec![MeasureSpec::Count, MeasureSpec::Distinct("left.1".into())], ..job.clone() };
    let options = ScanOptions { threads: 1, ..ScanOptions::default() };
    let rows = |job| answer(&BoundJob::new(job, &sources).unwrap(), &options).rows;
    assert_eq!(rows(totals), [[Some("300003".into()), Some("200000".into())]]);
    let by_value = rows(Job { group_by: vec!["left.2".into()], ..job.clone() });
    assert_eq!(by_value.len(), 150_001);
    assert_eq!(by_value.iter().map(|row| row[1].as_ref().unwrap().parse::<u64>().unwrap()).sum::<u64>(), 300_003);
    assert_eq!(rows(job).len(), 300_003);
}
