//! The engine against polars: every kind of join and measure must give what polars' own join and group-by give.
//!
//! polars gets the values that the files were written from, so it shares no code with what it judges.

use std::sync::Arc;

use itertools::Itertools;
use joinscope::engine;
use joinscope::engine::{BoundJob, FinalTotals, NoRows};
use joinscope::input::{ScanOptions, Source};
use joinscope::job::{Column, How, Job, MeasureSpec, Pair, Side};
use joinscope::query::Database;
use joinscope::report::{Destination, Format, Printer};
use polars::prelude::{AnyValue, DataType, Expr, IntoLazy, JoinCoalesce, JoinType, LazyFrame, col, df, len};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

const COLUMNS: [&str; 4] = ["id", "os", "tag", "amount"];
const HOWS: [(How, JoinType); 6] = [
    (How::Inner, JoinType::Inner),
    (How::Left, JoinType::Left),
    (How::Right, JoinType::Right),
    (How::Full, JoinType::Full),
    (How::Semi, JoinType::Semi),
    (How::Anti, JoinType::Anti),
];

type Rows = Vec<Vec<String>>;

#[derive(Clone, Debug)]
struct Line {
    id: Option<&'static str>,
    os: &'static str,
    tag: Option<&'static str>,
    cents: Option<i64>,
}

#[derive(Clone, Debug)]
struct Case {
    lines: Pair<Vec<Line>>,
    key: &'static [&'static str],
    /// Columns are `left.NAME` and `right.NAME`, for the engine and for polars.
    groups: Vec<&'static str>,
    options: ScanOptions,
}

fn lines() -> impl Strategy<Value = Vec<Line>> {
    let id = prop::option::weighted(0.9, select(&["1", "2", "01", "学", "a key of more than sixteen bytes"][..]));
    let tag = prop::option::weighted(0.8, select(&["a", "A", "b", "食堂"][..]));
    let cents = prop::option::weighted(0.8, -100_000_i64..100_000);
    let line =
        (id, select(&["ios", "android"][..]), tag, cents).prop_map(|(id, os, tag, cents)| Line { id, os, tag, cents });
    prop::collection::vec(line, 0..25)
}

fn cases() -> impl Strategy<Value = Case> {
    let keys = select(vec![&COLUMNS[..1], &COLUMNS[..2]]);
    let groups = subsequence(vec!["left.id", "left.tag", "right.os", "right.tag"], 0..=2);
    (lines(), lines(), keys, groups, 1..4_usize, select(&[40, 1 << 17][..])).prop_map(
        |(left, right, key, groups, threads, chunk_bytes)| {
            let options = ScanOptions { threads, chunk_bytes, ..ScanOptions::default() };
            Case { lines: Pair::new(left, right), key, groups, options }
        },
    )
}

fn money(cents: i64) -> String {
    format!("{:.2}", cents as f64 / 100.0)
}

impl Case {
    fn bound(&self, job: Job) -> BoundJob {
        let mut job = Job { on: self.key.join(","), ..job };
        let sources = Pair::from_fn(|side| {
            job.side_mut(side).columns = COLUMNS.map(Column::named).into();
            let text = |Line { id, os, tag, cents }: &Line| {
                format!("{},{os},{},{}\n", id.unwrap_or(""), tag.unwrap_or(""), cents.map(money).unwrap_or_default())
            };
            let file = format!("{}\n{}", COLUMNS.join(","), self.lines[side].iter().map(text).join(""));
            vec![Source::in_memory(side.word(), file.into_bytes())]
        });
        BoundJob::new(job, &sources).unwrap()
    }

    fn joined_by_polars(&self, how: JoinType) -> LazyFrame {
        let [(left, left_key), (right, right_key)] = Side::BOTH.map(|side| {
            let (lines, name) = (&self.lines[side], |column: &str| format!("{}.{column}", side.word()));
            let frame = df![
                name("id") => lines.iter().map(|line| line.id).collect_vec(),
                name("os") => lines.iter().map(|line| line.os).collect_vec(),
                name("tag") => lines.iter().map(|line| line.tag).collect_vec(),
                name("amount") => lines.iter().map(|line| line.cents).collect_vec(),
            ];
            (frame.unwrap().lazy(), self.key.iter().map(|column| col(name(column))).collect_vec())
        });
        let join = left.join_builder().with(right).left_on(left_key).right_on(right_key);
        join.how(how).coalesce(JoinCoalesce::KeepColumns).finish()
    }
}

