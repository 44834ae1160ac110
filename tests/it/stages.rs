//! `map`, `combine` and `reduce` in a shell pipe.

use itertools::Itertools;
use joinscope::engine::key;
use joinscope::streaming::map_line;

use crate::support::{ACTIVE, Folder, TOTALS};

const SORT: &str = "LC_ALL=C sort";

#[test]
fn the_pipe_gives_the_totals_however_often_it_combines() {
    for middle in ["sort -k1,1", "sort -r | joinscope combine | joinscope combine", "joinscope combine | sort"] {
        Folder::new().sh(&format!("cat *.log | joinscope map | {middle} | joinscope reduce")).gives(TOTALS);
    }
}

#[test]
fn campus_lines_are_a_key_and_a_file_tag() {
    let script = "(head -n 3 clicks.log; head -n 1 active.log) | joinscope map | tee mapped | joinscope combine";
    let folder = Folder::new();
    folder.sh(script).gives("11_android\tfile1\t2\n12_ios\tfile1\t1\n11_android\tfile2\t1\n");
    assert_eq!(folder.read("mapped"), "11_android\tfile1\n12_ios\tfile1\n11_android\tfile1\n11_android\tfile2\n");
}

#[test]
fn either_half_works_beside_a_python_one() {
    let python = |name| format!("python3 {}/benches/streaming/{name}.py", env!("CARGO_MANIFEST_DIR"));
    let folder = Folder::new();
    folder.sh(&format!("cat *.log | {} | {SORT} | joinscope reduce", python("mapper"))).gives(TOTALS);
    folder.sh(&format!("cat *.log | joinscope map | {SORT} | joinscope combine | {}", python("reducer"))).gives(TOTALS);
}

#[test]
fn a_missing_or_empty_count_is_one() {
    let lines = r"1_ios\tfile1\t\n1_ios\tfile2\r\n\n1_ios\tfile1\t40\n1_ios\tfile1";
    Folder::new().sh(&format!("printf '{lines}' | joinscope reduce")).gives("{\"android\": 0, \"ios\": 42}\n");
}

#[test]
fn a_key_that_comes_back_is_refused() {
    Folder::new().sh("cat clicks.log active.log | joinscope map | joinscope reduce").refuses("stdin:3").says("sort");
}

#[test]
fn what_is_not_map_output_is_refused_with_its_line() {
    for (line, cause) in [
        ("1_ios file1", "no tab"),
        (r"1_ios\tfile3", "neither file1 nor file2"),
        (r"1\tfile1", "2 parts"),
        (r"\xff_ios\tfile1", "UTF-8"),
        (r"1_ios\tfile1\t-2", "not a count"),
        (r"1_ios\tfile1\t2\t3", "too many fields"),
    ] {
        let script = format!(r"printf '0_ios\tfile1\n{line}\n' | joinscope reduce");
        Folder::new().sh(&script).refuses("stdin:2").says(cause);
    }
    Folder::new().sh("head -c 20000000 /dev/zero | joinscope reduce").refuses("over 8 MiB");
    Folder::new()
        .sh("cat *.log | joinscope map | sort | joinscope reduce --partial | joinscope reduce --merge --sum news_id")
        .refuses("same job flags");
}

#[test]
fn bad_lines_are_counted_and_named_and_make_nobody_active() {
    let folder = Folder::new().with("bad", "14\tyun\tios\tios\n11\tlin\tandroid\t501\n");
    folder
        .sh(&format!("set -o pipefail; cat clicks.log bad active.log | joinscope map | {SORT} | joinscope reduce"))
        .gives(TOTALS)
        .says("stdin:9: error")
        .says("reporter:counter:joinscope,lines that fit no one side,2");
    folder.sh("cat clicks.log bad | joinscope map --side left").exits(0).says("joinscope,left lines left out,2");
}

