//! `joinscope check` on the sample scripts, and on scripts in other styles. Most are awk, which starts quickly.

use itertools::Itertools;
use serde_json::Value;

use crate::support::{ACTIVE, CLICKS, Folder, Ran};

pub const MAP: &str = r#"awk 'NF == 5 { print $1 "_" $3 "\tclick" } NF == 4 { print $1 "_" $4 "\tactive" }'"#;
const SHOP_MAP: &str = r#"awk -F, -v OFS='\t' 'NF == 2 { print $1, 0, $2 } NF == 4 { print $2, 1, $1, $3, $4 }'"#;

pub const WORDS: &str = r#"awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'"#;
pub const ADD: &str = r#"awk 'NR > 1 && $1 != k { print k, n; n = 0 } { k = $1; n += $2 } END { if (NR) print k, n }'"#;

/// A campus reducer that runs `settle` when a key ends, with `n` clicks and `a` active lines, and `end` last.
/// It then prints the totals in `t`.
pub fn reducer(settle: &str, end: &str) -> String {
    format!(
        r#"awk 'function settle() {{ os = k; sub(/.*_/, "", os); {settle}; n = a = 0 }}
        $1 != k {{ settle(); k = $1 }} $2 == "click" {{ n += $3 ? $3 : 1 }} $2 == "active" {{ a++ }}
        END {{ {end}; for (os in t) print os, t[os] }}'"#
    )
}

pub fn right() -> String {
    reducer("if (a) t[os] += n", "settle()")
}

pub fn check(folder: &Folder, mapper: &str, reducer: &str, rest: &str) -> Ran {
    let [mapper, reducer] = [mapper, reducer].map(|script| shlex::try_quote(script).unwrap());
    folder.sh(&format!("joinscope check --format json --mapper {mapper} --reducer {reducer} {rest}"))
}

impl Ran {
    /// Asserts exactly these faults, and returns the verdict.
    #[track_caller]
    pub fn finds(self, kinds: &[&str]) -> Value {
        let verdict: Value = serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:#?}"));
        let found: Vec<_> =
            verdict["faults"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect();
        assert_eq!(found, kinds, "{verdict:#}");
        assert_eq!(verdict["verdict"], if kinds.is_empty() { "pass" } else { "fail" });
        verdict["faults"].as_array().unwrap().iter().for_each(assert_shows_only_its_input);
        self.exits(i32::from(!kinds.is_empty()));
        verdict
    }
}

/// Each line that a reducer reads starts with a word of the input.
fn assert_shows_only_its_input(fault: &Value) {
    let input = fault["input"].as_array().unwrap().iter().map(|line| line["text"].as_str().unwrap()).join("\n");
    let read = fault["reducer_inputs"].as_array().unwrap().iter().flat_map(|text| text.as_str().unwrap().lines());
    for line in read.filter(|line| line.is_ascii() && !line.contains("\\x")) {
        let first_word = line.split(|c: char| !c.is_alphanumeric()).next().unwrap();
        assert!(input.contains(first_word), "{line} in {fault:#}");
    }
}

fn outcomes(verdict: &Value) -> Vec<&str> {
    verdict["trials"].as_array().unwrap().iter().map(|trial| trial["outcome"].as_str().unwrap()).collect()
}

fn smallest_input(verdict: &Value) -> Vec<&str> {
    verdict["faults"][0]["input"].as_array().unwrap().iter().map(|line| line["text"].as_str().unwrap()).collect()
}

#[test]
fn each_sample_script_gets_the_verdict_that_its_list_gives() {
    let folder = Folder::new();
    folder.sh("joinscope generate . --scripts").exits(0);
    let list = folder.read("SCRIPTS.md");
    // A version manager's stand-in for Python starts several times slower than Python.
    let python = folder.sh("python3 -c 'import os, sys; print(os.path.dirname(sys.executable))'").out;
    let run = |command: &str| folder.sh(&format!("PATH={}:$PATH; {} --format json", python.trim(), command.trim()));
    for row in list.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.split('|').map(|cell| cell.replace('`', "")).collect();
        run(&cells[3]).finds(&cells[2].trim().split(", ").filter(|kind| *kind != "pass").collect::<Vec<_>>());
    }
    run(list.split("```").nth(1).unwrap().trim_start_matches("sh")).finds(&[]);
    folder.sh("for script in *.py; do grep -q \"^|.*$script\" SCRIPTS.md || echo $script; done").gives("");
}

