//! `joinscope check --each`, and what a confined script can and cannot do.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use crate::check::{MAP, reducer, right};
use crate::support::{ACTIVE, CLICKS, Folder, Ran};

/// Each student has the right mapper, and this reducer.
fn class(reducers: &[(&str, &str)]) -> Folder {
    reducers.iter().fold(Folder::new(), |folder, (name, reducer)| {
        folder.with(&format!("class/{name}/m.sh"), MAP).with(&format!("class/{name}/r.sh"), reducer)
    })
}

fn grade(folder: &Folder, rest: &str) -> Ran {
    folder.sh(&format!("joinscope check --each 'class/*' --mapper m.sh --reducer 'sh r.sh' --format plain {rest}"))
}

#[test]
fn a_class_gets_a_table_its_commonest_faults_and_feedback() {
    let lossy = reducer("if (a) t[os] += n", "");
    let folder = class(&[("ann", &right()), ("bo", &lossy), ("cy", &lossy.replace("n = a = 0", "n = 0"))])
        .with("class/di/m.sh", MAP)
        .with("class/notes.txt", "no folder")
        .with("marks", "kept");
    folder.sh("ln -s ../../marks class/bo/feedback.txt").exits(0);
    grade(&folder, "--feedback feedback.txt")
        .exits(1)
        .prints(
            "class/ann\tpass\t\nclass/bo\tfail\tlast-key\nclass/cy\tfail\tlast-key stale-value\nclass/di\tnot-run\t\n",
        )
        .says("class/di was not run: r.sh is missing")
        .says("1 pass, 2 fail, 1 not-run")
        .says("last-key           2");
    folder
        .sh("tail -qn 1 class/{ann,bo,di}/feedback.txt | cut -c -16")
        .gives("PASS    The scri\nFAIL    1 fault:\nNOT RUN r.sh is \n");
    assert_eq!(folder.read("marks"), "kept");
    grade(&folder, "--feedback r.sh").refuses("would replace a script");
    folder.sh("joinscope check --each 'class/a*' --mapper m.sh --reducer r.sh --feedback f.json -o all.json").gives("");
    assert!(
        folder.read("all.json").contains(r#""verdict": "pass""#) && folder.read("class/ann/f.json").starts_with('{')
    );
    folder.sh("joinscope check --each 'nobody/*' --mapper m.sh --reducer r.sh").refuses("no folder matches");
    folder.sh("joinscope check --each 'class/*' --mapper 'pyhton3 m.sh' --reducer r.sh").refuses("not a program");
}

#[test]
fn each_student_may_have_inputs_of_their_own() {
    let folder = class(&[("ann", &right()), ("bo", &right()), ("cy", &right())])
        .with("class/ann/c", CLICKS)
        .with("class/cy/a", ACTIVE)
        .with("class/ann/a", ACTIVE);
    folder.sh("ln -s ../../clicks.log class/cy/c").exits(0);
    grade(&folder, "{}/c {}/a")
        .prints("class/ann\tpass\t\nclass/bo\tnot-run\t\nclass/cy\tnot-run\t\n")
        .says("is a link out of");
}

#[test]
fn a_script_that_hangs_floods_or_forks_costs_only_its_own_verdict() {
    let folder = class(&[
        ("a", "while :; do :; done"),
        ("b", "yes"),
        ("c", "for n in $(seq 200); do (while :; do :; done) & done; wait"),
        ("d", "setsid sleep 61.5 & sleep 61.5 & exit 1"),
        ("e", &right()),
    ]);
    grade(&folder, "--timeout 2").prints(
        "class/a\tfail\ttimeout\nclass/b\tfail\tcrash\nclass/c\tfail\tcrash\nclass/d\tfail\tcrash\nclass/e\tpass\t\n",
    );
    folder.sh("sleep 0.3; ! ps -eo args | grep -x 'sleep 61.5'").gives("");
}

/// Each deed is done by a reducer that then fails, so that its report says which of them worked.
#[test]
fn a_confined_script_reaches_nothing_but_its_own_folder_and_the_inputs() {
    let folder =
        class(&[("other", &right())]).with("key/m.sh", MAP).with("key/r.sh", right()).with("class/spy/m.sh", MAP);
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let _unix = UnixListener::bind(folder.path("socket")).unwrap();
    let (root, ports) =
        (folder.path("").display().to_string(), [tcp.local_addr(), udp.local_addr()].map(|it| it.unwrap().port()));
    let python = |code: String| format!("python3 -c 'import os, socket; {code}'");
    let forbidden = [
        ("solution", format!("cat {root}key/r.sh")),
        ("classmate", format!("cat {root}class/other/r.sh")),
        ("listing", format!("ls {root}class")),
        ("link", "cat link".into()),
        ("command", "cat /proc/$PPID/cmdline".into()),
        ("variable", "test -n \"$PASSWORD\"".into()),
        ("write", format!("echo x > {root}written")),
        ("own-folder", "echo >> m.sh".into()),
        ("input", "echo -n >> clicks.log".into()),
        ("mode", format!("chmod u+r {root}class/other/r.sh")),
        ("signal", "kill -0 $PPID".into()),
        ("session", python("os.fork() and os._exit(os.wait()[1] > 0); os.setsid()".into())),
        ("group", python("os.setpgid(0, 0)".into())),
        ("tcp", python(format!("socket.create_connection((\"127.0.0.1\", {}))", ports[0]))),
        ("udp", python(format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b\"x\", (\"127.0.0.1\", {}))", ports[1]))),
        ("unix", python(format!("socket.socket(socket.AF_UNIX).connect(\"{root}socket\")"))),
    ];
    let allowed = [
        ("python", python("pass".into())),
        ("scratch", "echo x > notes; sort notes".into()),
        ("read", "cat clicks.log m.sh".into()),
    ];
    let deeds = allowed
        .iter()
        .chain(&forbidden)
        .map(|(name, deed)| format!("({deed}) >/dev/null 2>&1 && printf '{name} ' >&2\n"));
    let folder = folder.with("class/spy/r.sh", deeds.collect::<String>() + "exit 1");
    folder.sh("ln -s ../../key/r.sh class/spy/link").exits(0);

    let done = |flag: &str| {
        let rest = "clicks.log active.log --solution-mapper key/m.sh --solution-reducer key/r.sh --feedback f.json";
        folder
            .sh(&format!("PASSWORD=x joinscope check --each 'class/*' --mapper m.sh --reducer r.sh {rest} {flag}"))
            .exits(1);
        let verdict: serde_json::Value = serde_json::from_str(&folder.read("class/spy/f.json")).unwrap();
        verdict["faults"][0]["stderr"].as_str().unwrap().split_whitespace().map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(done(""), allowed.each_ref().map(|(name, _)| *name));
    assert_eq!(done("--unconfined").len(), allowed.len() + forbidden.len());
}