/// Long stretches take the tuned reader, and must map as each line would alone.
#[test]
fn each_line_finds_its_own_side_and_separator() {
    let mut random = fastrand::Rng::with_seed(4);
    let (mut text, mut expected, mut bad) = (String::new(), String::new(), 0);
    while text.len() < 600_000 {
        let (separator, kind, end) =
            (["\t", " ", ",", "::"][random.usize(..4)], random.usize(..6), ["\n", "\r\n"][random.usize(..2)]);
        for _ in 0..[1, 2, 3, 300][random.usize(..4)] {
            let id = random.u32(..).to_string();
            let (fields, tag) = match kind {
                0 | 1 => (vec![&id, "lin", "IOS", "7", "学费"], "file1"),
                2 => (vec![&id, "\"lin\"", "20", "ios"], "file2"),
                3 => (vec![&id, "lin", "ios", "7", "\"open"], "file1"),
                4 => (vec![&id, "lin", "ios", "x", "shut\""], ""),
                _ => (vec![], ""),
            };
            text += &(fields.join(separator) + end);
            expected += &if tag.is_empty() { String::new() } else { format!("{id}_ios\t{tag}\n") };
            bad += usize::from(kind == 4);
        }
    }
    let folder = Folder::new().with("mixed", text);
    for script in ["joinscope map < mixed", "cat mixed | joinscope map"] {
        let ran = folder.sh(script).exits(0).says(&format!("no one side,{bad}\n"));
        assert!(ran.out == expected, "{} lines, not {}", ran.out.lines().count(), expected.lines().count());
    }
}

#[test]
fn a_header_among_the_lines_is_skipped_unless_it_reorders_them() {
    let folder = Folder::new();
    let ran = folder.sh(r"printf 'item_id,category\n5,6\n' | joinscope map --job shop").gives("5\t0\t6\n");
    assert_eq!(ran.err, "");
    folder.sh(r"printf 'category,item_id\n5,6\n' | joinscope map --job shop").refuses("--side");
    folder.sh(r"printf 'category,item_id\n5,6\n' | joinscope map --job shop --side right").gives("6\t0\t5\n");
}

#[test]
fn hadoops_file_name_gives_the_side_if_the_lines_agree() {
    // Once the side is known, a wrong type in a column that the job does not use is no error.
    let folder = Folder::new().with("aged", format!("{ACTIVE}16\tli\tunknown\tios\n"));
    let map = |path: &str| folder.sh(&format!("map_input_file={path} joinscope map < aged | tail -n 1"));
    map("hdfs://name/logs/file2.log").gives("16_ios\tfile2\n");
    map("file:/active/part-00000").gives("16_ios\tfile2\n");
    map("file:/clicks-study/day1").gives("15_ios\tfile2\n");
}

#[test]
fn what_a_split_cannot_know_is_refused() {
    let folder = Folder::new().with("items", "category,item_id\n5,6\n");
    folder.sh("map_input_file=items joinscope map --job shop < items").refuses("another order");
    folder.sh("map_input_file=a map_input_start=9 joinscope map --select _line < clicks.log").refuses("_line");
}

/// The explorer shows `write_line`, and the mapper has a quicker way to the same text.
#[test]
fn map_output_is_what_the_explorer_shows() {
    for value in ["plain", "a_b", "50%", "学费", "a\tb", "a\u{1}b"] {
        for (on, parts) in [("1=1", vec![value]), ("1,2=1,2", vec![value, "x"])] {
            let mut expected = Vec::new();
            map_line::write_line(&key::from_parts(parts), "1", [value.as_bytes()].into_iter(), &mut expected);
            let script = format!("joinscope map --on {on} --select left.3 --side left --sep , < in");
            let folder = Folder::new().with("in", format!("{value},x,{value}\n"));
            folder.sh(&script).gives(&format!("{}\n", String::from_utf8(expected).unwrap()));
        }
    }
}

#[test]
fn a_job_that_a_stage_cannot_settle_is_refused() {
    let folder = Folder::new();
    folder.sh("joinscope map --on 1=1 --count < clicks.log").refuses("--side");
    folder.sh("joinscope reduce --on 1=1 < /dev/null").refuses("--select");
    folder.sh("joinscope map --on 1=1 --group-by title --side left < clicks.log").refuses("right.title");
}

#[test]
fn a_hot_key_goes_to_a_temporary_file() {
    let folder = Folder::new().with("hot", (0..150_000).map(|user| format!("5\t1\t{user}\t1\t08\n")).join(""));
    let reduce = r"(cat hot; printf '5\t0\t6\n5\t0\t7\n5\t0\t6\n') | $start joinscope reduce --job shop";
    let rows = folder.sh(reduce).exits(0).out;
    assert!(rows.lines().eq((0..150_000).flat_map(|user| [6, 7].map(|category| format!("5,{user},{category},1,08")))));
    folder.sh(&format!("start='env TMPDIR=/nowhere'; {reduce}")).refuses("TMPDIR");
}

