//! The real binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::{CLICKS, Folder, search_path, word_count};

/// Only a hang takes this long.
const GIVE_UP: Duration = Duration::from_secs(60);

/// A shell script on a terminal of its own, with job control.
struct Session {
    pty: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    terminal: vt100::Parser,
    shell: Box<dyn Child + Send + Sync>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { cols, rows, ..PtySize::default() }
}

impl Session {
    /// After `script`, the shell prints `ended CODE`, and whether the terminal's modes are as they were.
    fn start(folder: &Folder, script: &str) -> Self {
        let pair = native_pty_system().openpty(size(80, 24)).unwrap();
        let mut command = CommandBuilder::new("bash");
        let report = r#"code=$?; [ "$modes" = "$(stty -g)" ] && echo "ended $code, modes kept." || echo "ended $code, modes lost."; read -r"#;
        command.args(["-c", &format!("modes=$(stty -g); {script}; {report}")]);
        command.cwd(folder.path(""));
        for (name, value) in [("PATH", search_path()), ("TERM", "xterm-256color".into()), ("VISUAL", String::new())] {
            command.env(name, value);
        }
        command.env("XDG_STATE_HOME", folder.path(".state"));
        let shell = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while reader
                .read(&mut buffer)
                .is_ok_and(|length| length > 0 && sender.send(buffer[..length].to_vec()).is_ok())
            {}
        });
        Self {
            keyboard: pair.master.take_writer().unwrap(),
            pty: pair.master,
            output,
            terminal: vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
            shell,
        }
    }

    fn send(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) -> &mut Self {
        while !self.terminal.screen().contents().contains(text) {
            let bytes = self.output.recv_timeout(GIVE_UP);
            self.terminal
                .process(&bytes.unwrap_or_else(|_| panic!("no {text:?} in\n{}", self.terminal.screen().contents())));
        }
        self
    }

    #[track_caller]
    fn is_restored(&mut self) -> &mut Self {
        let screen = self.terminal.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        self
    }

    #[track_caller]
    fn ends_with(&mut self, code: i32) {
        self.wait_for("ended ").wait_for("t.").is_restored();
        let contents = self.terminal.screen().contents();
        assert!(contents.contains(&format!("ended {code}, modes kept.")), "{contents}");
    }

    fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        self.pty.resize(size(cols, rows)).unwrap();
        self
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.shell.kill();
    }
}

#[test]
fn it_steps_quits_and_gives_the_terminal_back() {
    let folder = Folder::new();
    let mut session = Session::start(&folder, "joinscope");
    assert!(session.wait_for("one step at a time").terminal.screen().alternate_screen());
    session.send("。").wait_for("keys file1.log:1").send("5\r\r").wait_for("Top keywords").send("q").ends_with(0);
}

#[test]
fn a_fault_opens_at_its_wrong_step_and_is_mended_in_the_editor() {
    let folder = word_count().with("editor", "#!/bin/sh\ncp add.py \"$2\"\n");
    folder.sh("chmod +x editor; head -n -2 add.py > mine.py").exits(0);
    let solution = "--solution-mapper 'python3 words.py' --solution-reducer 'python3 add.py'";
    let check = format!(
        "EDITOR=./editor joinscope check text --mapper 'python3 words.py' --reducer 'python3 mine.py' {solution} --explore"
    );
    Session::start(&folder, &check).wait_for("First wrong step").send("o").wait_for("Result ✓").send("q").ends_with(1);
}

#[test]
fn the_command_for_a_step_of_a_chain_opens_that_step() {
    let folder = word_count();
    let chain = "text --mapper=./m --reducer=./r --mapper=cat --reducer=cat";
    folder.sh("echo python3 words.py > m; echo python3 add.py > r").exits(0);
    let mut session = Session::start(&folder, &format!("joinscope {chain}"));
    session
        .wait_for("job 1 of 2")
        .send("J..")
        .wait_for("reads part-00000:2")
        .send("!")
        .wait_for("joinscope --step=18 --mapper=./m");
    Session::start(&folder, &format!("joinscope --step=18 {chain}")).wait_for("reads part-00000:2");
}