#[test]
fn right_scripts_pass_however_they_print() {
    let folder = Folder::new();
    for reducer in [
        right(),
        reducer("if (a) u[os] += n", r#"settle(); print "os,clicks"; for (o in u) printf "%s,%.1f\n", o, u[o]"#),
        reducer(
            "if (a) u[os] += n",
            r#"settle(); printf "{\n \"ios\": %d,\n \"android\": %d\n}", u["ios"], u["android"]"#,
        ),
    ] {
        check(&folder, MAP, &reducer, "").finds(&[]);
        check(&folder, MAP, &reducer, "active.log clicks.log --reducers 6").finds(&[]);
    }
}

#[test]
fn altered_inputs_keep_file_names_and_headers() {
    let folder = Folder::new()
        .with("day/c.csv", format!("student_id,name,os,news_id,keyword\r\n{}", CLICKS.replace('\t', ",")))
        .with("a.csv", format!("student_id,name,age,os\n{}", ACTIVE.replace('\t', ",")));
    let mapper = |is_header: &str| {
        format!(
            r#"awk -F, '{is_header} {{ next }}
            {{ print (ENVIRON["map_input_file"] ~ /^file:.*day.c.csv$/ \
                ? $1 "_" $3 "\tclick" : $1 "_" $4 "\tactive") }}'"#
        )
    };
    check(&folder, &mapper(r#"NR == 1 && ENVIRON["mapreduce_map_input_start"] == 0"#), &right(), "day a.csv")
        .finds(&[]);
    check(&folder, &mapper("NR == 1"), &right(), "day a.csv").finds(&["split-dependent"]);
}

#[test]
fn a_secondary_sort_passes_only_with_its_options() {
    let folder = Folder::new();
    let mapper = SHOP_MAP.replace("$1, 0", "$1, 10").replace("$2, 1,", "$2, 9,");
    let reducer = r#"awk '$2 == 10 { k = $1; c = $3; next } $1 == k { print k, $3, c, $4, $5 }'"#;
    let sort = "--job shop -D stream.num.map.output.key.fields=2 -D mapred.text.key.comparator.options='-k1,1 -k2,2nr' \
                -D mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator";
    let partition =
        "--partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner -D num.key.fields.for.partition=1";
    check(&folder, &mapper, reducer, "--job shop").finds(&["value-order"]);
    check(&folder, &mapper, reducer, sort).finds(&["key-scattered"]);
    check(&folder, &mapper, reducer, &format!("{sort} --reducers 1")).finds(&[]);
    check(&folder, &mapper, reducer, &format!("{sort} {partition}")).finds(&[]);
}

#[test]
fn a_mapper_that_drops_a_side_is_not_right_because_no_line_matches() {
    let folder = Folder::new().with("all", "k1,5\nk2,6\n").with("paid", "k8\nk9\n");
    check(&folder, "grep ,; :", "cat", "all paid --on 1=1 --how anti").finds(&["wrong-result"]);
    check(&folder, "cat", "cat", "all --group-by 1").finds(&["wrong-result"]);
}

#[test]
fn a_mapper_may_read_the_small_side_from_its_file() {
    let mapper = r#"awk 'NR == FNR { on[$1 $4]; next } NF == 5 && ($1 $3) in on { print $3 "\t1" }' active.log -"#;
    check(&Folder::new(), mapper, ADD, "clicks.log active.log").finds(&[]);
    check(&Folder::new(), mapper, &ADD.replace("END {", "END { exit;"), "clicks.log active.log").finds(&["last-key"]);
}

#[test]
fn each_fault_is_named_on_a_smallest_input() {
    let folder = Folder::new();
    let find = |reducer: String, kinds: &[&str]| check(&folder, MAP, &reducer, "--sample generated").finds(kinds);
    assert_eq!(smallest_input(&find(reducer("if (a) t[os] += n", ""), &["last-key"])).len(), 2);
    assert_eq!(smallest_input(&find(reducer("if (a) t[os] += n", "a = 1; settle()"), &["last-key"])).len(), 1);
    assert_eq!(smallest_input(&find(right().replace("n = a = 0", "n = 0"), &["stale-value"])).len(), 2);
    find(right().replace("n = a = 0", "a = 0"), &["stale-value"]);
    for (settle, words) in [
        ("if (a && n) t[os]++", "each key once"),
        ("t[os] += n * a", "the inner join"),
        ("if (n) t[os] += a", "count active lines, not clicks"),
    ] {
        let verdict = find(reducer(settle, "settle()"), &["wrong-result"]);
        assert!(verdict["faults"][0]["message"].as_str().unwrap().contains(words), "{verdict:#}");
        assert_eq!(smallest_input(&verdict).len(), 3);
    }
    find(reducer("if (a && n) t[os]++", ""), &["last-key", "wrong-result"]);
}

#[test]
fn each_of_several_faults_is_found_and_no_hidden_trial_is_ticked() {
    let folder = Folder::new();
    let find = |reducer: String, kinds: &[&str]| check(&folder, MAP, &reducer, "").finds(kinds);
    find(reducer("if (a) t[os] += n", "").replace("n = a = 0", "n = 0"), &["last-key", "stale-value"]);
    find(reducer("if (a && n) print n, os", ""), &["last-key", "not-added", "column-order"]);
    find(right().replace("{ n +=", "&& a { n +=").replace("END { settle()", "END {"), &["last-key", "value-order"]);
    find(right().replace("$1 != k", "NR == 1 { k = $1; next } $1 != k"), &["first-key"]);

    let lossy = find(reducer("if (a) t[os] += n", ""), &["last-key"]);
    assert_eq!(outcomes(&lossy)[2..], ["failed", "failed", "hidden", "hidden", "hidden", "hidden"]);
    assert!(!lossy.to_string().contains("--reducers 1"));
    let broken = check(&folder, MAP, "exit 1", "").finds(&["crash"]);
    assert!(outcomes(&broken)[2..].iter().all(|outcome| *outcome == "not-run"), "{broken:#}");
}

#[test]
fn a_limit_on_a_keys_values_and_a_key_matched_by_its_start_are_found() {
    let (folder, solution) = (Folder::new().with("words", "to be or\nnot to be\n"), solution(WORDS, ADD));
    let limited = right().replace("{ n +=", "&& n < 1000 { n +=");
    check(&folder, MAP, &limited, "").says("a key with a few lines").finds(&["wrong-result"]);
    let by_start = ADD.replace("$1 != k", "index($1, k) != 1").replace("{ k = $1;", "{ if (!n) k = $1;");
    check(&folder, WORDS, &by_start, &format!("words {solution}")).finds(&["stale-value"]);
}

pub fn solution(mapper: &str, reducer: &str) -> String {
    shlex::try_join(["--solution-mapper", mapper, "--solution-reducer", reducer]).unwrap()
}

#[test]
fn a_solution_judges_any_job_on_one_input() {
    let folder = Folder::new().with("t.csv", "city,degrees\nOslo,3\nRome,20\nOslo,4\nLima,17\nRome,21\nRome,21\n");
    let mapper = r#"awk -F, '$1 != "city" { print $1 "\t" $2 }'"#;
    let mean =
        |shown: &str| ADD.replace("n += $2", "n += $2; c++").replace("n = 0", "n = c = 0").replace("print k, n", shown);
    let rest = format!("t.csv {}", solution(mapper, &mean("print k, n / c")));
    assert_eq!(
        check(&folder, mapper, &mean(r#"printf "%s: %.2f\n", k, n / c"#), &rest).finds(&[])["standard"],
        "solution"
    );
    check(&folder, mapper, &mean("print k, int(n / c)"), &rest).finds(&["wrong-result"]);
    check(&folder, mapper, &mean("print n / c, k"), &rest).finds(&["column-order"]);
    check(&folder, mapper, &mean("print n / c, k"), &format!("{rest} --any-column-order")).finds(&[]);
    check(&folder, &mapper.replace(r#"$1 != "city""#, "NR > 1"), &mean("print k, n / c"), &rest)
        .finds(&["split-dependent"]);
    // A mean of means.
    let combiner = format!("{rest} --combiner {}", shlex::try_quote(&mean(r#"print k "\t" n / c"#)).unwrap());
    check(&folder, mapper, &mean("print k, n / c"), &combiner)
        .says("how often the combiner runs")
        .finds(&["wrong-result"]);
    check(&folder, mapper, "cat", &format!("t.csv {}", solution(mapper, "echo oops >&2; exit 3")))
        .refuses("solution's reducer exits");
}

#[test]
fn generated_words_are_letters_and_generated_ties_may_go_either_way() {
    let folder = Folder::new().with("w", "the cat sat on the mat\nthe dog\nis a dog\nnull word count\n");
    let letters = WORDS.replace("{ for", r#"{ gsub(/[^a-z]/, " "); for"#);
    check(&folder, &letters, ADD, &format!("w {}", solution(WORDS, ADD))).finds(&[]);
    let top = |order: &str| format!("{ADD} | sort -k2,2nr {order} | head -n 2");
    let rest = format!("w {}", solution(WORDS, &top("-k1,1")));
    check(&folder, WORDS, &top("-k1,1r"), &rest).finds(&[]);
    check(&folder, WORDS, &top("").replace("2nr", "2n"), &rest).finds(&["wrong-result"]);
    check(&folder, WORDS, ADD, &format!("w {}", solution(WORDS, "cat >/dev/null"))).refuses("result is empty");
}

#[test]
fn a_fault_that_only_resembles_another_is_not_given_its_name() {
    let folder = Folder::new().with("w", "to be or\nnot to be\n");
    let rest = format!("w {}", solution(WORDS, ADD));
    check(&folder, WORDS, &format!("{ADD}; echo done"), &rest).finds(&["wrong-result"]);
    check(&folder, WORDS, r"cat >/dev/null; printf 'to 2\nbe 2\nor 1\nnot 1\n'", &rest)
        .says("by luck")
        .finds(&["wrong-result"]);
    check(&folder, MAP, &reducer("if (a && n) t[os] = n", "settle()"), "")
        .says("do not assign")
        .finds(&["wrong-result"]);
    check(&folder, MAP, &right().replace("t[os] }", "int(t[os] / 2) }"), "").finds(&["wrong-result"]);
}

#[test]
fn a_map_only_job_is_judged_on_what_its_mappers_print() {
    let folder = Folder::new();
    let rest = format!("clicks.log {}", solution("grep -v android; :", "NONE"));
    check(&folder, "awk '$3 == \"ios\"'", "NONE", &rest).finds(&[]);
    check(&folder, "awk '$3 == \"ios\" && !seen[$0]++'", "cat", &format!("{rest} --reducers 0"))
        .finds(&["wrong-result", "split-dependent"]);
}

#[test]
fn a_left_join_may_print_its_own_word_for_a_missing_value_and_its_key_once() {
    let folder = Folder::new()
        .with("o", "user,sum\nu1,5\nu2,6\nu1,7\nu9,8\n")
        .with("u", "user,town\nu1,北京\nu2,北京\nu3,Oslo\n");
    let mapper = r#"awk -F, '$1 != "user" { print $1 "\t" ($2 + 0 ? "o" : "u") "\t" $2 }'"#;
    let reducer = |row: &str| {
        format!(
            r#"awk 'function settle() {{ for (i = 1; i <= n; i++) {row}; n = 0; town = "" }}
            $1 != k {{ settle(); k = $1 }} $2 == "o" {{ sum[++n] = $3 }} $2 == "u" {{ town = $3 }} END {{ settle() }}'"#
        )
    };
    let escaped =
        r#"printf "%s\t[%s, %s]\n", k, sum[i], town == "北京" ? "\"\\u5317\\u4eac\"" : town ? "\"" town "\"" : "null""#;
    for row in [r#"print k "," sum[i] "," (town ? town : "no address")"#, escaped] {
        check(&folder, mapper, &reducer(row), "o u --on user --how left").finds(&[]);
        check(&folder, mapper, &reducer(row), "o u --on user --how left --select user,sum,town").finds(&[]);
    }
    let swapped = reducer(r#"print sum[i] "," k "," town"#);
    check(&folder, mapper, &swapped, "o u --on user --how left").finds(&[]);
    check(&folder, mapper, &swapped, "o u --on user --how left --select user,sum,town").finds(&["column-order"]);
    let stale = reducer(r#"print k "," sum[i] "," town"#).replace(r#"; town = """#, "");
    check(&folder, mapper, &stale, "o u --on user --how left").finds(&["stale-value"]);
}

#[test]
fn options_are_offered_only_if_they_work() {
    let folder = Folder::new();
    let reducer = r#"awk '$2 == 0 { k = $1; c = $3; next } $1 == k { print k, $3, c, $4, $5 }'"#;
    for mapper in [SHOP_MAP.to_owned(), SHOP_MAP.replace("\\t", " ")] {
        let verdict: Value =
            serde_json::from_str(&check(&folder, &mapper, reducer, "--job shop").exits(1).out).unwrap();
        check(&folder, &mapper, reducer, &format!("--job shop {}", verdict["faults"][0]["options"].as_str().unwrap()))
            .finds(&[]);
    }
    // With the tag last, no secondary sort puts the item first.
    let mapper = r#"awk -F, -v OFS='\t' 'NF == 2 { print $1, "x", 0, $2 } NF == 4 { print $2, "x", 1, $1, $3, $4 }'"#;
    let reducer = r#"awk '$3 == 0 { k = $1; c = $4; next } $1 == k { print k, $4, c, $5, $6 }'"#;
    assert!(check(&folder, mapper, reducer, "--job shop").finds(&["value-order"])["faults"][0]["options"].is_null());
}

#[test]
fn evidence_keeps_stderr_and_lists_only_the_rows_that_differ_from_a_file() {
    let folder = Folder::new().with("words", "to be or\nnot to be\n").with("want", "to 2\nbe 2\nor 7\nnot 1\n");
    let verdict =
        check(&folder, WORDS, &format!("echo counting >&2; {ADD}"), "words --expected want").finds(&["wrong-result"]);
    let shown = ["expected", "actual", "stderr"].map(|field| verdict["faults"][0][field].as_str().unwrap());
    assert_eq!(shown, ["or 7\n", "or 1\n", "counting\n"]);
}

#[test]
fn a_key_must_hold_all_of_the_jobs_and_end_at_a_tab() {
    let folder = Folder::new();
    let by_student = r#"awk -v OFS='\t' 'NF == 5 { print $1, $3 } NF == 4 { print $1, "on" }'"#;
    let count = r#"awk '{ if ($2 == "on") on[$1]; else os[NR] = $2; id[NR] = $1 }
        END { for (n in os) if (id[n] in on) t[os[n]]++; for (o in t) print o, t[o] }'"#;
    check(&folder, by_student, count, "").says("one key to lines that do not").finds(&["wrong-result"]);

    // Hadoop ends a line that has no tab with one, and this reducer takes it for part of the tag.
    let (mapper, reducer) = (MAP.replace("\\t", ","), right().replace("awk", "awk -F,"));
    check(&folder, &mapper, &reducer, "").says("work after sort").finds(&["wrong-result", "key-scattered"]);
}

#[test]
fn a_mapper_that_needs_both_files_is_split_dependent() {
    let mapper = r#"awk 'NF == 4 { on[$1 $4] } NF == 5 && ($1 $3) in on { print $3 "\t1" }'"#;
    check(&Folder::new(), mapper, ADD, "").says("as after cat").finds(&["split-dependent"]);
}

#[test]
fn a_combiner_must_bear_running_twice() {
    let folder = Folder::new();
    let combiner = |adds| {
        format!(
            r#"--combiner "awk '{{ n[\$1 \"\t\" \$2] += {adds} }} END {{ for (k in n) print k \"\t\" n[k] }}' | sort""#
        )
    };
    check(&folder, MAP, &right(), &combiner(r"\$3 ? \$3 : 1")).finds(&[]);
    check(&folder, MAP, &right(), &combiner("1")).says("how often the combiner runs").finds(&["wrong-result"]);
}

#[test]
fn files_that_fit_no_job_are_checked_for_consistency_or_against_a_file() {
    let folder =
        Folder::new().with("v", "a,5\nb,7\na,1\nc,2\nd,9\n").with("s", "a,x\nb,y\nd,x\n").with("want", "x,15\ny,7\n");
    let mapper = r"tr , '\t'";
    let reducer = |end| {
        format!(
            "awk '$1 != k {{ if (c) t[c] += n; k = $1; c = n = 0 }}
            {{ if ($2 + 0) n += $2; else c = $2 }} END {{ {end}; for (c in t) print c, t[c] }}'"
        )
    };
    let (right, lossy) = (reducer("if (c) t[c] += n"), reducer(""));
    assert_eq!(check(&folder, mapper, &right, "v s").finds(&[])["standard"], "consistency");
    check(&folder, mapper, &right, "v s --expected want").finds(&[]);
    check(&folder, mapper, &right, "v s --on 1=1 --group-by right.2 --sum left.2").finds(&[]);
    check(&folder, mapper, &lossy, "v s").finds(&["last-key"]);
    check(&folder, mapper, &lossy, "v s --expected want").finds(&["last-key"]);
    check(&folder, mapper, &right.replace("n += $2", "n++"), "v s --expected want").finds(&["wrong-result"]);
}

#[test]
fn a_difference_on_dirty_lines_is_a_note() {
    let folder = Folder::new().with("c", format!("{CLICKS}11\tlin\tAndroid\t509\t学费\n"));
    check(&folder, MAP, &right(), "c active.log").says("c:9").finds(&[]);
}

#[test]
fn a_large_input_is_checked_to_its_last_line() {
    let folder = Folder::new();
    folder.sh("joinscope generate . --lines 16000 && printf '1\\tx\\tios\\t1\\tboom\\n' >> file1.log").exits(0);
    let mapper = MAP.replace("NF == 5", "/boom/ { exit 3 } NF == 5");
    check(&folder, &mapper, &right(), "file1.log file2.log --quick").says("on a sample").finds(&[]);
    let verdict = check(&folder, &mapper, &right(), "file1.log file2.log").finds(&["crash"]);
    assert_eq!(verdict["faults"][0]["input"][0]["line"], 16_001);
}

#[test]
fn a_script_that_misbehaves_is_a_named_fault() {
    let folder = Folder::new();
    check(&folder, "yes", "cat", "").says("floods its output").finds(&["crash"]);
    check(&folder, "cat; yes 2017 | head -n 100000", "echo android 3", "").says("before it has read").finds(&["crash"]);
    check(&folder, MAP, "for n in $(seq 100); do sleep 5 & done; wait", "")
        .says("too many processes")
        .finds(&["crash"]);
    check(&folder, MAP, r"cat >/dev/null; printf '\377\n'", "").says("not text").finds(&["wrong-result"]);
    check(&folder, "no-such-mapper", "cat", "").says("not found").finds(&["crash"]);
    let picky = reducer("if (a) t[os] += n", "if (!NR) exit 1; settle()");
    check(&folder, MAP, &picky, "--reducers 6").says("Given no lines").finds(&["crash"]);
}

#[test]
fn scripts_that_cannot_start_get_hints() {
    let folder = Folder::new().with("crlf", "#!/bin/sh\r\ncat\r\n").with("old.py", "print “a”\n");
    folder.sh("chmod +x crlf").exits(0);
    check(&folder, "./crlf", "cat", "").says("ends in CRLF").finds(&["crash"]);
    check(&folder, "python3 old.py", "cat", "").says("curly quotes").says("Python 2").finds(&["crash"]);
}

/// A command with `;` goes through the shell each time, and one without is forked from a Python that is kept.
#[test]
fn a_forked_python_script_behaves_as_one_started_afresh() {
    let report = r#"
import atexit, os, sys
import json
atexit.register(lambda: sys.stderr.write("at exit\n"))
with open("/dev/stdin") as lines:
    first = lines.read().split()[0]
facts = [__name__, __file__, sys.argv, sys.path[0], sorted(globals()), getattr(json, "is_own", 0), os.environ["mapred_task_id"]]
sys.stderr.write(repr(facts) + "\n")
"#;
    let scripts = [
        format!("{report}int('x')"),
        format!("{report}sys.exit('no')"),
        format!("{report}sys.stderr.flush(); os._exit(7)"),
        "print(1 +".into(),
    ];
    for (script, own_module) in scripts.iter().cartesian_product(["other.py", "json.py"]) {
        let folder = Folder::new().with("lib/r.py", script).with(&format!("lib/{own_module}"), "is_own = 1");
        let [forked, afresh] = ["python3 lib/r.py 'a b'", ":; exec python3 lib/r.py 'a b'"].map(|command| {
            let fault = check(&folder, MAP, command, "").finds(&["crash"])["faults"][0].take();
            [fault["message"].clone(), fault["stderr"].clone()]
        });
        assert_eq!(forked, afresh);
    }
}

#[test]
fn nothing_outlives_a_timeout_or_a_signal() {
    let folder = Folder::new();
    let hanging = "sleep 60 & echo $! >> pids; wait";
    let survivors = "sleep 0.3; test -s pids && ! ps -o stat= -p \"$(paste -sd, pids)\" | grep -v Z";
    check(&folder, hanging, "cat", "--timeout 0.3").finds(&["timeout"]);
    folder.sh(survivors).gives("");
    let start = format!(
        "rm pids; joinscope check --mapper '{hanging}' --reducer cat & until test -s pids; do sleep 0.05; done"
    );
    folder.sh(&format!("{start}; kill $!; wait $!; {survivors}")).gives("");
}

#[test]
fn the_text_shows_each_stage_within_80_columns() {
    let lossy = reducer("if (a) t[os] += n", "");
    let ran =
        Folder::new().with("m", MAP).with("r", lossy).sh("joinscope check --mapper 'sh m' --reducer 'sh r'").exits(1);
    assert!(ran.out.lines().all(|line| joinscope::text::width(line) <= 80), "{}", ran.out);
    ran.says("file2.log:1  20170001 xiaoming 20 android").says("Reducer reads").says(r#"{"android": 1, "ios": 0}"#);
}
