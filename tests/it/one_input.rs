//! One input, and the measures and periods that total it.

use std::collections::BTreeMap;

use itertools::Itertools;
use joinscope::engine::Origin;

use crate::driver::{Explorer, launch};
use crate::support::Folder;

const SALES: &str = "\
at,shop,amount
2024-03-30T23:10:00+00:00,north,1.50
2024-03-31T00:59:59+00:00,south,
2024-03-31T09:00:00+08:00,north,-4.00
2024-03-31T23:30:00+00:00,north,10.25
2024-04-01T00:00:00+00:00,west,2.00
";

fn sales() -> Folder {
    Folder::new().with("sales.csv", SALES)
}

/// Three days of requests. Every seventh fails, and so does each one at 14:00 on the second day.
pub fn access_log() -> String {
    let line = |number: u32| {
        let (day, hour, minute) = (1 + number / 240, number / 10 % 24, number % 10 * 6);
        let is_failure = (number.is_multiple_of(7) && hour > 5) || (day, hour) == (2, 14);
        let (path, status) = if is_failure { ("pay", 502) } else { ("home", 200) };
        let request = format!("\"GET /{path} HTTP/1.1\" {status} {}", number * 37 % 900);
        format!(
            "192.0.2.{} - - [{day:02}/Mar/2024:{hour:02}:{minute:02}:00 +0000] {request} \"-\" \"curl/8\"\n",
            number % 50
        )
    };
    (0..720).map(line).collect()
}

#[test]
fn measures_pass_over_missing_values() {
    sales()
        .sh("joinscope run sales.csv --group-by shop --count --min amount --max 3")
        .gives("north\t3\t-4.00\t10.25\nsouth\t1\t\t\nwest\t1\t2.00\t2.00\n");
    let averages = sales().sh("joinscope run sales.csv --group-by shop --avg amount").exits(0).out;
    let averages = averages.lines().map(|line| line.split_once('\t').unwrap().1.parse::<f64>().ok()).collect_vec();
    assert_eq!(averages, [Some(2.58333333), None, Some(2.0)]);
}

#[test]
fn times_are_grouped_as_instants_in_one_zone() {
    for (flags, totals) in [
        ("day:at", "2024-03-30\t1\n2024-03-31\t3\n2024-04-01\t1\n"),
        ("month:at --timezone -03:00", "2024-03\t5\n"),
        // Clocks in London went forward at 01:00 UTC on 31 March.
        (
            "hour:at --timezone Europe/London",
            "2024-03-30 23:00\t1\n2024-03-31 00:00\t1\n2024-03-31 02:00\t1\n2024-04-01 00:00\t1\n2024-04-01 01:00\t1\n",
        ),
    ] {
        sales().sh(&format!("joinscope run sales.csv --group-by {flags}")).gives(totals);
    }
    let query = "select date_trunc('day', \\\"at\\\"), count(*) from l group by 1 order by 1";
    sales()
        .sh(&format!("joinscope sql \"{query}\" sales.csv --timezone Europe/London"))
        .gives("2024-03-30\t1\n2024-03-31\t2\n2024-04-01\t2\n");
    sales().sh("joinscope run sales.csv --group-by hour:shop").refuses("shop");
    sales().sh("joinscope run sales.csv --group-by week:at").refuses("the periods are minute, hour");
}

#[test]
fn totals_equal_a_naive_model_however_they_are_computed() {
    let mut random = fastrand::Rng::with_seed(15);
    let rows = (0..30_000).map(|_| (random.u32(..4000), random.i64(-500..500))).collect_vec();
    let text = rows.iter().map(|(group, n)| format!("g{group:04},{n}\n")).join("");
    let mut groups = BTreeMap::<_, Vec<i64>>::new();
    rows.iter().for_each(|(group, n)| groups.entry(*group).or_default().push(*n));
    let line = |(group, all): (&u32, &Vec<i64>)| {
        let (least, most) = all.iter().minmax().into_option().unwrap();
        format!("g{group:04}\t{}\t{least}\t{most}\n", all.iter().sum::<i64>())
    };
    let (folder, job) = (Folder::new().with("t.csv", format!("g,n\n{text}")), "--group-by g --sum n --min n --max n");
    let expected = groups.iter().map(line).join("");
    folder.sh(&format!("joinscope run t.csv {job}")).gives(&expected);
    folder.sh(&format!("cat t.csv | joinscope run - {job} --threads 1")).gives(&expected);
    let stages = "joinscope map JOB < t.csv | LC_ALL=C sort | joinscope combine JOB | joinscope reduce JOB";
    folder.sh(&format!("joinscope run t.csv {job} --save-job j.toml > /dev/null")).exits(0);
    folder.sh(&stages.replace("JOB", "--job j.toml")).gives(&expected);
    let top = groups.iter().sorted_by_key(|(_, all)| -all.iter().sum::<i64>()).take(5).map(line).join("");
    folder.sh("joinscope run t.csv --job j.toml --top 5").gives(&top);
}