/// Sorted, with nulls empty. Amounts are the only `Int64` columns.
fn rows_of(frame: LazyFrame) -> Rows {
    let frame = frame.collect().unwrap();
    let text = |value: AnyValue| match value {
        AnyValue::Null => String::new(),
        AnyValue::Int64(cents) => money(cents),
        other => other.str_value().into_owned(),
    };
    let row = |row| frame.columns().iter().map(|column| text(column.get(row).unwrap())).collect_vec();
    (0..frame.height()).map(row).sorted().collect()
}

fn rows_of_run(bound: &BoundJob, options: &ScanOptions) -> Rows {
    let file = tempfile::NamedTempFile::new().unwrap();
    let printer = Printer::for_plan(Destination::to(file.reopen().unwrap()), Format::Plain, &bound.plan);
    engine::run(bound, options, &printer).unwrap();
    printer.finish().unwrap();
    let text = std::fs::read_to_string(file.path()).unwrap();
    text.lines().map(|line| line.split('\t').map(str::to_owned).collect_vec()).sorted().collect()
}

fn rows_of_sql(bound: BoundJob, options: &ScanOptions) -> Rows {
    let query = "select * exclude (_file, _line) from joined";
    let answer = Database::new(Arc::new(bound)).run_within(query, options.clone(), None).unwrap();
    let row = |row: Vec<Option<String>>| row.into_iter().map(Option::unwrap_or_default).collect_vec();
    answer.rows(0..answer.len()).into_iter().map(row).sorted().collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_join_gives_the_rows_that_polars_gives(case in cases()) {
        for (how, polars_how) in HOWS {
            let (bound, expected) = (case.bound(Job { how, ..Job::default() }), rows_of(case.joined_by_polars(polars_how)));
            prop_assert_eq!(&rows_of_run(&bound, &case.options), &expected, "run, {:?}", how);
            prop_assert_eq!(&rows_of_sql(bound, &case.options), &expected, "the table joined, {:?}", how);
        }
    }

    #[test]
    fn every_measure_gives_the_totals_that_polars_gives(case in cases()) {
        for (how, polars_how) in HOWS {
            let is_there = |column: &&str| how.keeps_right() || column.starts_with("left");
            let groups = case.groups.iter().copied().filter(is_there).collect_vec();
            let mut measures: Vec<(MeasureSpec, Expr)> = vec![(MeasureSpec::Count, len())];
            for column in ["left.amount", "right.amount"].into_iter().filter(is_there) {
                measures.push((MeasureSpec::Sum(column.into()), col(column).sum().cast(DataType::Int64)));
            }
            for column in ["left.id", "left.tag", "right.id", "right.tag"].into_iter().filter(is_there) {
                measures.push((MeasureSpec::Distinct(column.into()), col(column).drop_nulls().n_unique()));
            }
            let totals = measures.iter().map(|(measure, total)| total.clone().alias(measure.to_string())).collect_vec();
            let (joined, by) = (case.joined_by_polars(polars_how), groups.iter().map(|group| col(*group)).collect_vec());
            let expected = rows_of(if by.is_empty() { joined.select(totals) } else { joined.group_by(by).agg(totals) });

            let group_by = groups.iter().map(ToString::to_string).collect();
            let measures = measures.into_iter().map(|(measure, _)| measure).collect_vec();
            let bound = case.bound(Job { how, group_by, measures: measures.clone(), ..Job::default() });
            let Some(FinalTotals::InMemory(results)) = engine::run(&bound, &case.options, &NoRows).unwrap().totals else {
                panic!("so few totals fit in memory");
            };
            let row = |row| {
                // A column with no amounts at all has sums with no decimals.
                let values = results.values(row).iter().zip(&measures).map(|(value, measure)| match measure {
                    MeasureSpec::Sum(_) => value.widened(2).to_string(),
                    _ => value.to_string(),
                });
                results.group(row).map(str::to_owned).chain(values).collect_vec()
            };
            prop_assert_eq!((0..results.len()).map(row).sorted().collect_vec(), expected, "{:?}", how);
        }
    }
}
