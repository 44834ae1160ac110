//! `run`, `--where`, SQL, the explorer and the Hadoop stages read values alike, in any dialect.

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use joinscope::engine::BoundJob;
use joinscope::input::{Progress, ScanOptions, Source};
use joinscope::job::{Job, MeasureSpec, Pair};
use joinscope::trace::{IndexedTrace, Position, SharedTrace};

use crate::dialects::{CUT_OFF, Kind, Table};
use crate::mock_hadoop::{submit, with_mock};
use crate::support::Ran;

/// What an interface made of a table: its totals, and how many lines it left out.
type Verdict = (Vec<Vec<String>>, u64);

/// A table with a header, amounts, days and words. In every other one, some amounts and days are unreadable.
pub fn table(seed: u64) -> (Table, Vec<usize>) {
    let random = &mut Rng::with_seed(seed);
    let is_fit = |table: &Table| {
        let has_columns = [Kind::Amount, Kind::Day, Kind::Word].iter().all(|kind| table.column(*kind).is_some());
        has_columns && table.has_header() && table.rows.len() >= 20
    };
    let mut table = std::iter::repeat_with(|| Table::random(random)).find(is_fit).unwrap();
    let is_counted = |row: &usize| table.rows[*row].day >= CUT_OFF;
    let spoiled =
        (3..table.rows.len()).filter(is_counted).take(if seed.is_multiple_of(2) { 0 } else { 2 }).collect_vec();
    for (row, (kind, value)) in spoiled.iter().zip([(Kind::Amount, "about 5"), (Kind::Day, "2024-02-31")]) {
        let column = table.column(kind).unwrap() - 1;
        (table.rows[*row].written[column], table.rows[*row].amount) = (value.into(), None);
    }
    (table, spoiled)
}

pub fn job_flags() -> String {
    format!("--on ref --where 'booked on>={CUT_OFF}' --group-by colour --count --sum 'Net (gross)'")
}

pub fn keys_file(table: &Table) -> String {
    format!("ref\n{}\n", table.partners().join("\n"))
}

fn modelled(table: &Table, spoiled: &[usize]) -> Verdict {
    let (partners, word) = (table.partners(), table.column(Kind::Word).unwrap() - 1);
    let rows = table.rows.iter().enumerate().filter(|(place, _)| !spoiled.contains(place)).map(|(_, row)| row);
    let joined = rows.filter(|row| row.day >= CUT_OFF && partners.contains(&row.key.as_str()));
    let groups = joined.map(|row| (row.written[word].clone(), row.amount.unwrap_or(0))).into_group_map();
    let total = |(word, amounts): (String, Vec<i64>)| {
        vec![word, amounts.len().to_string(), format!("{:.2}", amounts.iter().sum::<i64>() as f64 / 100.0)]
    };
    (groups.into_iter().map(total).sorted().collect(), spoiled.len() as u64)
}

fn printed(ran: Ran, left_out: u64) -> Vec<Vec<String>> {
    let ran = ran.exits(i32::from(left_out > 0));
    let ran = if left_out > 0 { ran.says(&format!("{left_out} line")) } else { ran };
    ran.out.lines().map(|line| line.split('\t').map(String::from).collect()).sorted().collect()
}

fn explored(left: &str, right: &str) -> Verdict {
    let job = Job {
        on: "ref".into(),
        filters: vec![format!("booked on>={CUT_OFF}")],
        group_by: vec!["colour".into()],
        measures: vec![MeasureSpec::Count, MeasureSpec::Sum("Net (gross)".into())],
        ..Job::default()
    };
    let sources =
        Pair::new(vec![Source::in_memory("l", left.as_bytes())], vec![Source::in_memory("r", right.as_bytes())]);
    let bound = Arc::new(BoundJob::new(job, &sources).unwrap());
    let trace: SharedTrace = IndexedTrace::load(bound, &ScanOptions::default()).unwrap();
    let totals =
        trace.join().unwrap().printed(trace.timeline().printed_at(Position::Result), &Progress::default()).unwrap();
    let rows = totals.entries(0..u64::MAX).unwrap().into_iter().map(|row| row.cells().map(String::from).collect());
    (rows.sorted().collect(), trace.outline().inputs[0].ledger.left_out)
}

#[test]
fn every_interface_gives_the_same_totals_and_leaves_out_the_same_lines() {
    let job = job_flags();
    let query = format!(
        r#"select colour, count(*), coalesce(sum("Net (gross)"), 0) from joined where "booked on" >= '{CUT_OFF}' group by 1"#
    );
    for seed in 0..std::env::var("TABLES").map_or(12, |count| count.parse().unwrap()) {
        let (table, spoiled) = table(seed);
        let (left, right) = (table.text(), keys_file(&table));
        println!("seed {seed}:\n{}", left.lines().take(6).join("\n"));
        let folder = with_mock().with("l", &left).with("r", &right).with("query", &query);
        let expected = modelled(&table, &spoiled);
        assert_eq!(explored(&left, &right), expected);
        let (totals, left_out) = expected;
        assert_eq!(printed(folder.sh(&format!("joinscope run l r {job}")), left_out), totals);
        assert_eq!(printed(folder.sh(r#"joinscope sql "$(cat query)" l r --on ref"#), left_out), totals);
        assert_eq!(printed(submit(&folder, "", &format!("l r {job} -o out")), left_out), totals);
    }
}
