//! Tests against real Hadoop. They are ignored unless `tests/hadoop/run` starts them.

use std::fmt::Write;

use itertools::Itertools;
use joinscope::streaming::{Partitioner, map_line};

use crate::interfaces;
use crate::support::{ACTIVE, CLICKS, Folder, Ran, TOTALS};

/// Runs a Streaming job in `folder`, and returns the text of each part file, in order.
///
/// `generic` is `-D` and `-files`, and `options` is the rest but for `-input` and `-output`, both as a shell reads
/// them. A failed job gives Hadoop's log as the error. A folder can run any number of jobs, one at a time.
pub fn streaming(folder: &Folder, inputs: &[&str], generic: &str, options: &str) -> Result<Vec<String>, String> {
    let inputs: String = inputs.iter().map(|name| format!(" -input \"file:$PWD/{name}\"")).collect();
    let ran = folder.sh(&format!(
        r#"rm -rf .parts .hadoop
        hadoop jar "${{HADOOP_HOME:?start this test with tests/hadoop/run}}"/share/hadoop/tools/lib/hadoop-streaming-*.jar \
            -D hadoop.tmp.dir="$PWD/.hadoop" {generic} {inputs} -output "file:$PWD/.parts" {options}"#
    ));
    if ran.code != 0 {
        return Err(ran.err);
    }
    let names = (0..).map(|number| format!(".parts/part-{number:05}"));
    Ok(names.take_while(|name| folder.path(name).exists()).map(|name| folder.read(&name)).collect())
}

