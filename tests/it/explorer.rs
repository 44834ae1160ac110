//! What people do in the explorer.

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use itertools::Itertools;
use joinscope::job::MeasureSpec;
use joinscope::lesson::Lesson;
use joinscope::tui::{Effect, Launch, Start};

use crate::driver::{Explorer, changes, files, key, sample};
use crate::support::{ACTIVE, CLICKS, Folder, TOTALS};

fn on_logs(folder: &Folder) -> Explorer {
    Explorer::open(files(folder, "clicks.log", "active.log"))
}

#[test]
fn a_line_is_followed_through_every_stage() {
    let mut explorer = Explorer::open(sample("campus"));
    explorer.press("j j j f").shows("The mapper keys file1.log:4");
    explorer
        .press("f")
        .shows("Sorting brings all that has the key 20170001_android")
        .shows("◆ 20170001_android file1 4");
    explorer.press("f").shows("20170001_android has 2 clicks so far");
    explorer.press("f").shows("it adds 3 clicks to android");
    explorer.press("f").shows("Students behind android").shows("▸◆20170001");
    explorer.press("f").shows("▸◆4 20170001");
}

#[test]
fn following_a_click_that_does_not_count_ends_among_the_inactive() {
    Explorer::open(sample("campus")).press("j j f f f f f").shows("Students with no active line").shows("▸◆ 20170003");
}

#[test]
fn the_timeline_can_be_entered_anywhere() {
    Explorer::open(Launch { start: Start::Step(22), ..sample("campus") })
        .shows("Its 2 clicks will count when the key ends");
    let mut explorer = Explorer::open(sample("campus"));
    explorer.press(":").enter("step 22").shows("step 22 of 27").press(":").enter("9999").shows("In the end");
    explorer.press(":").enter("file2.log:3").shows("has 2 names");
}

#[test]
fn playing_starts_with_a_step_and_any_key_pauses_it() {
    let mut explorer = Explorer::open(sample("campus"));
    assert!(explorer.press("Space").shows("play 1 of 27").app.next_tick().is_some());
    assert!(explorer.press("Space").shows("step 1 of 27").app.next_tick().is_none());
}

#[test]
fn reducers_and_the_key_change_live() {
    let mut explorer = Explorer::open(sample("campus"));
    explorer.press("3 + + + + +").shows("6 reducers").shows("20170001_android together").shows("reducer 3 of 6");
    explorer.press("c G Enter").enter("nonsense").shows("no column nonsense").shows("key: student_id + os");
    explorer.press("c j j Enter").shows("key: os").press("5").shows("android is 5");
    explorer.press("!").shows("joinscope run --job=campus --on=os --reducers=6");
}

#[test]
fn files_that_fit_no_job_get_a_choice_of_keys() {
    let folder =
        Folder::new().with("l.csv", "order,user\n1,7\n2,8\n3,7\n").with("r.csv", "id,town\n7,north\n8,south\n");
    let mut explorer = Explorer::open(files(&folder, "l.csv", "r.csv"));
    explorer.shows("fit no built-in job").shows("▸ user=id").press("G Enter Esc").shows("▸ user=id");
    explorer.press("Enter 5").shows("The join has 3 rows").shows("3 7 7 north");
}

#[test]
fn a_total_opens_down_to_its_source_lines() {
    let folder = Folder::new();
    let mut explorer = on_logs(&folder);
    explorer.press("5").shows("android 4 1").press("i").shows("12 1").shows("13 1").press("i j s").lacks("15 tao");
    explorer.press("Esc j s").shows("15 tao 1").press("Esc k Enter Enter").shows("Student 11").shows("学费 2");
    explorer
        .press("j Enter")
        .shows("▸ 3 11 lin android 503")
        .press("Esc")
        .shows("Student 11")
        .press("Esc")
        .shows("Students behind android");
}

#[test]
fn any_table_is_found_filtered_sorted_and_counted() {
    let mut explorer = Explorer::open(sample("classroom"));
    explorer.size.width = 120;
    explorer
        .press("/")
        .enter("食堂")
        .shows("▸ 2 20170012")
        .press("n")
        .shows("▸ 6 20170012")
        .press("n")
        .shows("▸ 2 20170012");
    explorer.press("/").enter("nobody").shows("No row has nobody");
    explorer.press("&").enter("news_id>308").shows("1 of 3").press("l l l ]").shows("▸ 11 20170011");
    explorer.press("Esc Esc h F").shows("os has 2 different values").shows("android 8");
    explorer.press("j Enter").shows("Rows with os=ios").shows("3 rows").press("y");
    assert_eq!(explorer.effects, [Effect::Copy("2\t20170012\t李红\tios\t302\t食堂".into())]);
}

