//! Slips are made in right scripts, and `check` must pass exactly those that brute force finds no wrong run of.
//!
//! The brute force shares nothing with `check`: it has its own inputs, shuffle, right answers and comparison.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::process::{Command, Stdio};

use itertools::Itertools;

use crate::check::{check, solution};
use crate::support::Folder;

/// Each job gets this many mutants with one slip, and a third as many with two. `MUTANTS` and `SEED` give others.
const MUTANTS: u64 = 15;
/// The most lines that a slip lets a key have, and more than that.
const LIMIT: usize = 200;
const CROWD: usize = 250;
const TURNS: [(&str, &str); 6] =
    [(" == ", " != "), (" != ", " == "), (" >= ", " < "), (" <= ", " > "), (" && ", " || "), (" += ", " = ")];

/// Totals or counts of rows, by their other columns.
type Rows = BTreeMap<String, f64>;
/// A key, and the values on each side.
type Key = (&'static str, [Vec<i32>; 2]);

struct Job {
    /// An awk statement on each line. One that ends in `;` may be dropped.
    scripts: [&'static str; 2],
    /// The flags and the text of each input.
    flags: &'static str,
    given: &'static [&'static str],
    /// The first two are tried in every shape. The third shares the first one's group, if the job has groups.
    keys: [&'static str; 3],
    /// The values that a key may have on each side.
    values: [&'static [&'static [i32]]; 2],
    line: fn(side: usize, key: &str, value: i32) -> String,
    answer: fn(&Key) -> Vec<(String, f64)>,
    /// The last column is a total, and not part of a row.
    has_totals: bool,
}

const SEMI_JOIN: Job = Job {
    scripts: [
        r#"{
        if (NF == 5) print $1 "_" $3, "click";
        if (NF == 4) print $1 "_" $4, "active";
        }"#,
        r#"function settle() {
        os = key;
        sub(/.*_/, "", os);
        if (active && clicks) total[os] += clicks;
        clicks = 0;
        active = 0;
        }
        $1 != key {
        settle();
        key = $1;
        }
        {
        seen = 1;
        if ($2 == "click") clicks += 1;
        if ($2 == "active") active += 1;
        }
        END {
        settle();
        for (os in total) print os, total[os];
        }"#,
    ],
    flags: "--job campus",
    given: &["1 a ios 5 x\n2 b android 6 y\n1 a ios 7 z\n", "1 a 20 ios\n2 b 21 android\n"],
    keys: ["7 k ios", "70 k android", "8 k ios"],
    values: [&[&[], &[1], &[1, 1], &[1, 2, 3]], &[&[], &[1], &[1, 2]]],
    line: |side, key, value| {
        if side == 0 { format!("{key} {value} w") } else { key.replace(" k ", &format!(" k {value} ")) }
    },
    answer: |(key, [clicks, active])| {
        vec![(key.rsplit(' ').next().unwrap().into(), (clicks.len() * active.len().min(1)) as f64)]
    },
    has_totals: true,
};

const LEFT_JOIN: Job = Job {
    scripts: [
        r#"{
        split($0, field, ",");
        if (field[3] != "") print field[1], "order", field[2];
        if (field[3] == "") print field[1], "user", field[2];
        }"#,
        r#"function settle() {
        for (i = 1; i <= orders; i++) print key, amount[i], town;
        orders = 0;
        town = "none";
        }
        $1 != key {
        settle();
        key = $1;
        }
        {
        if ($2 == "order") amount[++orders] = $3;
        if ($2 == "user") town = $3;
        }
        END {
        settle();
        delete amount;
        }"#,
    ],
    flags: "--on 1=1 --how left --select left.1,left.2,right.2",
    given: &["u1,15,x\nu2,16,x\nu1,17,x\n", "u1,t1\nu2,t2\n"],
    keys: ["u7", "u70", "u8"],
    values: [&[&[], &[11], &[11, 11], &[11, 12, 13]], &[&[], &[1]]],
    line: |side, key, value| if side == 0 { format!("{key},{value},x") } else { format!("{key},{key}t{value}") },
    answer: |(key, [orders, users])| {
        let town = users.first().map_or("none".into(), |value| format!("{key}t{value}"));
        orders.iter().map(|amount| (format!("{key}\t{amount}\t{town}"), 1.0)).collect()
    },
    has_totals: false,
};

