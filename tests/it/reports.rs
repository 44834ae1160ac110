//! Output: formats, files, and the commands that report.

use serde_json::{Value, json};

use crate::support::{CLICKS, Folder, TOTALS};

#[test]
fn every_format_holds_the_same_totals() {
    let run = |format: &str| Folder::new().sh(&format!("joinscope run clicks.log active.log --format {format}"));
    run("plain").gives(TOTALS);
    run("csv").gives("os,count\nandroid,4\nios,1\n");
    run("table").gives("os       count\n───────  ─────\nandroid      4\nios          1\n");
    run("jsonl").gives("{\"os\": \"android\", \"count\": 4}\n{\"os\": \"ios\", \"count\": 1}\n");
    let totals: Value = serde_json::from_str(&run("json").out).unwrap();
    assert_eq!(totals, json!([{"os": "android", "count": 4}, {"os": "ios", "count": 1}]));
    run("json --select keyword --where keyword=none").gives("[]\n");
}

#[test]
fn a_row_of_one_empty_value_is_not_an_empty_line_of_csv() {
    let folder = Folder::new().with("l", "7,2\n").with("r", "id,town\n7,\n");
    folder.sh("joinscope run l r --on 1=1 --select town --format csv").gives("town\n\"\"\n");
}

#[test]
fn an_archive_is_decoded_as_the_same_file_would_be() {
    let folder =
        Folder::new().with("l", "\u{feff}城,n\n京,1\n").with("r", "城,m\n京,2\n").with("bad", b"1,\xfe\n1,\xff\n");
    folder.sh("gzip l; joinscope run l.gz r --on 城 --left-encoding gb18030 --select n,m").gives("1\t2\n");
    folder
        .sh("gzip < bad > b.gz; joinscope run b.gz bad --on 1=1 --how semi --encoding utf-8")
        .gives("1\t\\xFE\n1\t\\xFF\n");
}

#[test]
fn an_output_file_is_whole_or_absent() {
    let folder = Folder::new().with("many.log", CLICKS.repeat(20_000)).with("out.csv", "mine");
    let rows = "joinscope run --select keyword -o out.csv";
    folder.sh(&format!("gzip < many.log | head -c -9 > cut.gz; {rows} cut.gz active.log")).refuses("cut.gz");
    // A limit on file size stands in for a full disk.
    folder.sh(&format!("trap '' XFSZ; ulimit -f 64; {rows} many.log active.log")).refuses("cannot write");
    let stalled =
        format!("mkfifo slow; exec 3<>slow; {rows} slow active.log & cat many.log >&3; kill -TERM $!; wait $!");
    folder.sh(&stalled).exits(143);
    assert_eq!(folder.read("out.csv"), "mine");
    folder.sh("ls -A | grep -c joinscope").prints("0\n");
    folder.sh(&format!("{rows} clicks.log active.log; head -n 2 out.csv")).gives("\u{feff}keyword\n学费\n");
    folder.sh("joinscope run clicks.log active.log -o ./clicks.log").refuses("one of the inputs");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::new().with("many.log", CLICKS.repeat(5000) + &"bad\n".repeat(5000));
    for command in ["run --select keyword", "trace --limit 0", "problems"] {
        let ran = folder.sh(&format!("set -o pipefail; joinscope {command} many.log active.log | head -n 1")).exits(0);
        assert_eq!(ran.err, "");
    }
}

#[test]
fn the_trace_of_the_campus_sample() {
    insta::assert_snapshot!(Folder::new().sh("joinscope trace --reducers 2").exits(0).out);
}

#[test]
fn a_handout_keeps_the_data_from_becoming_markup() {
    let folder = Folder::new().with("l", "1,a|b *c* <i>\n").with("r", "1,[x](y)\n");
    folder
        .sh("joinscope trace l r --on 1=1 -o handout.md && cat handout.md")
        .exits(0)
        .says(r"| 1 | a\|b \*c\* \<i\> | 1 | \[x\](y) |");
}