#[test]
fn an_export_is_whole_and_safe_and_asks_before_replacing() {
    let folder =
        Folder::new().with("clicks.log", CLICKS.repeat(5000) + "11\tlin\tandroid\t1\t=1+2\n").with("out.csv", "mine");
    let (mut explorer, out) = (on_logs(&folder), folder.path("out.csv").display().to_string());
    explorer.size.width = 200;
    explorer.press("x").enter(&folder.path("active.log").display().to_string()).shows("is one of the inputs");
    explorer.press("x").enter(&out).shows("Replace").press("n");
    assert_eq!((folder.read("out.csv").as_str(), folder.read("active.log").as_str()), ("mine", ACTIVE));
    explorer.press("x").enter(&out).press("y").shows("Wrote 40,001 rows");
    let written = folder.read("out.csv");
    assert!(written.starts_with("\u{feff}#,student_id,name,os,news_id,keyword\n1,11,lin,android,501,学费\n"));
    assert!(written.ends_with("\n40001,11,lin,android,1,'=1+2\n") && written.lines().count() == 40_002);
    explorer.press("x").enter("/dev/full").press("y").shows(if cfg!(target_os = "linux") {
        "No space left"
    } else {
        "cannot write"
    });
}

#[test]
fn a_spreadsheet_is_shown_and_exported_as_its_records() {
    let sheet = "\u{feff}note,a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,qty,id\r\n".to_owned()
        + &["\"two\nlines\"", "x", "y"]
            .iter()
            .zip(["9,7", "n/a,8", "10,7"])
            .map(|(note, rest)| format!("{note}{},{rest}\r\n", ",-".repeat(23)))
            .join("");
    let folder = Folder::new().with("l.csv", sheet).with("r.csv", "id,town\n7,north\n");
    let mut explorer = Explorer::open(files(&folder, "l.csv", "r.csv"));
    explorer.press("Enter").shows("qty id").shows("1 header: note,a").shows("3 continued: lines");
    explorer.press("&").enter("qtyy=9").shows("did you mean qty?");
    explorer.press("h ] x").enter(&folder.path("out.jsonl").display().to_string()).shows("Wrote 3 rows");
    folder.sh("grep -o '\"qty\": [^,]*' out.jsonl | cut -d' ' -f2").gives("\"10\"\n\"9\"\n\"n/a\"\n");
    explorer.press(".").shows("l.csv:1 is the header");
}

#[test]
fn top_keywords_of_active_ios_students_reach_a_csv() {
    let folder = Folder::new();
    let mut explorer = Explorer::open(sample("campus"));
    explorer.press("7").shows("Top keywords of active ios").press("j j Enter").shows("x export");
    explorer.press("x").enter(&folder.path("top.csv").display().to_string());
    let mut lines: Vec<String> = folder.read("top.csv").lines().map(String::from).collect();
    lines[1..].sort();
    assert_eq!(lines, ["\u{feff}keyword,n", "空调安装,1", "食堂,1"]);
}

#[test]
fn sql_is_completed_remembered_and_leads_back_to_its_lines() {
    let mut explorer = Explorer::open(sample("campus"));
    explorer.press("7 i").send(&Event::Paste("select _line, keyw".into())).press("Tab");
    explorer.send(&Event::Paste(" from clicks where news_id = 111".into())).press("Enter").shows("6 期末考试");
    explorer
        .press("Enter")
        .shows("▸ 6 20170003")
        .press("Esc i")
        .enter("select kyword from clicks")
        .shows("no column kyword");
    explorer.press("Up Up Enter").shows("6 期末考试");
}

#[test]
fn sql_follows_the_reducers_and_a_failed_query_leaves_nothing_to_export() {
    let mut explorer = Explorer::open(sample("campus"));
    explorer.press("7 i").enter("select max(reducer) + 100 from keys").shows("101").press("3 + + + + + 7").shows("104");
    explorer.press("i").enter("select nothing").press("Esc x").shows("There is no table to export");
}

