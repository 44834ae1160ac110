//! `joinscope hadoop`, as far as it goes with no Hadoop installed. `real_hadoop` has the rest.

use crate::support::{CLICKS, Folder, Ran, TOTALS};

/// Runs `joinscope hadoop` where it can find no other program.
fn without_hadoop(folder: &Folder, arguments: &str) -> Ran {
    let alone = "TMPDIR=$PWD HADOOP_HOME=/nowhere PATH=/nowhere $(command -v joinscope)";
    folder.sh(&format!("{alone} hadoop {arguments}"))
}

/// The words of the last command that a dry run prints.
fn job_words(folder: &Folder, arguments: &str) -> Vec<String> {
    let ran = without_hadoop(folder, &format!("{arguments} --dry-run")).exits(0);
    shlex::split(ran.out.lines().last().unwrap()).unwrap()
}

fn has(words: &[String], flag: &str, value: &str) -> bool {
    words.windows(2).any(|pair| pair == [flag, value])
}

#[test]
fn no_hadoop_is_named_with_what_to_do() {
    without_hadoop(&Folder::new(), "clicks.log active.log -o out").refuses("no `hadoop` on PATH").says("joinscope run");
}

#[test]
fn flags_become_properties_and_stay_text() {
    let flags = r#"--name "it's \"a\", \$(job)" --queue etl --maps 10 --reducers 6 --map-limit 4 --reduce-limit 2"#;
    let words = job_words(&Folder::new(), &format!("clicks.log active.log -o 'my out,1' {flags} --gzip -D 'a.b=c d'"));
    for property in [
        "mapreduce.job.name=it's \"a\", $(job)",
        "mapreduce.job.queuename=etl",
        "mapreduce.job.maps=10",
        "mapreduce.job.reduces=6",
        "mapreduce.job.running.map.limit=4",
        "mapreduce.job.running.reduce.limit=2",
        "mapreduce.output.fileoutputformat.compress=true",
        "a.b=c d",
    ] {
        assert!(has(&words, "-D", property), "{property} in {words:?}");
    }
    assert!(has(&words, "-output", "my out,1"));
    let place = |flag| words.iter().rposition(|word| word == flag).unwrap();
    assert!(place("-D") < place("-files") && place("-files") < place("-input"), "{words:?}");
}

#[test]
fn only_totals_have_a_combiner() {
    let has_combiner =
        |sample| job_words(&Folder::new(), &format!("--sample {sample} -o out")).contains(&"-combiner".into());
    assert!(has_combiner("campus") && !has_combiner("shop"));
}

#[test]
fn files_are_whole_where_a_split_would_change_the_result() {
    let folder = Folder::new().with("a.csv", "id,note\n1,\"two\nlines\"\n").with("b.csv", "id,n\n1,2\n");
    let is_whole = |job| job_words(&folder, &format!("{job} -o out")).iter().any(|word| word.contains("split.minsize"));
    assert!(is_whole("a.csv b.csv --on id"));
    assert!(is_whole("clicks.log active.log --select _line"));
    assert!(!is_whole("clicks.log active.log --select _file"));
}

#[test]
fn what_hadoop_would_get_wrong_is_refused() {
    let wide: Vec<u8> = format!("\u{feff}{CLICKS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Folder::new().with("wide.log", wide).with("program.exe", "MZ\0\0");
    folder.sh("gzip < wide.log > packed.gz").exits(0);
    for (arguments, cause) in [
        ("wide.log active.log -o out", "UTF-16"),
        ("packed.gz active.log -o out", "UTF-16"),
        ("--sample shop --select right._line -o out", "does not keep the first"),
        ("--sample shop --format json -o out", "only for totals"),
        ("--binary program.exe -o out", "not a Linux program"),
        ("-o 'a${user.name}'", "variable"),
        ("-o /", "new folder"),
        ("-D novalue -o out", "NAME=VALUE"),
    ] {
        without_hadoop(&folder, &format!("{arguments} --dry-run")).refuses(cause);
    }
    folder.sh("ls -d joinscope-*").exits(2);
}

#[test]
fn the_shipped_settings_are_all_that_the_stages_need() {
    let folder = Folder::new().with("clicks.log", CLICKS.replace('\t', ";"));
    without_hadoop(&folder, "clicks.log active.log -o out --dry-run").exits(0);
    let script = "cd joinscope-*; set -- --settings joinscope-task.json
        for file in $PWD/joinscope-inputs/*; do mapreduce_map_input_file=file:$file ./joinscope-task map $@ < $file; done |
        sort | ./joinscope-task reduce $@";
    folder.sh(script).gives(TOTALS).says("reporter:counter:joinscope,left lines matched,5");
}