#[test]
fn a_script_that_hangs_leaves_the_explorer_responsive_and_ends_with_it() {
    let folder = word_count();
    let mut session =
        Session::start(&folder, "joinscope streaming -input text -mapper 'sleep 62.5' --explore --timeout 100");
    session.wait_for("running the scripts").send("?").wait_for("guided lessons").send("q").ends_with(0);
    folder.sh("sleep 0.3; ! ps -eo args | grep -x 'sleep 62.5'").gives("");
}

#[test]
fn a_signal_gives_the_terminal_back() {
    for (signal, code) in [("INT", 130), ("TERM", 143), ("HUP", 129), ("QUIT", 131)] {
        let folder = Folder::new();
        let mut session = Session::start(&folder, "ulimit -c 0; trap : INT; bash -c 'echo $$ > pid; exec joinscope'");
        session.wait_for("one step at a time");
        folder.sh(&format!("kill -{signal} $(cat pid)")).exits(0);
        session.ends_with(code);
    }
}

#[test]
fn it_suspends_and_resumes() {
    let folder = Folder::new();
    let mut session = Session::start(&folder, "set -m; joinscope; echo suspended; read -r; fg >/dev/null");
    session.wait_for("one step at a time").send("4\x1a").wait_for("suspended").is_restored();
    session.send("\n").wait_for("Totals so far").send("\x03").ends_with(0);
}

#[test]
fn it_does_not_suspend_with_no_shell_to_resume_it() {
    let folder = Folder::new().with("edit", "#!/bin/bash\necho editing; read -r\n");
    for start in ["", "set -m; trap '' TSTP;"] {
        let script = format!("chmod +x edit; {start} EDITOR=./edit joinscope clicks.log active.log");
        let mut session = Session::start(&folder, &script);
        session.wait_for("one step at a time").send("\x1a").wait_for("no shell to suspend to");
        session.send("o").wait_for("editing").send("\x1a").wait_for("^Z").send("\n").wait_for("Input");
        session.send("q").ends_with(0);
    }
}

#[test]
fn an_export_beyond_the_limit_on_file_size_is_a_message() {
    let folder = Folder::new();
    let mut session = Session::start(&folder, "ulimit -f 0; joinscope");
    session.wait_for("one step at a time").send("x").wait_for("Export").send("\r").wait_for("too large");
    session.send("q").ends_with(0);
    folder.sh("ls -A").gives("active.log\nclicks.log\n");
}

#[test]
fn sigquit_removes_an_unfinished_file() {
    let folder = Folder::new().with("many.log", CLICKS.repeat(4000));
    folder.sh("mkfifo pipe").exits(0);
    let run = "echo $$ > pid; exec joinscope run pipe active.log -o out";
    let mut session = Session::start(&folder, &format!("ulimit -c 0; bash -c '{run}'"));
    let mut pipe = std::fs::File::options().write(true).open(folder.path("pipe")).unwrap();
    pipe.write_all(folder.read("many.log").as_bytes()).unwrap();
    folder.sh("ls .joinscope-* && kill -QUIT $(cat pid)").exits(0);
    session.ends_with(131);
    folder.sh("find . -name '.joinscope-*' -o -name out").gives("");
}

#[test]
fn it_survives_a_window_of_one_cell() {
    let folder = Folder::new();
    let mut session = Session::start(&folder, "joinscope");
    session.wait_for("one step at a time").resize(20, 5).wait_for("joinscope needs").resize(1, 1).send("5");
    for _ in 0..200 {
        session.resize(80, 24).resize(40, 13).send("5");
    }
    session.resize(80, 24).wait_for("Students behind").send("q").ends_with(0);
}

#[test]
fn it_draws_before_a_pipe_has_ended() {
    let folder = Folder::new().with("many.log", CLICKS.repeat(2000));
    folder.sh("mkfifo slow").exits(0);
    let mut session = Session::start(&folder, "cat many.log slow | joinscope - active.log");
    session.wait_for("partial figures").wait_for("loading");
    folder.sh("cat clicks.log > slow").exits(0);
    session.send("5").wait_for("android is 8,004").send("r2G").wait_for("keys active.log:3").send("q").ends_with(0);
}