#[test]
fn numbers_sort_as_their_file_writes_them() {
    let folder = Folder::new().with("l", "id;price\na;10,5\na;1.200,00\na;9,1\n").with("r", "id;n\na;1\n");
    let mut explorer = Explorer::open(files(&folder, "l", "r"));
    explorer.press("Enter l [ y j y j y");
    assert_eq!(
        explorer.effects,
        ["4\ta\t\"9,1\"", "2\ta\t\"10,5\"", "3\ta\t\"1.200,00\""].map(|row| Effect::Copy(row.into()))
    );
}

#[test]
fn sorted_map_output_is_exported_whole() {
    let folder = Folder::new().with("clicks.log", CLICKS.repeat(500));
    on_logs(&folder)
        .press("3 BackTab x")
        .enter(&folder.path("sorted.tsv").display().to_string())
        .shows("Wrote 4,003 rows");
    folder.sh("cat clicks.log active.log | joinscope map | LC_ALL=C sort | diff - <(cut -f 1,2 sorted.tsv)").gives("");
    folder.sh("grep 13_android sorted.tsv | sed -n '1p;$p'").gives("13_android\tfile1\t4\n13_android\tfile1\t3996\n");
}

#[test]
fn a_key_is_explained_with_its_near_misses() {
    let mut explorer = Explorer::open(sample("dirty"));
    explorer.size.width = 120;
    explorer
        .press("w")
        .enter("20170002")
        .shows("020170002_ios")
        .shows("differs by leading zeros")
        .shows("adds 1 click to ios");
    explorer.press("Esc w").enter("404").shows("no line that is used has the key 404");
}

#[test]
fn editing_a_line_reloads_and_keeps_the_place() {
    let folder = Folder::new().with("clicks.log", format!("{CLICKS}11\tlin\tandroid\n{CLICKS}"));
    let mut explorer = on_logs(&folder);
    explorer.press("6").shows("it would add 1 click to android").press("e o");
    assert_eq!(explorer.effects, [Effect::Edit(folder.path("clicks.log"), 9)]);
    std::fs::write(folder.path("clicks.log"), format!("{CLICKS}11\tlin\tandroid\t9\tnew\n{CLICKS}")).unwrap();
    explorer.app.after_editing(Ok(()));
    explorer.refresh().shows("▸ 9 11 lin android 9 new").press("5").shows("android is 9");
}

#[test]
fn a_growing_log_is_read_up_to_its_length_at_opening() {
    let folder = Folder::new();
    let mut explorer = on_logs(&folder);
    folder.sh("cat clicks.log > more; cat more >> clicks.log").exits(0);
    explorer.press("2 5").shows("android is 4").press("r 5").shows("android is 8");
}

#[test]
fn a_rewritten_log_gives_a_message_and_never_a_wrong_line() {
    for (change, message) in [
        ("sed 's/lin/LIN/' clicks.log > new; cat new > clicks.log", "has changed"),
        ("head -n 2 clicks.log > new; cat new > clicks.log", "has become shorter"),
        ("sed 's/lin/LIN/' clicks.log > new; mv new clicks.log", "has been replaced"),
    ] {
        let folder = Folder::new();
        let mut explorer = on_logs(&folder);
        explorer.size.width = 200;
        folder.sh(change).exits(0);
        explorer.press("2").shows(message).lacks("LIN").press("r").lacks(message).shows("11_android");
    }
}

#[test]
fn the_mouse_picks_tabs_and_rows() {
    let click = |column, row| {
        Event::Mouse(MouseEvent {
            kind: MouseEventKind::Down(MouseButton::Left),
            column,
            row,
            modifiers: KeyModifiers::NONE,
        })
    };
    Explorer::open(sample("campus"))
        .send(&click(14, 1))
        .shows("keys file1.log:1")
        .send(&click(30, 6))
        .shows("keys file1.log:3");
}

#[test]
fn the_command_for_a_screen_repeats_it() {
    let folder = Folder::new().with("it's a.log", CLICKS);
    let mut explorer = Explorer::open(files(&folder, "it's a.log", "active.log"));
    let [Effect::Copy(command)] = &explorer.press("5 ! y").effects[..] else { panic!("nothing was copied") };
    folder.sh(command).gives(TOTALS);
}

