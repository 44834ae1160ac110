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

#[test]
fn the_job_is_found_with_the_files_in_either_order() {
    Folder::new().sh("joinscope run active.log clicks.log").gives(TOTALS).says("right side first");
}

#[test]
fn any_os_counts_in_any_case() {
    let folder = Folder::new().with("c", "a_1\tlin\tHarmony_OS\t1\tx\na\tbo\t1_harmony_os\t2\tx\n");
    let folder = folder.with("a", "a_1\tlin\t20\tHARMONY_os\n");
    folder.sh("joinscope run c a").gives("{\"android\": 0, \"harmony_os\": 1, \"ios\": 0}\n");
}

#[test]
fn shop_rows_keep_their_zeros_and_a_repeated_item_counts_once() {
    let folder = Folder::new().with("e", "7,50,1,08\n7,50,1,08\n8,99,4,12\n").with("i", "50,3\n50,3\n");
    folder.sh("joinscope run e i").gives("50,7,3,1,08\n50,7,3,1,08\n").says("1 repeated");
}

#[test]
fn a_side_that_is_mostly_left_out_gives_no_result() {
    let folder = Folder::new().with("c", format!("{CLICKS}{}", "11\tlin\n".repeat(9)));
    folder.sh("joinscope run --job campus c active.log").refuses("9 of 17 lines");
    folder.sh("joinscope run --job campus --skip-bad c active.log").gives(TOTALS);
}
