//! The explorer on the user's own scripts.

use joinscope::tui::Effect;
use ratatui::layout::Rect;

use crate::driver::{Explorer, sample_scripts, scripts};
use crate::support::{Folder, word_count};

const COUNT: [&str; 2] = ["python3 words.py", "python3 add.py"];

fn lab() -> Folder {
    let folder = Folder::new();
    folder.sh("joinscope generate . --scripts --lines 10 --keys 3").exits(0);
    folder
}

#[test]
fn a_total_is_seen_to_rise_and_the_first_wrong_step_has_expected_beside_actual() {
    let folder = lab();
    let mut explorer = Explorer::open(sample_scripts(&folder, "campus", ["campus_mapper.py", "lucky_reducer.py"]));
    explorer.shows("only by luck").press("e");
    insta::assert_snapshot!("first_wrong_step", explorer.screen());
    explorer.press(".").shows("totals['android'] goes from 1 to 2");
    explorer.press(", ,").lacks("] goes from").press("2 .");
    insta::assert_snapshot!("script_mapper", explorer.screen());
    explorer.size = Rect::new(0, 0, 160, 30);
    insta::assert_snapshot!("script_reducer_wide", explorer.press("4 >").screen());
    explorer.press("5").shows("It is right only by luck");
}

#[test]
fn each_kind_of_mistake_has_its_own_first_wrong_step() {
    let folder = lab();
    for (sample, pair, words) in [
        ("classroom", ["campus_mapper.py", "campus_reducer.py"], "No step is wrong"),
        ("classroom", ["skip_first_mapper.py", "campus_reducer.py"], "the answer needs this line"),
        ("classroom", ["campus_mapper.py", "students_reducer.py"], "if the input ended here"),
        ("classroom", ["campus_mapper.py", "unadded_reducer.py"], "First wrong step"),
        ("shop", ["shop_mapper.py", "swapped_reducer.py"], "a line that the right answer does not have"),
    ] {
        Explorer::open(sample_scripts(&folder, sample, pair)).press("e").shows(words);
    }
    let folder = word_count();
    folder.sh("head -n -2 add.py > unflushed.py; sed 's/split()/split()[1:]/' words.py > late.py").exits(0);
    let mut explorer = Explorer::open(scripts(&folder, "text", &[[COUNT[0], "python3 unflushed.py"]], Some(COUNT)));
    explorer.press("e").shows("▸ end").shows("is due by now").shows("to→2");
    let mut explorer = Explorer::open(scripts(&folder, "text", &[["python3 late.py", COUNT[1]]], Some(COUNT)));
    explorer.press("e").shows("▸ 1 in to be or").shows("The solution prints");
}

#[test]
fn a_crash_is_a_step_and_mending_the_script_keeps_the_place() {
    let folder = word_count();
    let right = folder.read("add.py");
    let folder = folder.with("mine.py", right.replace("int(n)", "int(n) // (word != 'or')"));
    let mut explorer = Explorer::open(scripts(&folder, "text", &[[COUNT[0], "python3 mine.py"]], Some(COUNT)));
    explorer
        .shows("e goes to a failure")
        .press("e")
        .shows("at its line 8: ZeroDivisionError")
        .shows("word 'or'")
        .shows("8✗");
    explorer.press("Enter").shows("Traceback").shows("text:1").press("Esc .").shows("never gets here").press(", o");
    assert_eq!(explorer.effects, [Effect::Edit(folder.path("mine.py").canonicalize().unwrap(), 8)]);
    std::fs::write(folder.path("mine.py"), right).unwrap();
    explorer.app.after_editing(Ok(()));
    explorer.refresh().shows("5 Result ✓").shows("▸ 4 in or→1");
}

#[test]
fn a_line_is_followed_through_a_chain_and_the_output_leads_back_to_it() {
    let folder = word_count().with("text", "to be\nor not\nto be\n");
    let mut explorer = Explorer::open(scripts(&folder, "text", &[COUNT, ["awk -f flip.awk", COUNT[1]]], None));
    explorer.press("j f").shows("reads text:2").press("f").shows("the key or together");
    explorer
        .press("f")
        .shows("in or→1")
        .press("f")
        .shows("prints “or 1”")
        .press("f")
        .shows("Lines behind it")
        .shows("text:2 or not")
        .lacks("text:1");
    explorer.press("f").shows("job 2 of 2").shows("reads part-00000:3");
    explorer.press("5 j").shows("2→2").shows("be→2").shows("to→2").lacks("or→1");
    explorer.press("Enter j Enter").shows("job 1 of 2").shows("▸ to→2").shows("text:1 to be").shows("text:3 to be");
    explorer.press(".").shows("Job 2 reads what job 1 wrote").press(",").shows("job 1 of 2");
}

#[test]
fn reducers_find_and_export_work_on_a_recording() {
    let folder = word_count();
    let mut explorer = Explorer::open(scripts(&folder, "text", &[COUNT], None));
    explorer.press("+ +").shows("3 reducers").press("4 /").enter("io=out").shows("prints “to 2”");
    explorer.press("x").enter(&folder.path("add.py").to_string_lossy()).shows("one of the inputs");
    explorer.press("5 x").enter(&folder.path("out.tsv").to_string_lossy());
    let ran =
        folder.sh("joinscope run text --mapper 'python3 words.py' --reducer 'python3 add.py' --reducers 3 | wc -l");
    assert_eq!(folder.read("out.tsv").matches("part-").count().to_string(), ran.out.trim());
    explorer.press("w").enter("be").shows("It leads to “be 2”").shows("not to be");
}

#[test]
fn a_reducer_that_fails_on_no_input_is_a_step() {
    let folder = word_count().with("text", "to\n");
    folder.sh("sed -i 's/^if last is not None/if word/' add.py").exits(0);
    let mut explorer = Explorer::open(scripts(&folder, "text", &[COUNT], None));
    explorer.lacks("failure").press("+ e").shows("gets no lines, and exits with status 1").shows("NameError");
    explorer.press(".").shows("The job fails").press(", ,").shows("prints “to 1”");
}

#[test]
fn what_a_mapper_prints_at_its_end_leads_back_to_the_lines_with_its_key() {
    let tally = "import sys, collections\nfor item in collections.Counter(sys.stdin.read().split()).items(): print(*item, sep='\\t')";
    let folder = word_count().with("tally.py", tally).with("text", "to be\nbe\nor not\n");
    let mut explorer = Explorer::open(scripts(&folder, "text", &[["python3 tally.py", COUNT[1]]], None));
    explorer.press("5").shows("▸ be→2").shows("text:1 to be").shows("text:2 be").lacks("or not");
}

#[test]
fn a_line_of_output_is_followed_and_explained_as_it_is_selected() {
    let folder = word_count();
    let mut explorer = Explorer::open(scripts(&folder, "text", &[COUNT], None));
    explorer.press("5 w Enter").shows("leads to “be 2”").press("Esc 5 f").lacks("Select a line");
    explorer.press("?").shows("1-5").lacks("choose the key");
}

#[test]
fn a_script_that_cannot_start_gets_the_same_advice_everywhere() {
    let folder = word_count().with("old.py", "print 'x'\n");
    Explorer::open(scripts(&folder, "text", &[["python3 old.py", COUNT[1]]], None)).press("e").shows("is Python 2");
    folder.sh("joinscope run text --mapper 'python3 old.py' --reducer cat").refuses("This is Python 2");
}
