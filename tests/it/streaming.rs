//! `joinscope streaming`, against `sort` and against real Hadoop.

use itertools::Itertools;

use crate::support::Folder;

fn lab(job: &str) -> Folder {
    let folder = Folder::new();
    folder.sh(&format!("joinscope generate lab --job {job} --lines 3000 --keys 300 --scripts")).exits(0);
    folder
}

#[test]
fn map_output_beyond_the_sort_buffer_is_merged_from_disk_in_key_order() {
    let mut random = fastrand::Rng::with_seed(1);
    let lines: String =
        (0..60_000).map(|line| format!("a-key-with-a-long-start-{}\t{line}\n", random.u32(..5000))).collect();
    let folder = Folder::new().with("in", lines);
    folder
        .sh("joinscope streaming -D io.sort.mb=1 -input in -output o -mapper cat -reducer cat")
        .gives("")
        .says("60,000 lines in 1 part");
    folder.sh("LC_ALL=C sort -s -k1,1 in | cmp - o/part-00000; ls -A o").gives("_SUCCESS\npart-00000\n");
    let add = r#"'awk "\$1 != k { if (n) print k \"\\t\" n; k = \$1; n = 0 } { n += \$2 } END { print k \"\\t\" n }"'"#;
    folder.sh(&format!("joinscope streaming -Dio.sort.mb=1 -input in -output c -mapper cat -combiner {add} -reducer {add} -numReduceTasks 3")).exits(0);
    folder.sh(&format!("sh -c {add} < o/part-00000 | cmp - <(LC_ALL=C sort c/part-*)")).gives("");
}

#[test]
fn scripts_get_their_shipped_files_and_variables_and_their_stderr_stays_text() {
    let script =
        "#!/bin/sh\ncat >/dev/null; cat names; echo $WHO; printf '\\033[2Jseen\\nreporter:counter:a,b,1\\n' >&2";
    let folder = Folder::new().with("src/m.sh", script).with("src/list", "ann\n");
    let ran = folder.sh("joinscope streaming -D mapred.map.tasks=1 -files src/list#names -input active.log -output a/b -mapper m.sh -file src/m.sh -cmdenv WHO=bo -reducer NONE");
    assert!(ran.err.starts_with("^[[2Jseen\n1 mapper read 3 lines"), "{ran:#?}");
    assert_eq!(folder.read("a/b/part-00000"), "ann\t\nbo\t\n");
}

#[test]
fn a_job_that_fails_or_is_stopped_leaves_nothing() {
    let folder = Folder::new().with("kept/file", "x");
    let job = |rest: &str| folder.sh(&format!("mkdir -p tmp; TMPDIR=tmp joinscope streaming -input clicks.log {rest}"));
    job("-output deep/o -mapper cat -reducer 'cat; echo why >&2; exit 3'")
        .refuses("reducer 1 failed: it exits with status 3")
        .says("why");
    job("-output o -mapper 'tr -d x < /dev/zero'").refuses("a line of over");
    job("-output o -mapper cat -reducer 'cat; mkdir late'").exits(0);
    job("-output p -mapper cat -reducer 'cat; mkdir p'").refuses("cannot make p");
    job("-output kept -mapper cat").refuses("already exists");
    job("-mapper cat --check --bogus").refuses("--bogus");
    job("-output q -maper cat").refuses("did you mean -mapper?");
    job("-input absent -output q -mapper cat").refuses("cannot read absent");
    job("-output q -mapper 'touch started; sleep 60' & until test -e started; do sleep 0.05; done; kill $!; wait $!");
    folder.sh("LC_ALL=C ls -A . p tmp | xargs").gives(".: active.log clicks.log kept late o p started tmp p: tmp:\n");
}

/// Runs `options` here and on Hadoop, and returns the files' names. Each part must have the same keys in the same
/// order, and the same lines; Hadoop promises no order among a key's values.
#[track_caller]
fn agrees_with_hadoop(folder: &Folder, options: &str) -> String {
    let jar =
        r#"hadoop jar "$HADOOP_HOME"/share/hadoop/tools/lib/hadoop-streaming-*.jar -D hadoop.tmp.dir="$PWD/.hadoop""#;
    let [ours, theirs] = [("joinscope streaming", "ours"), (jar, "theirs")].map(|(start, output)| {
        folder.sh(&format!("cd lab; {start} {options} -output file:$PWD/../{output}")).exits(0);
        folder.sh(&format!("cd {output}; for part in *; do echo $part; (zcat -f $part | cut -f1; zcat -f $part | sort) | sed 's/^/  /'; done")).out
    });
    assert_eq!(ours, theirs);
    assert!(ours.lines().any(|line| line.starts_with("  ")));
    ours.lines().filter(|line| !line.starts_with("  ")).sorted().join(" ")
}

#[test]
#[ignore = "needs Hadoop"]
fn a_compressed_job_on_a_glob_gives_hadoops_parts() {
    let folder = lab("campus");
    folder
        .sh("mkdir src; mv lab/campus_mapper.py src/mapper.py; mv lab/campus_reducer.py src/reducer.py; chmod -x src/*")
        .exits(0);
    let options = r#"-D mapred.job.name="a job" -D mapred.output.compress=true \
        -D mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec -input "file:$PWD/*log" \
        -mapper mapper.py -reducer reducer.py -file $PWD/../src/mapper.py -file $PWD/../src/reducer.py"#;
    assert_eq!(agrees_with_hadoop(&folder, options), "_SUCCESS part-00000.gz");
}

#[test]
#[ignore = "needs Hadoop"]
fn a_job_whose_keys_scatter_over_six_reducers_gives_hadoops_parts() {
    let options = r#"-D mapreduce.job.queuename=root -D stream.num.map.output.key.fields=1 -D mapred.map.tasks=10 \
        -D mapred.reduce.tasks=6 -input file:$PWD/events.csv,file:$PWD/items.csv \
        -mapper "python3 comma_mapper.py mapper" -reducer "python3 comma_reducer.py reducer""#;
    assert_eq!(agrees_with_hadoop(&lab("shop"), options).split(' ').count(), 7);
}

#[test]
#[ignore = "needs Hadoop"]
fn archives_combiners_and_jobs_with_no_reducer_give_hadoops_parts() {
    let scripts = "-mapper campus_mapper.py -combiner campus_combiner.py";
    for rest in [
        format!("{scripts} -reducer campus_reducer.py -numReduceTasks 3"),
        "-mapper cat".into(),
        "-mapper cat -reducer NONE".into(),
    ] {
        let folder = lab("campus");
        folder.sh("gzip lab/file1.log").exits(0);
        agrees_with_hadoop(&folder, &format!("-input file:$PWD/file1.log.gz -input file:$PWD/file2.log {rest}"));
    }
}