/// Judged by a solution, which is the scripts with no slip.
const MEAN: Job = Job {
    scripts: [
        r#"{
        if ($2 >= 0 && NF == 2) print $1, $2;
        }"#,
        r#"function settle() {
        if (count) print key, count, sum / count;
        sum = 0;
        count = 0;
        }
        $1 != key {
        settle();
        key = $1;
        }
        {
        sum += $2;
        count += 1;
        last = $2;
        }
        END {
        settle();
        }"#,
    ],
    flags: "",
    given: &["oslo 3\nrome 20\noslo -9\nlima 17\nrome 22\n"],
    keys: ["ely", "elys", "rye"],
    values: [&[&[], &[6], &[-1], &[6, 6], &[6, -1, 12, 18]], &[&[]]],
    line: |_, key, value| format!("{key} {value}"),
    answer: |(key, [values, _])| {
        let kept = values.iter().filter(|value| **value >= 0).collect_vec();
        let row = || (format!("{key}\t{}\t{}", kept.len(), kept.iter().copied().sum::<i32>() / kept.len() as i32), 1.0);
        Vec::from_iter((!kept.is_empty()).then(row))
    },
    has_totals: false,
};

/// Every script that is one slip away from `script`.
fn slips(script: &str) -> Vec<String> {
    let lines = script.lines().map(str::trim).collect_vec();
    let with = |index: usize, line: &str| [&lines[..index], &[line], &lines[index + 1..]].concat().join("\n");
    let mut all = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        all.extend(line.ends_with(';').then(|| with(index, "")));
        all.extend(
            TURNS
                .iter()
                .filter(|(old, _)| line.contains(old))
                .map(|(old, new)| with(index, &line.replacen(old, new, 1))),
        );
        if let Some((start, columns)) = line.trim_end_matches(';').split_once("print ") {
            let mut columns = columns.split(", ").collect_vec();
            columns.rotate_left(1);
            all.push(with(index, &format!("{start}print {};", columns.join(", "))));
        }
    }
    let guards = ["repeated[$0]++ { next }".into(), format!("++taken[$1] > {LIMIT} {{ next }}")];
    all.into_iter().chain(guards.map(|guard| format!("{guard}\n{script}"))).collect()
}

fn command(script: &str) -> String {
    format!("awk -v 'OFS=\t' '{script}'")
}

/// Runs scripts, and remembers what they printed. `None` stands for a failure.
#[derive(Default)]
struct Awk(HashMap<(String, String), Option<String>>);