#[test]
fn state_that_is_printed_early_still_adds_up() {
    let clicks = (0..60_000).map(|id| format!("{id}\tlin\tios\t{}\tword\n", id % 1000)).join("");
    let job = "--how anti --count --count-distinct news_id";
    let script = format!(
        "joinscope map {job} < clicks.log | joinscope reduce {job} --partial | tee state | joinscope reduce {job} --merge"
    );
    let folder = Folder::new().with("clicks.log", clicks);
    folder.sh(&script).gives("android\t0\t0\nios\t60000\t1000\n");
    assert!(folder.read("state").matches("partial").count() > 1);
}

#[test]
fn repeats_count_once_with_or_without_a_combiner() {
    let folder = Folder::new().with("shop.csv", "5,60\n5,60\n5,70\n1,5,2,08\n1,5,2,08\n");
    let job = "--job shop --count --sum category --sum behavior_type";
    for middle in ["cat".to_owned(), format!("joinscope combine {job}")] {
        let script = format!("joinscope map {job} < shop.csv | {middle} | joinscope reduce {job}");
        folder.sh(&script).gives("4\t260\t8\n");
    }
}

/// Shuffles values, combines, and shares the keys among three reducers, as Hadoop may.
#[test]
fn every_join_and_measure_gives_what_run_gives() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut table = |header: &str, separator: &str, amounts: &[&str]| {
        let mut pick = |values: &[&str]| values[random.usize(..values.len())].to_owned();
        let keys = ["a", "b_c", "学", "", "\\N", "50%25", "e\u{301}", "é", "x y", header];
        let mut line = || {
            [pick(&keys), pick(&["1", "_"]), pick(&["p", "", "\"q\tr\"", "\"s\nt\""]), pick(amounts)].join(separator)
        };
        format!(
            "{}\n{}\n",
            ["k", "j", &format!("{header}_tag"), &format!("{header}_n")].join(separator),
            (0..40).map(|_| line()).join("\n")
        )
    };
    let folder = Folder::new()
        .with("l.csv", table("l", ";", &["1,5", "1,234", "1.000", "-2", "NA"]))
        .with("r.csv", table("r", ",", &["1", "2.25", "3"]));
    let results = [
        "--select k,left.l_tag,left.l_n",
        "--group-by left.l_n,j --sum left.l_n --count --count-distinct k",
        "--select right.k,right.r_tag,left.l_tag --where right.r_n!=3",
        "--group-by right.r_tag --sum left.l_n --sum right.r_n --count-distinct left.l_tag",
    ];
    for how in ["inner", "left", "right", "full", "semi", "anti"] {
        for result in &results[..if ["semi", "anti"].contains(&how) { 2 } else { 4 }] {
            let job = format!("--on k,j --how {how} {result} --header");
            let last =
                if result.contains("--select") { "cat".into() } else { format!("joinscope reduce {job} --merge") };
            let script = format!(
                r#"set -eo pipefail
                (joinscope map {job} --side left < l.csv; joinscope map {job} --side right < r.csv) > mapped
                (head -n 50 mapped | joinscope combine {job}; tail -n +51 mapped) | tac | {SORT} -s -t $'\t' -k1,1 > sorted
                for reducer in 0 1 2; do
                    awk -F '\t' -v r=$reducer '$1 != key {{ key = $1; n++ }} n % 3 == r' sorted | joinscope reduce {job} --partial
                done | {last} | {SORT}"#
            );
            let expected = folder.sh(&format!("set -o pipefail; joinscope run l.csv r.csv {job} | {SORT}")).exits(0);
            assert!(expected.out.lines().count() > 1, "{job}");
            folder.sh(&script).gives(&expected.out);
        }
    }
}

#[test]
fn empty_input_gives_the_totals_at_zero() {
    let folder = Folder::new();
    folder.sh(": | joinscope map | joinscope combine | joinscope reduce").gives("{\"android\": 0, \"ios\": 0}\n");
}
