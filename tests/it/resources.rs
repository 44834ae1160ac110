//! Memory, threads and open files: what spills, what is refused, and what must not take long.

use std::sync::Arc;

use itertools::Itertools;
use joinscope::engine::BoundJob;
use joinscope::input::{Progress, ScanOptions, Source};
use joinscope::job::{How, Job, MeasureSpec, Pair};
use joinscope::table::{self, Role, RowCondition, SortOrder, SoughtText, computed, rows_where};
use joinscope::trace::{IndexedJoin, IndexedTrace, Trace};

use crate::model::{answer, one_of};
use crate::support::Folder;

fn bound(job: Job, left: String, right: String) -> BoundJob {
    let texts = Pair::new(left, right);
    let sources = Pair::from_fn(|side| vec![Source::in_memory(side.word(), texts[side].as_bytes())]);
    BoundJob::new(Job { on: "1=1".into(), ..job }, &sources).unwrap()
}

/// The middle size keeps its tables and probes them early; the least sends records and totals to disk.
#[test]
fn totals_are_the_same_in_any_memory() {
    let left = (0..300_000).map(|line| format!("{},{}.5,{}\n", line * 7 % 9000, line % 10, line % 3)).join("");
    let right = (0..8000).map(|key| format!("{key},r{}\n", key % 5)).join("");
    let measures = [MeasureSpec::Count, MeasureSpec::Sum("left.2".into())];
    for (group, distinct) in [("left.1", None), ("right.2", Some(MeasureSpec::Distinct("left.3".into())))] {
        let measures = measures.iter().cloned().chain(distinct).collect();
        let job = Job { how: How::Full, group_by: vec![group.into()], measures, ..Job::default() };
        let bound = bound(job, left.clone(), right.clone());
        let [roomy, tight, least] = [None, Some(3_500_000), Some(100_000)]
            .map(|memory| answer(&bound, &ScanOptions { memory, ..ScanOptions::default() }));
        assert_eq!(roomy.rows.len(), if group == "left.1" { 9000 } else { 6 });
        assert!(roomy == tight && roomy == least, "{group}");
    }
}

#[test]
fn lines_that_the_sieve_drops_neither_match_nor_nearly_match() {
    let uuid = |n: usize| format!("{:08x}-0a1b-4c2d-8e3f-{n:012x}", n * 2_654_435_761 % (1 << 32));
    let kinds: [fn(usize) -> String; 4] =
        [|n| (n + 1).to_string(), |n| format!("{n:07}"), |n| format!("U{n:05}"), uuid];
    for (seed, id) in kinds.into_iter().enumerate() {
        let random = &mut fastrand::Rng::with_seed(seed as u64);
        let (mut left, mut matches, mut near_misses) = (String::from("id,n\n"), 0, 0);
        for line in 0..40_000 {
            let (key, mark) = (random.usize(..1000), if line < 9000 { 0 } else { random.u8(..40) });
            left += &match mark {
                1 => format!("\"{}\",1\n", id(key)),
                2 => format!(" {} ,1\n", id(key)),
                3 => format!("{}\u{200b},1\n", id(key)),
                _ => format!("{},1\n", id(key)),
            };
            *(if mark == 3 { &mut near_misses } else { &mut matches }) += usize::from(key % 10 == 0);
        }
        let right = (0..100).map(|key| format!("{},x\n", id(key * 10))).join("");
        let ran =
            Folder::new().with("l", left).with("r", format!("id,m\n{right}")).sh("joinscope run l r --on id --count");
        ran.prints(&format!("{matches}\n")).says(&format!("{near_misses} lines of l nearly match"));
    }
}

#[test]
fn the_explorer_refuses_what_would_not_fit() {
    let lines = (0..2000).map(|line| format!("7,v{line}\n")).join("");
    let job = Job { group_by: vec!["left.2".into(), "right.2".into()], ..Job::default() };
    let bound = Arc::new(bound(job, lines.clone(), lines));
    for (memory, words) in [(10_000, "an index of these files"), (10_000_000, "the steps and totals")] {
        let refusal =
            IndexedJoin::load(Arc::clone(&bound), &ScanOptions { memory: Some(memory), ..ScanOptions::default() });
        assert!(refusal.err().unwrap().to_string().contains(words), "{memory}");
    }
}

#[test]
fn the_flags_are_checked_and_change_no_result() {
    let folder = Folder::new();
    folder.sh("joinscope run --threads 1 --memory 60MB").gives("{\"android\": 3, \"ios\": 2}\n");
    folder.sh("joinscope run --memory 200").refuses("such as 500MB");
    folder.sh("joinscope run --threads 0").refuses("--threads");
}

const HOT_KEY: &str = "(echo id,a; seq 100000 | sed 's/.*/7,a&/') > l; sed s/a/b/ l > r";

#[test]
fn ten_billion_rows_are_never_made_for_a_limit_or_for_the_account() {
    let sql = |query: &str| Folder::new().sh(&format!("{HOT_KEY}; timeout 60 joinscope sql '{query}' l r --on id"));
    sql("select a, b from joined where b = upper(b) or b <> a limit 2 offset 1")
        .gives("a1\tb2\na1\tb3\n")
        .says("LIMIT stopped");
    sql("select count(*) from l").gives("100000\n").says("100,000 matched");
    sql("select a from l order by a desc limit 1").gives("a99999\n");
    sql("select count(*) from l limit 1").gives("100000\n");
}

#[test]
fn more_archives_than_may_be_open_are_all_read() {
    let script = "mkdir z; printf 'a,1\\nb,2\\n' > r; gzip -c r > 0.gz; for i in $(seq 100); do cp 0.gz z/$i.gz; done; \
                  ulimit -n 40; joinscope sql 'select sum(left_lines) from keys' z r --on 1=1 --no-header";
    Folder::new().sh(script).gives("200\n");
}

