//! `joinscope run` on the built-in jobs.

use crate::support::{CLICKS, Folder, TOTALS};

#[test]
fn clicks_are_counted_and_not_students_or_active_lines() {
    let folder = Folder::new();
    folder.sh("joinscope run clicks.log active.log").gives(TOTALS);
    folder.sh("cat active.log active.log > twice; joinscope run clicks.log twice").gives(TOTALS);
    folder.sh("joinscope run").gives("{\"android\": 3, \"ios\": 2}\n");
}

#[test]
fn a_bad_line_is_named_and_changes_the_exit_code() {
    let folder = Folder::new().with("c", format!("{CLICKS}11\tlin\n"));
    folder.sh("joinscope run -q c active.log").exits(1).prints(TOTALS).says("c:9: error: 2 fields, expected 5");
    folder.sh("joinscope run --skip-bad c active.log").gives(TOTALS).says("c:9");
}

#[test]
fn a_missing_file_is_one_line() {
    let ran = Folder::new().sh("joinscope run nowhere.log active.log").refuses("cannot read nowhere.log");
    assert_eq!(ran.err.lines().count(), 1);
}

#[test]
fn a_saved_job_repeats_the_flags() {
    let folder = Folder::new();
    let first =
        folder.sh("joinscope run clicks.log active.log --group-by keyword --where os=ANDROID --save-job j.toml");
    assert!(folder.read("j.toml").starts_with("version = 1"));
    folder.sh("joinscope run clicks.log active.log --job j.toml").gives(&first.out).says("学费\t2");
}