#[test]
fn every_lesson_asks_first_and_then_runs_the_engine() {
    for lesson in Lesson::all() {
        let mut explorer = Explorer::open(Launch { start: Start::Lesson(lesson.clone()), ..sample("campus") });
        for card in &lesson.cards {
            let texts = [&card.say].into_iter().chain(card.quiz.iter().map(|quiz| &quiz.say));
            let prose =
                texts.flat_map(|text| text.split(['{', '}']).step_by(2)).flat_map(|text| text.split([' ', '\n']));
            let is_figure = |word: &&str| {
                word.trim_end_matches(['.', ',', ':']).parse::<u32>().is_ok_and(|number| number < 20_000_000)
            };
            assert_eq!(prose.filter(is_figure).collect::<Vec<_>>(), [""; 0], "a figure is typed into {}", lesson.name);
            if let Some(quiz) = &card.quiz {
                explorer.shows("Your prediction").enter(&quiz.answer().unwrap().to_string()).shows("✓ Yes");
            }
            explorer.lacks("{").press("Enter");
        }
        let quizzes = lesson.cards.iter().filter(|card| card.quiz.is_some()).count();
        explorer.shows(&format!("You predicted {quizzes} of {quizzes}"));
    }
}

#[test]
fn the_counting_lesson_gives_three_one_and_six() {
    let answers = Lesson::named("counting").unwrap().cards.into_iter().map(|card| card.quiz.unwrap().answer().unwrap());
    assert_eq!(answers.collect::<Vec<_>>(), [3, 1, 6]);
}

#[test]
fn leaving_a_lesson_brings_the_users_files_back() {
    let folder = Folder::new();
    assert_eq!(on_logs(&folder).press("3 + L Enter").app.job().unwrap().reducers, 2);
    on_logs(&folder)
        .press("L Enter")
        .shows("file1.log")
        .press("L G Enter")
        .shows("clicks.log")
        .press("5")
        .shows("android is 4");
}

#[test]
fn a_file_that_reads_two_ways_is_shown_both_ways_and_read_as_chosen() {
    let folder = Folder::new().with("l", "id;v\n1;1.500\n1;2.250\n").with("r", "id\n1\n");
    let mut launch = files(&folder, "l", "r");
    changes(&mut launch).on = Some("id".into());
    changes(&mut launch).measures = vec![MeasureSpec::Sum("v".into())];
    let mut explorer = Explorer::open(launch);
    explorer.shows("1.500 is 1500").shows("1.500 is 1.5");
    explorer.press("Enter 5").lacks("Choose a reading").shows("3750");
}

#[test]
fn near_misses_that_outnumber_matches_are_asked_about() {
    let folder = Folder::new().with("l", "id,v\nA1,5\nB2,6\n").with("r", "id,w\na1,7\nb2,8\n");
    let mut launch = files(&folder, "l", "r");
    changes(&mut launch).on = Some("id".into());
    let mut explorer = Explorer::open(launch);
    explorer.shows("differ by letter case").press("Enter 6").lacks("Choose a reading").shows("3 lines = 2 matched");
}

#[test]
fn counts_of_the_old_reducers_are_not_kept() {
    Explorer::open(sample("campus"))
        .press("3 h F")
        .shows("Values of reducer")
        .press("+")
        .lacks("Values of")
        .shows("2 reducers");
}

#[test]
fn an_empty_file_has_no_line_to_go_to() {
    let folder = Folder::new().with("l/a.csv", "id,n\n1,2\n").with("l/b.csv", "").with("r.csv", "id,town\n1,x\n");
    let mut launch = files(&folder, "l", "r.csv");
    changes(&mut launch).on = Some("id".into());
    Explorer::open(launch).press(":").enter("b.csv:1").shows("That file has no lines.");
}

#[test]
fn searches_for_problems_that_overlap_each_take_a_step() {
    let mut hasty = Explorer::open(sample("dirty"));
    (0..3).for_each(|_| _ = hasty.app.handle(&key("e")));
    assert_eq!(hasty.refresh().screen(), Explorer::open(sample("dirty")).press("e e e").screen());
}

#[test]
fn a_question_about_replacing_a_file_is_not_asked_once_the_user_has_moved_on() {
    let folder = Folder::new().with("old.csv", "kept");
    let mut explorer = Explorer::open(sample("campus"));
    explorer.press("x Ctrl+u").send(&Event::Paste(folder.path("old.csv").to_string_lossy().into()));
    ["Enter", "2"].iter().for_each(|name| _ = explorer.app.handle(&key(name)));
    explorer.refresh().shows("nothing was exported").press("y");
    assert_eq!(std::fs::read_to_string(folder.path("old.csv")).unwrap(), "kept");
}