#[test]
fn the_problems_of_the_dirty_sample() {
    insta::assert_snapshot!(Folder::new().sh("joinscope problems --sample dirty").exits(1).out);
}

#[test]
fn mending_a_line_has_the_effect_that_was_foretold() {
    let folder = Folder::new().with("active.log", "11\tlin\t20\tandroid\n13\tbo\tandroid\n12\tmei\t19\tios\n");
    let ran = folder.sh("joinscope problems clicks.log active.log --format jsonl").exits(1);
    let problem: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(
        [&problem["file"], &problem["line"], &problem["severity"], &problem["kind"]],
        [&json!("active.log"), &json!(2), &json!("error"), &json!("too-few-fields")]
    );
    ran.says("it would add 1 click to android");
    folder
        .sh("sed 's/bo/bo\t20/' active.log > mended; joinscope run clicks.log mended")
        .gives("{\"android\": 5, \"ios\": 1}\n");
}

#[test]
fn warnings_alone_are_no_failure() {
    Folder::new().sh("joinscope problems").exits(0).says("student 20170001 has 2 names").says("0 errors, 2 warnings");
}

#[test]
fn a_key_is_explained_however_it_is_typed() {
    let folder = Folder::new();
    for key in ["12_android", "12,Android", "12"] {
        let ran = folder.sh(&format!("joinscope explain {key} clicks.log active.log")).exits(0);
        ran.says("The active flag is not set").says("clicks.log:8").says("12_ios");
    }
    folder.sh("joinscope explain 012 clicks.log active.log").refuses("the nearest: 12_android and 12_ios");
    let folder = folder.with("l", "007,tea\n8,ink\n").with("r", "7,Ann\n8,Bo\n");
    folder.sh("joinscope explain 007 l r --on 1=1").says("7 differs by leading zeros").says("l:1").says("r:1");
}

#[test]
fn a_seed_gives_the_same_data_and_nothing_is_replaced_unasked() {
    let folder = Folder::new();
    let generated = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/generated");
    folder.sh(&format!("joinscope generate a && diff -r a '{generated}'")).exits(0);
    folder.sh("joinscope generate b --seed 2 && cmp -s a/file1.log b/file1.log").exits(1);
    folder.sh("joinscope generate a --seed 2").refuses("--overwrite");
    folder
        .sh("joinscope generate c --job shop --dirty 5% && joinscope run c/events.csv c/items.csv")
        .exits(1)
        .says("shop: inner join");
}

#[test]
fn a_slip_in_a_command_is_named() {
    let folder = Folder::new().with("l", "user id,qty\n7,2\n").with("r", "id,town\n7,\n");
    folder.sh("joinscope run r l --on 'user id=id'").refuses("the other way round");
    folder
        .sh("joinscope sql 'select * from l where user id = 7' l r --on 1=1")
        .refuses("write the name as \"user id\"");
    folder.sh("joinscope rnu l r").refuses("did you mean `joinscope run`?");
    folder.sh("joinscope problems").says("the built-in campus sample");
    Folder::new().sh("joinscope run *.log clicks.log").refuses("quote the glob");
    Folder::new().sh("joinscope explain clicks.log active.log 11").refuses("the key comes before the files");
    Folder::new().sh("joinscope run -o out.XLSX").refuses("name a .csv file");
    Folder::new().sh("joinscope problem clicks.log active.log").refuses("did you mean `joinscope problems`?");
    Folder::new().sh("cp clicks.log problem; joinscope problem active.log").gives(TOTALS);
}

#[test]
fn completions_and_the_manual_know_the_flags() {
    Folder::new().sh("joinscope completions bash > c && bash -n c && cat c").exits(0).says("--count-distinct");
    Folder::new().sh("joinscope man run").exits(0).says(r"\-\-group\-by");
}
