//! The user's own scripts through `run`, `trace` and `check`, against what a shell pipeline gives.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, TOTALS, word_count};

fn steps(folder: &Folder, arguments: &str) -> Vec<Value> {
    let ran = folder.sh(&format!("joinscope trace {arguments} --format jsonl"));
    assert_ne!(ran.code, 2, "{ran:#?}");
    ran.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn column(steps: &[Value], field: &str) -> Value {
    steps.iter().map(|step| step.pointer(field).cloned().unwrap_or_default()).collect()
}

fn sorted(text: &str) -> Vec<&str> {
    text.lines().sorted().collect()
}

#[test]
fn run_and_a_recording_give_what_a_pipeline_gives() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..12 {
        let mut text = || -> String {
            (0..random.usize(..40)).filter_map(|_| random.choice(["a ", "b ", "ab ", "学 ", "\n", "\n"])).collect()
        };
        let folder = word_count().with("in/1", text() + "a\n").with("in/2", text() + "\n").with("3", text());
        let (has_combiner, is_chain) = (round % 2 == 0, round % 3 == 0);
        let count = "python3 words.py | LC_ALL=C sort | python3 add.py";
        let again = if is_chain { " | awk -f flip.awk | LC_ALL=C sort | python3 add.py" } else { "" };
        let expected = folder.sh(&format!("cat in/* 3 | {count}{again}")).exits(0).out;
        let job = format!(
            "in 3 --maps {} --reducers {} --mapper 'python3 words.py' {} --reducer 'python3 add.py' {}",
            random.u32(1..6),
            random.u32(1..5),
            if has_combiner { "--combiner 'python3 add.py'" } else { "" },
            if is_chain { "--mapper 'awk -f flip.awk' --reducer 'python3 add.py'" } else { "" },
        );
        let ran = folder.sh(&format!("joinscope run {job}")).exits(0).out;
        assert_eq!(sorted(&ran), sorted(&expected), "{job}");
        let steps = steps(&folder, &job);
        let last = steps.iter().filter(|step| step["stage"] == "reduce" && step["job"] == usize::from(is_chain));
        let recorded = last.flat_map(|step| step["printed"].as_array().unwrap()).map(|line| line.as_str().unwrap());
        assert_eq!(recorded.collect_vec(), ran.lines().collect_vec(), "{job}");
        assert_eq!(steps.iter().any(|step| step["stage"] == "combine"), has_combiner);
    }
}

#[test]
fn run_takes_samples_pipes_formats_and_a_number_of_reducers_for_each_job() {
    let folder = word_count();
    folder.sh("joinscope generate lab --scripts").exits(0);
    let campus = "--mapper lab/campus_mapper.py --reducer lab/campus_reducer.py";
    folder.sh(&format!("joinscope {campus}")).gives("{\"android\": 3, \"ios\": 2}\n");
    folder.sh(&format!("cat clicks.log | joinscope run - <(cat active.log) {campus}")).gives(TOTALS);
    folder
        .sh(r"printf '=1\tx\ty\nb\n' | joinscope run - --mapper cat --reducers 0 --format csv")
        .gives("key,value\n'=1,\"x\ty\"\nb,\n");
    let parts = |counts: [u32; 2]| {
        let job = |count| format!("--mapper cat --reducer 'cat; echo part' --reducers {count}");
        folder.sh(&format!("seq 50 | joinscope run - {} | grep -c part", counts.map(job).join(" "))).out
    };
    assert_eq!([parts([3, 1]), parts([2, 3])], ["4\n", "5\n"]);
}