impl Awk {
    fn run(&mut self, script: &str, lines: &[String]) -> Option<String> {
        let input = lines.iter().map(|line| format!("{line}\n")).collect::<String>();
        let run = |(script, input): &(String, String)| {
            let mut awk = Command::new("awk");
            let awk =
                awk.args(["-v", "OFS=\t", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
            let mut child = awk.spawn().unwrap();
            _ = child.stdin.take().unwrap().write_all(input.as_bytes());
            let output = child.wait_with_output().unwrap();
            output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
        };
        if lines.is_empty() {
            Some(input)
        } else {
            self.0.entry((script.into(), input)).or_insert_with_key(run).clone()
        }
    }
}

impl Job {
    /// Two keys with every pair of shapes, a key with very many lines, and three keys.
    fn inputs(&self) -> Vec<Vec<Key>> {
        let shapes = self.values[0]
            .iter()
            .cartesian_product(self.values[1])
            .map(|(left, right)| [left.to_vec(), right.to_vec()]);
        let pairs = shapes.clone().cartesian_product(shapes).map(|(a, b)| vec![(self.keys[0], a), (self.keys[1], b)]);
        let crowd = [vec![6; CROWD], self.values[1].last().unwrap().to_vec()];
        let fullest = self.values.map(|values| values[values.len() - 1].to_vec());
        pairs.chain([vec![(self.keys[0], crowd)], self.keys.map(|key| (key, fullest.clone())).to_vec()]).collect()
    }

    fn is_right(&self, [mapper, reducer]: &[String; 2], awk: &mut Awk) -> bool {
        self.inputs().iter().all(|keys| {
            let file = |side: usize| {
                keys.iter()
                    .flat_map(|(key, values)| values[side].iter().map(move |it| (self.line)(side, key, *it)))
                    .collect_vec()
            };
            let Some(mapped) = [0, 1].iter().map(|side| awk.run(mapper, &file(*side))).collect::<Option<String>>()
            else {
                return false;
            };
            let groups = mapped
                .lines()
                .map(String::from)
                .sorted()
                .into_group_map_by(|line| line.split('\t').next().unwrap().to_owned());
            let groups = groups.into_iter().sorted().map(|(_, lines)| lines).collect_vec();
            let longest = groups.iter().map(Vec::len).max().unwrap_or(0).clamp(1, 5);
            (0..longest).cartesian_product([false, true]).all(|(turn, is_apart)| {
                let turned = groups
                    .iter()
                    .map(|lines| [&lines[turn % lines.len()..], &lines[..turn % lines.len()]].concat())
                    .collect_vec();
                let inputs = if is_apart { turned } else { vec![turned.concat()] };
                let parts: Option<Vec<String>> = inputs.iter().map(|lines| awk.run(reducer, lines)).collect();
                parts.and_then(|parts| self.rows_of(&parts)) == Some(without_zeros(keys.iter().flat_map(self.answer)))
            })
        })
    }

    /// `None` if a part has a total that is no number, or one label twice.
    fn rows_of(&self, parts: &[String]) -> Option<Rows> {
        let row = |line: &str| match self.has_totals {
            true => line.rsplit_once('\t').and_then(|(label, total)| Some((label.to_owned(), total.parse().ok()?))),
            // A missing value may be printed as nothing.
            false => Some((line.strip_suffix('\t').map_or(line.into(), |start| format!("{start}\tnone")), 1.0)),
        };
        let parts: Vec<Vec<(String, f64)>> =
            parts.iter().map(|part| part.lines().map(row).collect()).collect::<Option<_>>()?;
        let are_added = parts.iter().all(|part| part.iter().map(|(label, _)| label).all_unique());
        (are_added || !self.has_totals).then(|| without_zeros(parts.concat()))
    }

    fn judge_mutants(&self) {
        let (right, mut random) = (self.scripts.map(String::from), fastrand::Rng::with_seed(setting("SEED", 1)));
        let near = |[mapper, reducer]: &[String; 2]| {
            let of_mapper = slips(mapper).into_iter().map(|slipped| [slipped, reducer.clone()]);
            of_mapper.chain(slips(reducer).into_iter().map(|slipped| [mapper.clone(), slipped])).collect_vec()
        };
        let (mut singles, count) = (near(&right), setting("MUTANTS", MUTANTS) as usize);
        random.shuffle(&mut singles);
        let pairs = (0..count / 3).map(|_| {
            let first = random.choice(&singles).unwrap();
            random.choice(near(first)).unwrap()
        });
        let mutants =
            pairs.collect_vec().into_iter().chain(singles.into_iter().take(count)).chain([right.clone()]).collect_vec();

        let names = ["left", "right"];
        let folder = names.iter().zip(self.given).fold(Folder::new(), |folder, (name, text)| folder.with(name, text));
        let standard =
            if self.flags.is_empty() { solution(&command(&right[0]), &command(&right[1])) } else { self.flags.into() };
        let (rest, mut awk, mut passed) =
            (format!("{} {standard}", names[..self.given.len()].join(" ")), Awk::default(), 0);
        for mutant in &mutants {
            let (ran, is_right) =
                (check(&folder, &command(&mutant[0]), &command(&mutant[1]), &rest), self.is_right(mutant, &mut awk));
            assert_eq!(ran.code, i32::from(!is_right), "{}\n{}\n{}{}", mutant[0], mutant[1], ran.out, ran.err);
            passed += usize::from(is_right);
        }
        println!("of {} mutants, {passed} are right", mutants.len());
        assert!(passed > 0 && passed < mutants.len() / 2);
    }
}

fn without_zeros(rows: impl IntoIterator<Item = (String, f64)>) -> Rows {
    rows.into_iter().into_grouping_map().sum().into_iter().filter(|(_, total)| *total != 0.0).collect()
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn slips_in_a_semi_join_with_totals() {
    SEMI_JOIN.judge_mutants();
}

#[test]
fn slips_in_a_left_join() {
    LEFT_JOIN.judge_mutants();
}

#[test]
fn slips_in_a_mean_judged_by_a_solution() {
    MEAN.judge_mutants();
}