#[test]
fn a_pipe_that_is_smaller_than_a_large_file_is_the_side_that_is_held() {
    let folder = Folder::new().with("large", (0..90_000).map(|key| format!("{key},{}\n", "x".repeat(99))).join(""));
    let run = "joinscope run - large --on 1=1 --no-header --select left.2";
    folder.sh(&format!("printf '9,b\\n1,a\\n' | {run}")).gives("a\nb\n");
    folder.sh(&format!("(printf '9,b\\n1,a\\n'; yes x,{} | head -n 100000) | {run}", "y".repeat(99))).gives("b\na\n");
}

#[test]
fn a_search_of_the_lines_finds_what_a_search_of_their_cells_finds() {
    let random = &mut fastrand::Rng::with_seed(1);
    let values = ["ab", "AB", "\"a,b\"", "\"x\"\"y\"", "\"two\nab\"", "", " 12 ", "É", "学", "a,b,c"];
    let mut line =
        |_| format!("{},{}\n{}", random.u8(..), one_of(random, &values), one_of(random, &["", "", "", "\n"]));
    let left = format!("id,name\n{}", (0..400).map(&mut line).join(""));
    let options = ScanOptions { chunk_bytes: 300, ..ScanOptions::default() };
    let trace = IndexedTrace::load(Arc::new(bound(Job::default(), left, "id,n\n1,2\n".into())), &options).unwrap();
    let (lines, progress) = (trace.input_lines(0), Progress::default());
    let rows = (0..lines.row_count()).collect_vec();
    for text in ["ab", "AB", "b", "a,b", "x\"y", "12", "3", "é", "学", "header", "two", "c"] {
        let by_cells = rows_where(&*lines, &rows, |entry| SoughtText::new(text).is_in_row(entry)).unwrap();
        assert!(!by_cells.is_empty(), "{text}");
        assert_eq!(table::filter(&*lines, &[RowCondition::Holds(text.into())], &progress).unwrap(), by_cells, "{text}");
    }
    let by_cells = rows_where(&*lines, &rows, |entry| entry.value(2) == "x\"y").unwrap();
    assert_eq!(table::filter(&*lines, &[RowCondition::written_as(2, "x\"y")], &progress).unwrap(), by_cells);
}

#[test]
fn a_key_column_has_the_values_of_its_cells_however_they_are_written() {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut line = |line: usize| {
        let odd = ["iOS", "\"ios\"", " web", "e\u{301}", "a,b", ""];
        let os = if line % 90 < 5 { one_of(random, &odd) } else { one_of(random, &["ios", "web"]) };
        format!("{}{},{os}\n", random.u8(1..), if line % 70 == 1 { ".0" } else { "" })
    };
    let sources = Pair::new((1..900).map(&mut line).join(""), "1,ios\n".into());
    let sources = Pair::from_fn(|side| vec![Source::in_memory(side.word(), sources[side].as_bytes())]);
    let job =
        Job::from_toml("on = '1,2'\nleft.columns = [{ name = 'id' }, { name = 'os', lowercase = true }]").unwrap();
    let options = ScanOptions { chunk_bytes: 100, ..ScanOptions::default() };
    let lines = IndexedTrace::load(Arc::new(BoundJob::new(job, &sources).unwrap()), &options).unwrap().input_lines(0);
    let rows = (0..lines.row_count()).collect_vec();
    for column in [1, 2] {
        let mut values = Vec::new();
        lines.visit_column(&rows, column, &mut |some| values.extend(some.iter().map(<[u8]>::to_vec))).unwrap();
        assert!(table::column_by_entries(&*lines, &rows, column).unwrap().iter().eq(&values), "{column}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn sql_answers_or_refuses_under_any_limit_on_addresses() {
    let script = "for limit in $(seq 400000 16000 720000); do \
                  (ulimit -v $limit; joinscope sql 'select count(*) from l' > /dev/null 2>&1; echo $?); done | sort -u";
    Folder::new().sh(&format!("{script} | grep -v 2")).prints("0\n");
}

#[test]
fn a_search_of_a_vast_table_starts_at_once() {
    let vast = computed(vec![Role::Number.named("n")], usize::MAX, |row, entry| _ = entry.number(row));
    let found = table::find(&*vast, &RowCondition::Holds("77".into()), 0, true, &Progress::default());
    assert_eq!(found.unwrap(), Some(77));
}

#[test]
fn a_sorted_export_has_every_row_and_starts_as_the_screen_does() {
    let (count, value) = (table::MAX_SORTED_ROWS + 600_000, |row: usize| row * 7919 % 500_009);
    let numbers = computed(vec![Role::Number.named("n")], count, move |row, entry| _ = entry.number(value(row)));
    let (order, progress, mut written) = (SortOrder { column: 0, descending: true }, Progress::default(), Vec::new());
    let encode =
        |entry: &table::Entry, out: &mut Vec<u8>| out.extend(entry.cell(0).parse::<usize>().unwrap().to_le_bytes());
    let write = |bytes: &[u8]| {
        written.extend(bytes.as_chunks().0.iter().copied().map(usize::from_le_bytes));
        Ok(())
    };
    table::write_sorted(&*numbers, order, &progress, encode, write).unwrap();
    let expected = (0..count).sorted_by_key(|row| std::cmp::Reverse(value(*row))).collect_vec();
    assert!(written.into_iter().eq(expected.iter().copied().map(value)));
    let top = table::sort(&*numbers, order, &progress).unwrap();
    assert!(top.into_iter().eq(expected[..table::MAX_SORTED_ROWS].iter().map(|row| *row as u64)));
}