#[test]
fn the_first_lines_of_a_slow_pipe_are_shown_as_they_come() {
    let folder = Folder::new().with("r", "id,n\n1,x\n");
    let feed = "echo id,name; echo 1,ann; until [ -e go ]; do sleep 0.1; done; echo 2,bo; until [ -e end ]; do sleep 0.1; done";
    let mut session = Session::start(&folder, &format!("({feed}) | joinscope - r --on id"));
    session.wait_for("ann");
    folder.sh("touch go");
    session.wait_for("bo");
    folder.sh("touch end");
    session.send("q").ends_with(0);
}

#[test]
fn the_editor_gets_the_line_and_the_keyboard() {
    let editor = "#!/bin/bash\necho \"editing $1\"; read -r word; sed -i.old \"${1#+}s/\\$/\t9\t$word/\" \"$2\"\n";
    let folder = Folder::new().with("clicks.log", format!("{CLICKS}11\tlin\tandroid\n")).with("edit", editor);
    let mut session = Session::start(&folder, "chmod +x edit; EDITOR=./edit joinscope clicks.log active.log");
    session.wait_for("one step at a time").send("eo").wait_for("editing +9").is_restored();
    session.send("mended\n").wait_for("mended │").send("5").wait_for("android is 5").send("q").ends_with(0);
}

#[test]
fn suspending_the_editor_suspends_the_explorer_too() {
    let folder = Folder::new().with("edit", "#!/bin/bash\necho editing; read -r\n");
    let script = "set -m; chmod +x edit; EDITOR=./edit joinscope clicks.log active.log; echo suspended; fg >/dev/null";
    let mut session = Session::start(&folder, script);
    session.wait_for("one step at a time").send("o").wait_for("editing").send("\x1a").wait_for("suspended");
    session.send("\n").wait_for("one step at a time").send("q").ends_with(0);
}

#[test]
fn ctrl_c_in_an_editor_is_for_the_editor() {
    let folder = Folder::new().with("edit", "#!/bin/bash\necho editing; read -r\n");
    let mut session = Session::start(&folder, "set -m; chmod +x edit; EDITOR=./edit joinscope clicks.log active.log");
    session.wait_for("one step at a time").send("o").wait_for("editing").send("\x03").wait_for("./edit failed");
    session.send("q").ends_with(0);
}

#[test]
#[cfg(target_os = "linux")]
fn it_ends_when_its_terminal_goes_with_no_signal() {
    let script = "
import os, pty, select
pid, terminal = pty.fork()
if pid == 0:
    os.execlp('bash', 'bash', '-c', 'trap \"\" HUP; TERM=xterm timeout --foreground -s KILL 60 joinscope; exit $?')
os.read(terminal, 1)
while select.select([terminal], [], [], 1)[0]:
    os.read(terminal, 65536)
os.close(terminal)
print('killed' if os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 137 else 'ended')
";
    Folder::new().with("close.py", script).sh("python3 close.py").gives("ended\n");
}

#[test]
fn a_refused_input_is_one_line() {
    let folder = Folder::new();
    Session::start(&folder, "joinscope nowhere.log active.log")
        .wait_for("joinscope: cannot read nowhere.log")
        .ends_with(2);
}

#[test]
fn queries_are_remembered_between_runs() {
    let folder = Folder::new();
    let mut session = Session::start(&folder, "joinscope; echo again; read -r; joinscope");
    session
        .wait_for("one step")
        .send("7")
        .wait_for("Top keywords")
        .send("iselect 6 * 7 as x\r")
        .wait_for("1 row")
        .send("q");
    session.wait_for("again").send("\n").wait_for("one step").send("7").wait_for("Top keywords");
    session.send("i\x1b[A").wait_for("select 6 * 7 as x").send("\x03q").ends_with(0);
}

#[test]
fn escape_sequences_in_the_data_are_shown_and_not_obeyed() {
    let folder = Folder::new().with("l", "1,\x1b[?1049h\x1b[?25l\n").with("r", "1,\u{9b}2J\n");
    for command in
        ["run", "run --format plain", "run --format csv", "run --format json", "trace", "explain 1", "problems"]
    {
        Session::start(&folder, &format!("joinscope {command} l r --on 1=1")).ends_with(0);
    }
    Session::start(&folder, "joinscope run l r --on 1=1").wait_for("^[[?1049h^[[?25l").wait_for("<U+009B>2J");
}
