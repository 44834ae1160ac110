//! Files that change, odd places for output, globs, archives and pasted text: nothing is lost or mixed in silence.

use std::io::{Read, Write};

use crossterm::event::Event;
use joinscope::tui::Effect;

use crate::driver::{Explorer, files, sample};
use crate::support::{CLICKS, Folder, Ran, TOTALS};

const TWICE: &str = "{\"android\": 8, \"ios\": 2}\n";

/// Runs `command` on `left` and a pipe. It opens the pipe once it has found `left`, and `meanwhile` runs then.
fn interrupted(folder: &Folder, command: &str, left: &str, meanwhile: &str) -> Ran {
    folder.sh(&format!("mkfifo pipe; {command} {left} pipe & {{ {meanwhile}; cat active.log; }} > pipe; wait $!"))
}

/// Runs `script` as a user whom permissions bind.
fn as_ordinary_user(folder: &Folder, script: &str) -> Ran {
    std::fs::write(folder.path("script"), script).unwrap();
    folder.sh(r#"[ "$(id -u)" != 0 ] && exec bash script
        chmod 777 .; mkdir bin; ln -f "$(command -v joinscope)" bin 2> /dev/null || cp "$(command -v joinscope)" bin
        PATH=$PWD/bin:$PATH python3 -c 'import os, sys; os.setgid(65534); os.setuid(65534); os.execv(sys.argv[1], sys.argv[1:])' "$BASH" script"#)
}

fn many_clicks() -> Folder {
    let many = CLICKS.repeat(2000);
    Folder::new().with("new", many.replace("11\t", "13\t")).with("many.log", many)
}

#[test]
fn a_file_that_is_rewritten_gives_no_result() {
    for change in ["cat new > many.log", "cat new new > many.log", "cat clicks.log > many.log"] {
        for command in ["run", "problems", "trace", "explain 11", "sql 'select count(*) from joined'"] {
            interrupted(&many_clicks(), &format!("joinscope {command}"), "many.log", change).refuses("changed");
        }
    }
}

#[test]
fn a_rewrite_is_seen_through_a_restored_time_or_an_archive() {
    let forged = "touch -r many.log then; cat new > many.log; touch -r then many.log";
    interrupted(&many_clicks(), "joinscope run", "many.log", forged).refuses("changed");
    for packing in ["gzip", "iconv -f UTF-8 -t UTF-16"] {
        let folder = many_clicks();
        folder.sh(&format!("{packing} < many.log > packed")).exits(0);
        interrupted(&folder, "joinscope run", "packed", &format!("cat new new | {packing} > packed"))
            .refuses("changed");
    }
}

#[test]
fn a_log_that_only_grows_is_read_up_to_its_length_at_opening() {
    for change in ["cat new >> many.log", "chmod 600 many.log"] {
        interrupted(&many_clicks(), "joinscope run", "many.log", change).gives("{\"android\": 8000, \"ios\": 2000}\n");
    }
}

#[test]
fn a_query_never_puts_an_old_column_beside_a_new_one() {
    // The second change is far from both ends, and the file grows too.
    for change in ["sed s/lin/LIN/ many.log", "sed 8001s/lin/LIN/ many.log clicks.log"] {
        let folder = many_clicks();
        let mut explorer = Explorer::open(files(&folder, "many.log", "active.log"));
        explorer.press("7 i").enter("select min(keyword) from l").shows("1 row");
        folder.sh(&format!("{change} > new; cat new > many.log")).exits(0);
        explorer.press("i").enter("select min(keyword), min(name) from l").shows("No answer").shows("changed");
        explorer.lacks("LIN").press("r").shows("LIN");
    }
}

#[test]
fn queries_go_on_while_a_log_grows() {
    let folder = Folder::new();
    let mut explorer = Explorer::open(files(&folder, "clicks.log", "active.log"));
    folder.sh("cat clicks.log > more; cat more >> clicks.log").exits(0);
    explorer.press("7 i").enter("select count(name) * 111 as n from l").shows("888");
}

#[test]
fn pasted_sql_keeps_its_meaning_in_the_box_the_history_and_the_command() {
    let sql = "-- one kind\nselect count(*) * 100 + length('a\n\tb') as n -- of all\nfrom l\nwhere os = 'ios'";
    let folder = Folder::new();
    for line_break in ["\n", "\r", "\r\n"] {
        let mut explorer = Explorer::open(files(&folder, "clicks.log", "active.log"));
        explorer.press("7 i").enter(&sql.replace('\n', line_break)).shows("204").shows("│ where os = 'ios' │");
        explorer.press("i").enter("select 1").lacks("204").press("i Up Up Enter").shows("204");
        explorer.press("i Up Up Down Enter").shows("204").press("!").shows("│ from l │");
        let [Effect::Copy(command)] = &explorer.press("y").effects[..] else { panic!("nothing was copied") };
        folder.sh(command).gives("204\n");
    }
}

#[test]
fn a_long_paste_is_taken_whole_or_refused() {
    let padded = |spaces| format!("select 6 * 7{} + 900 as n", " ".repeat(spaces));
    let mut explorer = Explorer::open(sample("campus"));
    explorer.press("7 i").enter(&padded(20_000)).shows("942");
    explorer.press("i Ctrl+u").send(&Event::Paste(padded(40_000))).shows("Nothing was pasted").lacks("select 6");
}

#[test]
fn output_to_a_descriptor_goes_where_the_descriptor_stands() {
    let mut names = vec![("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/1", 1), ("/dev/fd/7", 7), ("link", 1)];
    names.extend(cfg!(target_os = "linux").then_some(("/proc/self/fd/7", 7)));
    for (name, number) in names {
        for (redirect, kept) in [(">>", "earlier\n"), (">", "")] {
            let run = format!("joinscope run -q clicks.log active.log -o {name}");
            let group = format!("{{ echo before >&{number}; {run}; echo after >&{number}; }} {number}{redirect} log");
            let script = format!("ln -s /dev/stdout link; echo earlier > log; {group}; cat log");
            Folder::new().sh(&script).gives(&format!("{kept}before\n{TOTALS}after\n"));
        }
    }
    let saved = "echo earlier > log; joinscope run --save-job /dev/stdout >> log; head -n 1 log";
    Folder::new().sh(saved).gives("earlier\n");
    for closed in 3..7 {
        Folder::new().sh(&format!("joinscope run -o /dev/fd/{closed} {closed}>&-")).refuses("not open");
    }
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = Folder::new().with("kept", "old");
    for flag in ["-o", "--save-job"] {
        folder.sh(&format!("chmod 444 kept; joinscope run {flag} kept")).refuses("read-only");
    }
    let mut explorer = Explorer::open(sample("campus"));
    explorer.press("5 x").enter(folder.path("kept").to_str().unwrap()).press("y").shows("read-only");
    assert_eq!(folder.read("kept"), "old");
}

#[test]
fn output_goes_through_a_dangling_link() {
    let folder = Folder::new().with("in/clicks.log", CLICKS);
    folder.sh("mkdir far; ln -s far/next out; ln -s last far/next; ln -s in/new back; ln -s circle circle").exits(0);
    folder.sh("joinscope run in active.log -o out && test -L out -a -L far/next && cat far/last").gives(TOTALS);
    folder.sh("joinscope run in active.log -o back").refuses("among the inputs");
    folder.sh("joinscope run in active.log -o circle").refuses("symbolic links");
}

#[test]
fn a_replaced_file_keeps_its_mode_and_owner() {
    let same = "ls -ln out | awk '{ print $1, $3, $4 }'";
    for (umask, mode) in [("077", "664"), ("000", "600")] {
        let folder = Folder::new().with("out", "old");
        let before = folder.sh(&format!("chown 12:34 out; chmod {mode} out; {same}")).out;
        folder.sh(&format!("umask {umask}; joinscope run clicks.log active.log -o out && {same}")).gives(&before);
        assert_eq!(folder.read("out"), TOTALS);
    }
    // Only root can give a file away, so anyone else writes into the old one.
    for old in ["old", CLICKS] {
        let folder = Folder::new().with("out", old);
        let before = folder.sh(&format!("chmod 666 out; {same}")).out;
        as_ordinary_user(&folder, &format!("joinscope run clicks.log active.log -o out && {same}")).gives(&before);
        folder.sh("cat out; find . -name '.joinscope-*'").gives(TOTALS);
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    for signal in ["HUP", "INT", "QUIT", "TERM"] {
        // The second `cat` ends only once the run is reading, by when it has set its handlers.
        let script = format!(
            "mkfifo pipe; (trap '' {signal}; exec joinscope run pipe active.log -o out) &
            {{ cat many.log many.log; kill -{signal} $!; cat many.log many.log; }} > pipe; wait $! && cat out"
        );
        many_clicks().sh(&script).gives("{\"android\": 32000, \"ios\": 8000}\n");
    }
}

#[test]
fn a_limit_on_file_size_is_an_error_and_leaves_nothing() {
    let folder = many_clicks().with("out", "old");
    for arguments in ["--select keyword -o out", "--save-job out"] {
        folder.sh(&format!("ulimit -f 0; joinscope run many.log active.log {arguments}")).refuses("too large");
        folder.sh("cat out; find . -name '.joinscope-*'").gives("old");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_glob_takes_names_that_are_not_utf8() {
    let folder = Folder::new().with("in/a.log", CLICKS);
    folder.sh(r"touch in/$'\xe9.txt'; joinscope run 'in/*.log' active.log").gives(TOTALS);
    folder.sh(r"cp clicks.log in/$'\xe9.log'; joinscope run 'in/*.log' active.log").gives(TWICE);
    folder.sh(r"cp clicks.log in/$'\xe8.log'; joinscope run in/$'\xe9*' active.log").gives(TOTALS);
}

#[test]
fn a_glob_passes_over_circles_of_links_and_pipes() {
    let folder = Folder::new().with("in/a.log", CLICKS).with("far/b.log", CLICKS).with("in/_tmp/c.log", CLICKS);
    folder
        .sh("cd in; ln -s . here; ln -s . again; ln -s ../far far; ln -s ../in ../far/back; mkfifo pipe.log")
        .exits(0);
    for left in ["in", "in/**/*.log", "./in/**", "i?/**/?.log"] {
        folder.sh(&format!("joinscope run '{left}' active.log")).gives(TWICE);
    }
    folder.sh("joinscope run 'in/pipe*' active.log").refuses("pipes");
    folder.sh("ln -s gone in/other; joinscope run 'in/**/*.log' active.log").gives(TWICE);
    folder.sh("ln -s gone in/lost.log; joinscope run 'in/*.log' active.log").refuses("in/lost.log");
}

#[test]
fn a_glob_names_a_folder_that_it_cannot_read() {
    for left in ["in/*/day.log", "in/*/*.log", "in/**/day.log", "in/*/deep/*", "in/*"] {
        let folder = Folder::new().with("in/open/day.log", CLICKS).with("in/shut/day.log", CLICKS);
        folder.sh("chmod 0 in/shut").exits(0);
        let ran = as_ordinary_user(&folder, &format!("joinscope run '{left}' active.log"));
        folder.sh("chmod 755 in/shut").exits(0);
        ran.refuses("in/shut").says("Permission denied");
    }
}

fn packed(text: &str) -> [Vec<u8>; 3] {
    let read = |mut encoder: Box<dyn Read + '_>| {
        let mut bytes = Vec::new();
        encoder.read_to_end(&mut bytes).map(|_| bytes).unwrap()
    };
    // As `zstd --long=31` writes from a pipe.
    let mut zstd = zstd::Encoder::new(Vec::new(), 1).unwrap();
    zstd.window_log(31).and_then(|()| zstd.write_all(text.as_bytes())).unwrap();
    [
        read(Box::new(flate2::read::GzEncoder::new(text.as_bytes(), flate2::Compression::fast()))),
        read(Box::new(bzip2::read::BzEncoder::new(text.as_bytes(), bzip2::Compression::fast()))),
        zstd.finish().unwrap(),
    ]
}

#[test]
fn zeros_after_an_archive_are_padding_and_anything_else_is_damage() {
    let run = |parts: &[&[u8]]| Folder::new().with("packed", parts.concat()).sh("joinscope run packed active.log");
    let zeros = &vec![0; 300_000];
    for whole in &packed(CLICKS) {
        run(&[whole]).gives(TOTALS);
        run(&[whole, &[0]]).gives(TOTALS);
        run(&[whole, zeros, whole, zeros]).gives(TWICE);
        let half = &whole[..whole.len() / 2];
        for damaged in [[whole, &b"more"[..], b""], [whole, zeros, b"x"], [whole, half, b""], [whole, &whole[..1], b""]]
        {
            run(&damaged).refuses("damaged");
        }
    }
}