/// Asserts that `joinscope hadoop` gives what `joinscope run` gives: the result, the exit code, and
/// where each side's lines went. Each is given its own inputs, and both are given `job`.
#[track_caller]
fn agree(folder: &Folder, run: &str, hadoop: &str, job: &str) -> Ran {
    let expected = folder.sh(&format!("joinscope run {run} {job}"));
    let mut ran = folder.sh(&format!(r#"joinscope hadoop {hadoop} {job} -o "$PWD/out" --overwrite"#));
    if ran.err.contains("the rows are in") {
        ran.out = folder.sh(r#"hadoop fs -text "$PWD/out/part-*""#).exits(0).out;
        assert_eq!(sorted_lines(&ran.out), sorted_lines(&expected.out), "{}", ran.err);
    } else {
        assert_eq!(ran.out, expected.out, "{}", ran.err);
    }
    // One word names a lone input; more name a pair, or a sample of two files.
    let inputs = if run.contains(' ') { 2 } else { 1 };
    assert!(!expected.out.is_empty() && ledgers(&expected).len() == inputs, "{expected:#?}");
    assert_eq!(ledgers(&ran), ledgers(&expected));
    ran.exits(expected.code)
}

#[track_caller]
fn agree_on(folder: &Folder, inputs: &str, cluster: &str, job: &str) -> Ran {
    agree(folder, inputs, &format!("{inputs} {cluster}"), job)
}

fn sorted_lines(text: &str) -> Vec<&str> {
    text.split('\n').sorted().collect()
}

fn ledgers(ran: &Ran) -> Vec<&str> {
    ran.err.lines().filter(|line| line.starts_with("  ")).filter_map(|line| Some(line.rsplit_once("): ")?.1)).collect()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, number| {
        writeln!(text, "{}", line(number)).unwrap();
        text
    })
}

/// Cuts even a small file into several splits.
const SMALL_SPLITS: &str = "--maps 6 -D fs.local.block.size=2048";

/// Semicolons, decimal commas, CRLF, Chinese and empty keys; and a side with a title and repeated keys.
fn sales() -> Folder {
    let city = |number: usize| ["北京", "上海", "广州", "", "Köln", "a_b%20c", "\\N"][number % 7];
    let sales = lines(400, |n| format!("{};{},{:03};buyer {}\r", city(n), n % 13, n * 7 % 1000, n % 11));
    Folder::new().with("sales.csv", format!("\u{feff}city;amount;buyer\r\n北京;0,5;nobody\r\n{sales}")).with(
        "cities.tsv",
        "# regions\ncity\tregion\tzone\n北京\t北\t1\n上海\t东\t2\n上海\t南\t3\n\t无\t4\n西安\t西\t5\na_b%20c\tx\t6\n",
    )
}

#[test]
#[ignore = "needs Hadoop"]
fn campus_counts_dirty_lines_and_exits_as_run_does() {
    let folder = Folder::new().with("clicks.log", format!("{CLICKS}11\tlin\n\n{CLICKS}11\tlin\tandroid\t1\ta\tb\n"));
    agree_on(&folder, "active.log clicks.log", "-v", "")
        .exits(1)
        .prints("{\"android\": 8, \"ios\": 2}\n")
        .says("left lines left out=2")
        .says("Combine input records=19")
        .says("clicks.log:9: error: 2 fields, expected 5");
}

#[test]
#[ignore = "needs Hadoop"]
fn shop_rows_are_clean_lines_over_six_reducers() {
    let ran = agree_on(&Folder::new(), "--sample shop", "", "--reducers 6").says("1 repeated");
    assert!(ran.out.contains("4368907,10001082,3368,1,12\n"), "{ran:#?}");
}

#[test]
#[ignore = "needs Hadoop"]
fn a_headed_file_in_several_splits_gives_every_measure() {
    let job = "--on city --how full --group-by region --count --sum amount --count-distinct buyer --sum zone \
               --where 'buyer!=buyer 3' --reducers 2";
    let ran = agree_on(&sales(), "sales.csv cities.tsv", &format!("{SMALL_SPLITS} -v"), job);
    let splits = ran.err.lines().find_map(|line| line.split_once("number of splits:")).unwrap().1;
    assert!(splits.parse::<u32>().unwrap() > 3, "{splits} splits");
}

#[test]
#[ignore = "needs Hadoop"]
fn every_key_lands_in_the_part_that_the_explorer_predicts() {
    let folder = sales();
    agree_on(&folder, "sales.csv cities.tsv", "", "--on city --how left --select city,region,amount --reducers 6");
    let parts = folder.sh(r#"hadoop fs -get "$PWD/out" got && grep '' got/part-*"#).exits(0).out;
    let placed: Vec<(&str, &str)> =
        parts.lines().map(|line| line.split('\t').next().unwrap().split_once(':').unwrap()).unique().collect();
    assert_eq!(placed.len(), 7);
    for (part, key) in placed {
        let predicted = Partitioner::WholeKey.reducer_of(map_line::key_text(key.as_bytes()).as_bytes(), 6);
        assert_eq!(part, format!("got/part-{predicted:05}"), "{key}");
    }
}

#[test]
#[ignore = "needs Hadoop"]
fn archives_and_encodings_go_in_and_gzip_comes_out() {
    let folder = sales();
    folder
        .sh("mkdir in && tail -c +4 sales.csv | iconv -t gb18030 | gzip > in/packed && cp sales.csv in/marked")
        .exits(0);
    let job = "--on city --how anti --select city,buyer,_file,_line --left-encoding gb18030 --reducers 2";
    agree_on(&folder, "in <(cat cities.tsv)", "--gzip", job);
    folder.sh(r#"hadoop fs -cat "$PWD/out/part-*.gz" | gunzip"#).exits(0).says("Köln\tbuyer 4\tin/packed\t7\n");
}

#[test]
#[ignore = "needs Hadoop"]
fn inputs_on_the_cluster_keep_odd_names() {
    let folder = Folder::new()
        .with("logs/a, \"b\" 'c'.log", CLICKS)
        .with("logs/day [2]/{点击}*.log", CLICKS.replace('\t', ","))
        .with("logs/_SUCCESS", "not a log")
        .with("people/活跃.log", ACTIVE);
    folder.sh(r#"gzip people/* && hadoop fs -mkdir -p "$PWD/far" && LC_ALL=C.UTF-8 hadoop fs -put logs people "$PWD/far""#).exits(0);
    let far = r#""$DEFAULT_FS$PWD/far/logs" "$DEFAULT_FS$PWD/far/people/*.gz" --name "it's \"odd\", 是""#;
    agree(&folder, "logs people", far, "--reducers 2").prints("{\"android\": 8, \"ios\": 2}\n");
}

#[test]
#[ignore = "needs Hadoop"]
fn inputs_too_many_for_one_variable_all_reach_the_mappers() {
    // Linux starts no program with a variable of over 128 KiB.
    let deep = format!("logs/{}", format!("{}/", "d".repeat(250)).repeat(12));
    let names = (0..48).map(|number| format!("{deep}{number}, [a] & <b> {{点击}}.log"));
    let folder = names.fold(Folder::new(), |folder, name| folder.with(&name, CLICKS));
    folder.sh(r#"hadoop fs -mkdir -p "$PWD/far" && LC_ALL=C.UTF-8 hadoop fs -put logs "$PWD/far""#).exits(0);
    agree(&folder, "logs active.log", r#""$DEFAULT_FS$PWD/far/logs" active.log"#, "")
        .prints("{\"android\": 192, \"ios\": 48}\n");
}

#[test]
#[ignore = "needs Hadoop"]
fn an_output_folder_that_appears_during_the_job_is_left_alone() {
    let folder = Folder::new();
    let (started, go) = (folder.path("started"), folder.path("go"));
    let (started, go, binary) = (started.display(), go.display(), crate::support::BINARY);
    let slow = format!("#!/bin/sh\ntouch {started}; until [ -e {go} ]; do sleep 0.1; done; exec {binary} \"$@\"\n");
    let script = r#"joinscope hadoop clicks.log active.log -o "$PWD/out" --binary slow &
        until [ -e started ]; do kill -0 $! || exit; sleep 0.1; done
        hadoop fs -mkdir "$PWD/out"; touch go; wait $!; code=$?; hadoop fs -ls "$PWD/out"; exit $code"#;
    folder.with("slow", slow).sh(script).refuses("could not be moved");
}

#[test]
#[ignore = "needs Hadoop"]
fn a_colon_that_a_glob_meets_is_named() {
    let folder = Folder::new().with("in/a.log", CLICKS).with("in/at:8.txt", "");
    let ran = folder.sh(r#"joinscope hadoop "file:$PWD/in/*.log" active.log -o "$PWD/out""#);
    assert!(!ran.refuses("a path with a colon").says("at:8.txt").err.contains("Usage"));
}

#[test]
#[ignore = "needs Hadoop"]
fn quoted_line_breaks_stay_whole_even_far_down_a_file() {
    let note = |n| if n < 1300 { "x".into() } else { format!("\"{}end\"", "more\n".repeat(60)) };
    let notes = format!("id,note\n{}", lines(1400, |n| format!("{},{}", n % 3, note(n))));
    let folder = Folder::new().with("notes.csv", notes).with("ids.csv", "id,kind\n1,a\n2,b\n");
    let job = "--on id --how right --group-by kind --count --count-distinct note";
    let near = agree_on(&folder, "notes.csv ids.csv", SMALL_SPLITS, job);
    assert!(!near.err.contains("runs again"), "{near:#?}");

    folder.sh(r#"hadoop fs -put notes.csv "$PWD/far.csv""#).exits(0);
    let far = format!(r#""$DEFAULT_FS$PWD/far.csv" ids.csv {SMALL_SPLITS}"#);
    agree(&folder, "notes.csv ids.csv", &far, job).says("runs again");
}

#[test]
#[ignore = "needs Hadoop"]
fn an_output_folder_outlives_every_refusal_and_failure() {
    let folder =
        Folder::new().with("broken", "#!/bin/sh\nexit 3\n").with("old/part-00000", ACTIVE).with("own/notes", "");
    folder.sh(r#"hadoop fs -mkdir -p "$PWD/far" && hadoop fs -put old own "$PWD/far""#).exits(0);
    let submit = |flags: &str| folder.sh(&format!("TMPDIR=$PWD joinscope hadoop clicks.log {flags}"));
    submit(r#"active.log -o "$PWD/far/old""#).refuses("--overwrite");
    submit(r#"active.log -o "$PWD/far/own" --overwrite"#).refuses("notes, which no job wrote");
    submit(r#""$DEFAULT_FS$PWD/far/old/part-00000" -o "$PWD/far/old" --overwrite"#).refuses("seems to hold the input");
    submit(r#"active.log -o "$PWD/far/old" --overwrite --binary broken"#)
        .refuses("failed with code 3")
        .says("whole log");
    folder.sh(r#"hadoop fs -cat "$PWD/far/old/part-00000""#).gives(ACTIVE);
    folder.sh(r#"hadoop fs -ls -C "$PWD/far" | wc -l"#).gives("2\n");
}

#[test]
#[ignore = "needs Hadoop"]
fn a_side_that_is_mostly_left_out_gives_no_result() {
    let folder = Folder::new().with("clicks.log", format!("{CLICKS}{}", "11\tlin\n".repeat(9)));
    folder.sh(r#"joinscope hadoop clicks.log active.log --job campus -o "$PWD/out""#).refuses("--skip-bad");
    folder.sh(r#"hadoop fs -test -e "$PWD/out""#).exits(1);
}

#[test]
#[ignore = "needs Hadoop"]
fn a_signal_stops_the_job_and_leaves_nothing() {
    let script = r#"mkdir tmp; hadoop fs -mkdir -p "$PWD/far"
        TMPDIR=$PWD/tmp joinscope hadoop clicks.log active.log -o "$PWD/far/out" --binary slow 2> log &
        until [ -e started ]; do kill -0 $! || exit; sleep 0.1; done
        kill -TERM $!; wait $!; echo $?
        hadoop fs -ls "$PWD/far"; ls tmp
        for wait in {1..100}; do kill -0 $(cat started) 2> /dev/null || exit 0; sleep 0.1; done; exit 1"#;
    let folder = Folder::new();
    let slow = format!("#!/bin/sh\necho $$ > {}\nexec sleep 60\n", folder.path("started").display());
    folder.with("slow", slow).sh(script).gives("143\n");
}

#[test]
#[ignore = "needs Hadoop"]
fn a_dry_run_prints_commands_that_work() {
    // Without HADOOP_HOME the jar is not found, so this also tries `mapred streaming`.
    let script = r#"unset HADOOP_HOME
        TMPDIR=$PWD joinscope hadoop clicks.log active.log -o "$PWD/out" --reducers 2 --dry-run > job.sh &&
        grep -q 'mapred streaming' job.sh && sh -e job.sh >&2 &&
        hadoop fs -text "$PWD/out/part-*" | joinscope reduce --merge"#;
    Folder::new().sh(script).gives(TOTALS);
}

#[test]
#[ignore = "needs Hadoop"]
fn the_stages_work_in_a_job_written_by_hand() {
    let stage = |name| format!("'{} {name}'", crate::support::BINARY);
    let options = format!("-mapper {} -combiner {} -reducer {}", stage("map"), stage("combine"), stage("reduce"));
    let parts = streaming(&Folder::new(), &["clicks.log", "active.log"], "", &options).unwrap();
    assert_eq!(parts, [TOTALS.replace('\n', "\t\n")]);
}

#[test]
#[ignore = "needs Hadoop"]
fn typed_columns_read_alike_in_every_split() {
    for seed in 0..2 {
        let (table, _) = interfaces::table(seed);
        let folder = Folder::new().with("l", table.text()).with("r", interfaces::keys_file(&table));
        agree_on(&folder, "l r", SMALL_SPLITS, &interfaces::job_flags());
    }
}

#[test]
#[ignore = "needs Hadoop"]
fn one_log_is_totalled_by_the_hour_across_splits_and_reducers() {
    let events =
        lines(300, |n| format!(r#"{{"at":{},"user":{{"id":{}}},"ms":{}}}"#, 1_709_280_000 + n * 97, n % 7, n % 31));
    let folder = Folder::new().with("access.log", crate::one_input::access_log() + "cut sho\n").with("events", events);
    let cluster = format!("{SMALL_SPLITS} --reducers 3");
    agree_on(&folder, "access.log", &cluster, "--group-by hour:time --avg bytes --min bytes --max time --top 9")
        .exits(1);
    agree_on(
        &folder,
        "events",
        &cluster,
        "--group-by hour:at --timezone Asia/Kolkata --max ms --count-distinct user.id",
    )
    .exits(0);
}

#[test]
#[ignore = "needs Hadoop"]
fn parts_that_hadoop_compressed_are_read() {
    let folder = Folder::new().with("in", lines(60_000, |n| format!("k{}\t{n}", n % 3)));
    for codec in ["DefaultCodec", "SnappyCodec"] {
        let output = "mapreduce.output.fileoutputformat.compress";
        let generic = format!("-D {output}=true -D {output}.codec=org.apache.hadoop.io.compress.{codec}");
        streaming(&folder, &["in"], &generic, "-mapper cat -reducer cat").unwrap();
        folder.sh("joinscope run .parts --count --sum 2").gives("60000\t1799970000\n");
    }
}
