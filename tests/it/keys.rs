//! Which keys match, and what is said of those that nearly do.

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use joinscope::engine;
use joinscope::engine::{BoundJob, NoRows};
use joinscope::input::{ScanOptions, Source};
use joinscope::job::{Job, Matching, MeasureSpec, Pair, ReadOptions, Separator, Side};
use joinscope::trace::IndexedJoin;

use crate::mock_hadoop::{submit, with_mock};
use crate::model::{Collected, one_of};
use crate::support::{Folder, Ran};

fn with_keys(left: &[&str], right: &[&str]) -> Folder {
    let file = |keys: &[&str]| format!("id\tn\n{}\t1\n", keys.join("\t1\n"));
    with_mock().with("l", file(left)).with("r", file(right))
}

fn count(left: &[&str], right: &[&str], flags: &str) -> Ran {
    with_keys(left, right).sh(&format!("joinscope run l r --on id --count {flags}"))
}

#[test]
fn restyled_whole_numbers_and_dates_match_their_plain_form() {
    for restyled in [["1001.0", "7.0"], ["1,001", "7"], ["1 001", "7"]] {
        count(&restyled, &["1001", "7", "8"], "").gives("2\n");
    }
    count(&["1.5", "1001.0"], &["1.5", "2.5", "1001"], "--match exact").gives("1\n");
    count(&["25/03/2024", "1/4/2024"], &["2024-03-25", "2024-04-01"], "").gives("2\n");
}

#[test]
fn more_near_misses_than_matches_give_no_result_until_the_user_picks() {
    let folder = with_keys(&["U029", "u30", "U31"], &["U29", "U30", "U31"]);
    for command in ["run l r --on id --count", "sql 'select count(*) from joined' l r --on id"] {
        folder
            .sh(&format!("joinscope {command}"))
            .refuses("--match=loose: the same, with 3 lines")
            .says("--match=exact: different, with 1 line");
        folder.sh(&format!("joinscope {command} --match loose")).gives("3\n");
        folder.sh(&format!("joinscope {command} --match exact")).gives("1\n");
    }
    folder.sh("joinscope run l r --on id").refuses("--match");
    submit(&folder, "", "l r --on id --count -o out").refuses("--match=loose");
    submit(&folder, "", "l r --on id --count -o out --match loose").gives("3\n");
}

#[test]
fn fewer_near_misses_are_counted_even_when_quiet() {
    count(&["007", "8", "9"], &["7", "8", "9"], "-q").gives("2\n").says("1 line of l and 1 of r nearly match");
}

#[test]
fn a_job_file_keeps_the_choice() {
    let folder = with_keys(&["A", "B"], &["a", "b"]);
    folder.sh("joinscope run l r --on id --count --match loose --save-job j.toml").gives("2\n");
    folder.sh("joinscope run l r --job j.toml").gives("2\n");
}

/// Each spelling with the number of the loose key that it has.
const SPELLINGS: [(&str, u8); 23] = [
    ("7", 0),
    ("007", 0),
    ("７", 0),
    ("'7'", 0),
    ("70", 1),
    ("u29", 2),
    ("U029", 2),
    ("U29", 2),
    ("u29\u{200b}", 2),
    ("a-long-key-of-more-than-sixteen-bytes", 3),
    ("A-LONG-KEY-OF-MORE-THAN-SIXTEEN-BYTES", 3),
    ("sixteen-bytes-and-then-007", 6),
    ("sixteen-bytes-and-then-7", 6),
    ("sixteen-bytes-and-then-7.", 6),
    ("sixteen-bytes-and-then-008", 7),
    ("a-key-that-is-long-enough-to-need-a-second-block-of-the-vector-pass-09", 8),
    ("a-key-that-is-long-enough-to-need-a-second-block-of-the-vector-pass-9", 8),
    ("Sixteen-bytes-and-then-007", 6),
    ("sixteen-Bytes-and-then-007", 6),
    ("Sixteen-bytes-and-then-008", 7),
    ("été", 4),
    ("ÉTÉ", 4),
    ("x", 5),
];

#[test]
fn run_and_the_explorer_count_the_near_misses_that_nested_loops_count() {
    let mut cases_with_misses = 0;
    for seed in 0..600 {
        let random = &mut Rng::with_seed(seed);
        // A prefix puts the spellings across the ends of slots and of vectors.
        let prefix = "k".repeat(if seed % 2 == 0 { 0 } else { random.usize(1..70) });
        let spellings = SPELLINGS.iter().filter(|(text, _)| prefix.is_empty() || !text.contains('\''));
        let spellings = spellings.map(|(text, loose)| (format!("{prefix}{text}"), *loose)).collect_vec();
        let keys = Pair::from_fn(|_| {
            let own =
                random.choose_multiple(spellings.iter().map(|(text, loose)| (&**text, *loose)), 1 + seed as usize % 7);
            (0..random.usize(1..30)).map(|_| one_of(random, &own)).collect_vec()
        });
        let is_near_miss = |side: Side, key: &(&str, u8)| {
            !keys[side.other()].contains(key) && keys[side.other()].iter().any(|other| other.1 == key.1)
        };
        let expected = Pair::from_fn(|side| keys[side].iter().filter(|key| is_near_miss(side, key)).count() as u64);
        cases_with_misses += usize::from(expected.left + expected.right > 0);

        let mut job = Job { on: "1=1".into(), measures: vec![MeasureSpec::Count], ..Job::default() };
        job.matching = Some(Matching::Exact);
        for side in Side::BOTH {
            job.side_mut(side).read =
                ReadOptions { sep: Some(Separator::None), header: Some(false), ..ReadOptions::default() };
        }
        let text = |side| keys[side].iter().map(|key| key.0).join("\n").into_bytes();
        let bound =
            BoundJob::new(job, &Pair::from_fn(|side| vec![Source::in_memory(side.word(), text(side))])).unwrap();
        let options = ScanOptions { chunk_bytes: one_of(random, &[20, 1 << 17]), ..ScanOptions::default() };
        let outcome = engine::run(&bound, &options, &Collected::default()).unwrap();
        assert_eq!(outcome.near_misses.lines, expected, "seed {seed}: {keys:?}");
        let spilled = engine::run(&bound, &ScanOptions { memory: Some(0), ..options.clone() }, &NoRows).unwrap();
        assert_eq!(spilled.near_misses.lines, expected, "seed {seed}, by partitions: {keys:?}");
        assert_eq!(
            IndexedJoin::load(Arc::new(bound), &options).unwrap().problems.near_misses().lines,
            expected,
            "seed {seed}: {keys:?}"
        );
    }
    assert!(cases_with_misses > 100);
}