#[test]
fn what_would_be_ignored_or_lost_is_refused() {
    let folder = word_count();
    let run = |rest: &str| folder.sh(&format!("joinscope run text {rest}"));
    run("--mapper cat").refuses("name the --reducer");
    run("--mapper cat --reducer cat --reducer sort").refuses("each --mapper starts a job");
    run("--mapper cat --reducer cat --count").refuses("leave out --on");
    run("--mapper cat --reducer cat --header").refuses("as they are written");
    run("--mapper cat --reducer cat --save-job j").refuses("never holds scripts");
    run("--mapper 'python3 words.py' --reducer cat -o words.py").refuses("one of the inputs");
    run("--mapper cat --reducer cat -o text").refuses("one of the inputs");
    run("active.log --reducers 0").refuses("a join needs a reducer");
    run("--mapper cat --reducer 'exit 3' -o out").refuses("exits with status 3");
    run("--mapper 'sleep 60' --reducer cat --timeout 0.2").refuses("nothing for 0.2 s");
    run(r#"--mapper "yes $(printf %9000s)" --reducer NONE --mapper cat --reducer NONE -D a=b"#).refuses("floods");
    assert!(!folder.path("out").exists() && !folder.path("j").exists());
    folder.sh("printf 'on = \"1=1\"\nmapper = \"touch ran\"\n' > j.toml; joinscope run --job j.toml clicks.log active.log").exits(2);
    assert!(!folder.path("ran").exists());
}

const WORDS_IN_C: &str = r#"#include <stdio.h>
#include <string.h>
int main(int count, char **arguments) {
    static char line[9000], buffer[1 << 16];
    if (count > 1) setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    while (fgets(line, sizeof line, stdin)) {
        for (char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n")) printf("%s\t1\n", word);
        fputs("done\n", stderr);
    }
}"#;

#[test]
#[cfg(target_os = "linux")]
fn each_line_gets_what_it_alone_makes_any_program_print() {
    let lines =
        ["to be or".into(), String::new(), "\u{4}a \u{16}b\u{7f} \u{3}".into(), "x".repeat(5000), "学 to".into()];
    let folder = Folder::new().with("in", lines.join("\n") + "\n").with("words.c", WORDS_IN_C);
    folder.sh("cc words.c -o words").exits(0);
    for mapper in [
        r#"awk "{ for (i = 1; i <= NF; i++) print \$i; system(\"echo done >&2\") }""#,
        r#"while read -r line; do sleep 0.02; echo "$line" | tr a-z A-Z; echo done >&2; done"#,
        "./words",
        "./words with-a-buffer-of-its-own",
    ] {
        let steps = steps(&folder, &format!("in --mapper '{mapper}' --reducer NONE"));
        let alone = (1..=lines.len())
            .map(|number| json!(folder.sh(&format!("sed -n {number}p in | {mapper}")).out.lines().collect_vec()));
        assert_eq!(column(&steps, "/printed"), alone.chain([json!([])]).collect::<Value>(), "{mapper}");
        assert_eq!(column(&steps[..lines.len()], "/stderr"), json!(vec![["done"]; lines.len()]), "{mapper}");
    }
    let at_the_end = steps(&folder, "in --mapper 'sed s/^/z/' --reducer sort");
    assert!(
        at_the_end.iter().all(|step| step["stage"] == "map" || step["read"].is_null() || step["printed"] == json!([]))
    );
    let on_a_terminal = steps(&folder, "in --mapper 'test -t 1 && echo terminal; head -n 1' --reducer NONE");
    assert_eq!(column(&on_a_terminal, "/printed")[0], json!(["to be or"]));
}

/// Each prints a line's first word, and counts the lines in `seen`.
const WAYS_TO_READ: [&str; 11] = [
    "for line in sys.stdin: take(line)",
    "for line in sys.stdin.readlines(): take(line)",
    "lines = sys.stdin.readlines()\nfor index, line in enumerate(lines[:]): take(lines[index])",
    "for line in sys.stdin.read().splitlines(): take(line)",
    "for line in sys.stdin.read().strip().split('\\n'): take(line)",
    "import fileinput\nfor line in fileinput.input(): take(line)",
    "import csv\nfor row in csv.reader(sys.stdin, delimiter=' '): take(row[0])",
    "import itertools\nfor _, lines in itertools.groupby(sys.stdin, len):\n    for line in lines: take(line)",
    "for line in iter(sys.stdin.readline, ''): take(line)",
    "import codecs\nfor line in codecs.getreader('utf-8')(getattr(sys.stdin, 'buffer', sys.stdin)): take(line)",
    "import io\nif str is bytes: reload(sys)\nelse: sys.stdin, sys.stdout = [io.TextIOWrapper(it.buffer) for it in (sys.stdin, sys.stdout)]\nfor line in sys.stdin: take(line)",
];

fn python_is_followed(python: &str) {
    let start = "import sys\nseen = 0\ndef take(line):\n    global seen\n    seen += 1\n    print(line.split()[0])\n";
    let record = |script: &str| {
        let folder = Folder::new()
            .with("in", "a 1\nb 2\n学 3\n".replace('学', if script.contains("codecs") { "c" } else { "学" }));
        steps(&folder.with("m.py", script), &format!("in --mapper '{python} -u m.py' --reducer NONE --timeout 3"))
    };
    for way in WAYS_TO_READ {
        let steps = record(&format!("{start}{way}\nprint('end')"));
        assert_eq!(
            column(&steps, "/printed"),
            json!([["a"], ["b"], [if way.contains("codecs") { "c" } else { "学" }], ["end"]]),
            "{way}"
        );
        assert_eq!(column(&steps, "/variables/seen"), json!(["1", "2", "3", "3"]), "{way}");
        assert!(steps[1]["lines_run"].as_array().unwrap().starts_with(&[json!(5), json!(6)]), "{way}");
    }

    let steps = record(
        "import sys\nclass Loud(object):\n    def __repr__(self): print('repr')\nloud = Loud(); loud.n = 1\n\
         many = list(range(10**6)); by_size = dict.fromkeys(many, 0)\n\
         def main():\n    for line in sys.stdin:\n        size = len(line); by_size[size] += 1\n\
         \x20       if line[0] > 'b': 1 // 0\nmain()",
    );
    assert_eq!(column(&steps, "/printed"), json!([[], [], []]));
    assert_eq!(steps[1]["variables"]["loud"], "Loud(n=1)");
    assert_eq!(steps[1]["variables"]["many"], "<1,000,000 items> [0, 1, 2, ..., 999997, 999998, 999999]");
    assert_eq!(steps[1]["variables"]["by_size"], "<1,000,000 items> {4: 2, ...}");
    assert_eq!(
        (&steps[2]["variables"]["line"], &steps[2]["failure"]),
        (&json!("'学 3\\n'"), &json!("exits with status 1"))
    );
    assert!(steps[2]["stderr"].to_string().contains("ZeroDivisionError"));

    let own_file = "import os, sys\nassert isinstance(sys.stdin, type(sys.__stdin__))\nout = os.fdopen(1, 'w', 9999)\n\
                    for line in sys.stdin: out.write(line[-2:])";
    assert_eq!(column(&record(own_file), "/printed"), json!([["1"], ["2"], ["3"], []]));
    let fails_if_watched = "import marshal, sys\nprint(len(marshal.loads(marshal.dumps(sys.stdin.readlines()))))";
    assert_eq!(column(&record(fails_if_watched), "/printed"), json!([[], [], [], ["3"]]));

    let steps = record("import sys, time\nfor line in sys.stdin:\n    time.sleep(60 * (line[0] == 'b'))");
    assert_eq!(column(&steps, "/failure"), json!([null, "is still running after 3.0 s"]));
    assert_eq!(steps[1]["variables"]["line"], "'b 2\\n'");
}

#[test]
fn python_3_is_followed_however_it_reads() {
    python_is_followed("python3");
}

#[test]
#[ignore = "needs PYTHON2 to name a python2.7"]
fn python_2_is_followed_however_it_reads() {
    python_is_followed(&std::env::var("PYTHON2").unwrap());
}

#[test]
fn a_script_that_floods_or_prints_no_text_is_a_step_and_reaches_the_terminal_as_text() {
    let folder =
        word_count().with("flood.py", "import sys\nfor line in sys.stdin:\n    while 'not' in line: print('x' * 999)");
    let steps = steps(&folder, "text --mapper 'python3 flood.py' --reducer cat");
    assert_eq!(column(&steps, "/stage"), json!(["map", "map"]));
    assert!(steps[1]["failure"].as_str().unwrap().starts_with("floods"));
    let job = r#"text --mapper "printf '\033[2J\377\n'; printf '\033[1m' >&2; exit 1" --reducer cat"#;
    let ran = folder.sh(&format!("joinscope trace {job}")).exits(1).says(r"^[[2J\xFF").says("status 1: ^[[1m");
    assert!(!(ran.out + &ran.err).contains('\x1b'));
}

#[test]
fn the_recorders_own_notes_are_no_flood() {
    let script = "import sys\nfor line in sys.stdin:\n    globals().update(('v%d' % n, line * 99) for n in range(60))";
    let folder = Folder::new().with("m.py", script);
    folder
        .sh("seq 1000 | joinscope trace - --mapper 'python3 m.py' --reducer NONE --format jsonl | wc -l")
        .gives("1001\n");
}

#[test]
fn of_a_large_input_whole_keys_are_recorded_or_else_the_line_that_fails() {
    let mut random = fastrand::Rng::with_seed(2);
    let text: String = (0..60_000).map(|_| format!("w{} hot\n", random.u32(..3000))).collect();
    let folder = word_count().with("large", &text).with("flawed", format!("{text}oops\n{text}"));
    let job = "--mapper 'python3 words.py' --reducer 'python3 add.py'";
    let all = folder.sh(&format!("joinscope run large {job}")).exits(0).out;
    let steps_of_sample = steps(&folder, &format!("large {job}"));
    let reducing = steps_of_sample.iter().filter(|step| step["stage"] == "reduce");
    let totals = reducing.flat_map(|step| step["printed"].as_array().unwrap()).collect_vec();
    assert!((100..3000).contains(&totals.len()), "{}", totals.len());
    assert!(totals.iter().all(|total| all.lines().contains(&total.as_str().unwrap())));
    folder.sh(&format!("joinscope trace large {job} > /dev/null")).says("whole keys").says("of 60,000 lines");

    let folder = folder.with("second.py", "import sys\nfor line in sys.stdin: print(line.split()[1])");
    let steps = steps(&folder, "flawed --mapper 'python3 second.py' --reducer cat");
    assert_eq!(
        steps.last().map(|step| (&step["read"], &step["failure"])),
        Some((&json!("oops"), &json!("exits with status 1")))
    );
}

#[test]
fn check_takes_chains_splits_many_inputs_and_a_streaming_command() {
    let folder = word_count().with("more", "be so\n").with("most", "so or so\nto\n");
    folder.sh("head -n -2 add.py > unflushed.py").exits(0);
    let solution = "--solution-mapper 'python3 words.py' --solution-reducer 'python3 add.py'";
    let chain = |last: &str| {
        folder.sh(&format!(
            "joinscope check text more most --maps 3 --mapper 'python3 words.py' --reducer 'python3 add.py' --mapper 'awk -f flip.awk' \
             --reducer '{last}' {solution} --solution-mapper 'awk -f flip.awk' --solution-reducer 'python3 add.py'"
        ))
    };
    chain("python3 add.py").exits(0);
    chain("python3 unflushed.py").exits(1);
    chain("exit 4").exits(1).says("reducer of job 2 exits with status 4");
    let streaming = |reducer: &str| {
        folder.sh(&format!("joinscope streaming -input text -output o -mapper 'python3 words.py' --check {solution} -reducer 'python3 {reducer}' -file add.py"))
    };
    streaming("add.py").exits(0).says("PASS");
    streaming("unflushed.py").exits(1).says("last-key");
    assert!(!folder.path("o").exists());
}