#[test]
fn every_step_and_command_speaks_of_one_input() {
    for job in ["--group-by shop --avg amount", "--group-by hour:at --reducers 2", "--count", "--select shop"] {
        let told =
            sales().sh(&format!("joinscope trace sales.csv {job} && joinscope problems sales.csv {job}")).exits(0).out;
        assert!(["flag", "partner", "right"].iter().all(|word| !told.contains(word)), "{told}");
    }
    sales().sh("joinscope explain north sales.csv --group-by shop").exits(0).says("adds 3 lines to north");
    let folder = sales();
    let mut explorer = Explorer::open(launch(Origin::Path(folder.path("sales.csv"))));
    for keys in ["j f", "f", "f", "f", "f", "4 >", "5 w Enter", "Esc i", "s", "3 +", "6", "7 Enter"] {
        explorer.press(keys).lacks("internal error").lacks("flag");
    }
}

#[test]
fn a_file_joins_with_itself_when_it_is_named_twice() {
    let folder = Folder::new().with("staff.csv", "id,name,boss\n1,Ann,\n2,Bo,1\n3,Cy,1\n");
    folder.sh("joinscope run staff.csv staff.csv --on boss=id --select l.name,r.name").gives("Bo\tAnn\nCy\tAnn\n");
    folder.sh("joinscope run staff.csv --on boss=id").refuses("name it twice");
}

#[test]
fn sql_takes_more_tables_and_a_file_and_accounts_for_each() {
    let folder = sales()
        .with("shops.jsonl", "{\"shop\":\"north\",\"site\":{\"town\":\"York\"}}\n{\"shop\":\n{\"shop\":\"east\"}\n")
        .with("q.sql", "\u{feff}-- by town\nselect site.town, sum(amount)\nfrom l join s using (shop) group by 1;\n");
    folder
        .sh("joinscope sql -f q.sql sales.csv --table s=shops.jsonl")
        .exits(1)
        .prints("York\t7.75\n")
        .says("shops.jsonl:2");
    folder.sh("joinscope sql -f q.sql sales.csv --table l=shops.jsonl").refuses("a table l already");
    folder.sh("joinscope sql -f q.sql sales.csv --table s=shops.jsonl -o shops.jsonl").refuses("shops.jsonl");
    folder.sh("joinscope sql -f q.sql sales.csv --table s=shops.jsonl -o q.sql").refuses("replace the query");
    folder.sh("joinscope sql 'select * from joined' sales.csv").refuses("the tables are l, problems");
}

#[test]
fn the_footer_leads_to_the_lines_of_the_worst_hour() {
    let folder = Folder::new().with("access.log", access_log());
    let mut explorer = Explorer::open(launch(Origin::Path(folder.path("access.log"))));
    explorer.shows("K keep only").press("K").shows("▸ status>=500 server errors").press("Enter");
    explorer.shows("peak 10 at 2024-03-02 14:00").shows("p peak").press("p").shows("▸ 2024-03-02 14:00 10");
    explorer.press("Enter").shows("Lines behind 2024-03-02 14:00").shows("GET /pay HTTP/1.1 502");
    explorer.press("Esc !").shows("--group-by=hour:time").shows("status>=500");
}

#[test]
fn a_change_that_fails_leaves_the_job_as_it_was() {
    let folder = sales();
    let mut explorer = Explorer::open(launch(Origin::Path(folder.path("sales.csv"))));
    explorer
        .press("b G Enter")
        .enter("shop")
        .shows("north 3")
        .press("m G Enter")
        .enter("max:amount")
        .shows("north 10.25");
    explorer.press("b G Enter").enter("town").shows("no column town").shows("north 10.25");
    explorer.press("z").lacks("Lines behind").press("Esc").shows("Lines behind north");
}
