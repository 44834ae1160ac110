//! `joinscope sql`, and the library that the explorer shares with it.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use itertools::Itertools;
use joinscope::engine::BoundJob;
use joinscope::input::{Progress, ScanOptions, Source};
use joinscope::job::{Job, Pair, Side};
use joinscope::query::{Answer, Database, QueryError, quoted_name, quoted_text};
use joinscope::tui::History;

use crate::support::{ACTIVE, CLICKS, Folder, Ran};

const ORDERS: &str = "\
id,shop,n,price,item
1,x,5,1.10,apple
2,x,-7,2.25,Banana
2,y,5,0.10,a.c
3,,,0.20,学费x
,z,0,-2.50,it's
";
const LIMITS: &str = "id,shop,most\n1,x,3\n2,y,10\n5,,5\n,x,7\n";

fn open(job: Job, left: &str, right: &str) -> Database {
    let sources = Pair::new(("left.csv", left), ("right.csv", right));
    let sources = Pair::from_fn(|side| vec![Source::in_memory(sources[side].0, sources[side].1.as_bytes())]);
    Database::new(Arc::new(BoundJob::new(job, &sources).unwrap()))
}

pub fn on_id(left: &str, right: &str) -> Database {
    open(Job { on: "id".into(), ..Job::default() }, left, right)
}

fn campus() -> Database {
    open(Job::load("campus").unwrap(), CLICKS, ACTIVE)
}

#[track_caller]
fn answer(database: &Database, sql: &str) -> Answer {
    database.run(sql, &Arc::default()).unwrap_or_else(|error| panic!("{sql}: {error}"))
}

/// Rows are parted by `;` and values by a space. A null is `-`.
#[track_caller]
pub fn check(database: &Database, cases: &[(&str, &str)]) {
    for (sql, expected) in cases {
        let rows = answer(database, sql).rows(0..usize::MAX);
        let shown = rows.iter().map(|row| row.iter().map(|value| value.as_deref().unwrap_or("-")).join(" ")).join("; ");
        assert_eq!(shown, *expected, "{sql}");
    }
}

#[track_caller]
fn fault(database: &Database, sql: &str) -> QueryError {
    database.run(sql, &Arc::default()).err().unwrap_or_else(|| panic!("{sql} ran")).downcast().unwrap()
}

fn sql(folder: &Folder, query: &str, flags: &str) -> Ran {
    folder.sh(&format!("joinscope sql {} clicks.log active.log {flags}", shlex::try_quote(query).unwrap()))
}

#[test]
fn the_tables_are_the_sides_the_join_its_keys_and_its_problems() {
    let database = open(Job::load("campus").unwrap(), &format!("{CLICKS}11\tlin\tIOS\t9\tx\nbroken\n"), ACTIVE);
    check(
        &database,
        &[
            ("select count(*) from clicks", "9"),
            ("select * from r where age > 20", "15 tao 21 ios"),
            ("select _file, _line from r where age > 20", "right.csv 3"),
            ("select os, count(*) from joined group by os", "android 4; ios 1"),
            ("select kind, severity, count(*) from problems group by all", "too-few-fields error 1"),
            ("select os, _line from L where news_id = 9", "ios 9"),
            ("select * from keys where left_lines = 0 or left_lines > 1 order by 1", "11 android 4 1 1; 15 ios 0 1 1"),
            ("select side, _line, severity, kind, text from problems", "left 10 error too-few-fields broken"),
        ],
    );
}

#[test]
fn joined_follows_the_job() {
    let job =
        Job { on: "id".into(), how: joinscope::job::How::Full, filters: vec!["left.shop!=x".into()], ..Job::default() };
    check(
        &open(job, ORDERS, LIMITS),
        &[
            ("select count(*) from l", "3"),
            (
                "select item, shop_right, _line from joined order by 3, most",
                "a.c y 4; 学费x - 5; it's - 6; - x -; - - -; - x -",
            ),
        ],
    );
    let shop = open(Job::load("shop").unwrap(), "1,7,1,08\n2,7,2,10\n", "7,30\n7,30\n");
    check(&shop, &[("select count(*) from items", "1"), ("select time, category + 1 from joined", "08 31; 10 31")]);
}

#[test]
fn arithmetic_is_exact_or_fails() {
    let database = on_id(ORDERS, LIMITS);
    check(
        &database,
        &[
            ("select sum(price), avg(n), sum(1), count(*) - 9 from l", "1.15 0.75 5 -4"),
            ("select id from l where price + 0.2 = 0.3", "2"),
            (
                "select price * price, round(price, 1), cast(price as int), n % 3, n // 2, n / 2 from l where n < 0",
                "5.0625 2.3 2 -1 -3 -3.5",
            ),
            ("select sum(n), avg(n), count(n) from l where n > 99", "- - 0"),
            (
                "select 99999999999.999, 123456789012345678.9 + 1, cast(1.1 as real)",
                "99999999999.999 123456789012345679.9 1.1",
            ),
            ("select n / 0, n % 0 from l limit 1", "- -"),
            ("select price, count(*) from l where price < 0.15 group by price", "0.10 1; -2.50 1"),
            ("select count(*) from (select count(*) from l)", "1"),
        ],
    );
    for sql in ["select n * 9223372036854775807 from l", "select sum(9223372036854775807) from l"] {
        assert!(fault(&database, sql).message.contains("too large"), "{sql}");
    }
    fault(&database, &format!("select sum(cast('{}' as decimal(38, 0))) from l", "9".repeat(38)));
}

#[test]
fn nulls_follow_sql() {
    check(
        &on_id(ORDERS, LIMITS),
        &[
            ("select id from l where id not in (select id from r)", ""),
            ("select id from l where id not in (select id from r where id is not null)", "3"),
            ("select id from l where not exists (select 1 from r where r.id = l.id)", "3; -"),
            ("select id from l where not (exists (select 1 from r where r.id = l.id and n < most))", "1; 3; -"),
            ("select n not in (5, null), n > 0 is not true from l where id > '1'", "- true; false false; - true"),
            ("select count(distinct shop), count(shop), count(*) filter (where shop is null) from l", "3 4 1"),
            ("select n from l order by n desc", "5; 5; 0; -7; -"),
            ("select shop from l intersect select shop from r", "x; y; -"),
        ],
    );
}

#[test]
fn a_join_keeps_its_kind_whatever_its_conditions() {
    let on = "r on l.id = r.id and n < most";
    check(
        &on_id(ORDERS, LIMITS),
        &[
            (&format!("select n, most from l left join {on}"), "5 -; -7 10; 5 10; - -; 0 -"),
            (&format!("select n, most from l right join {on} order by 2, 1"), "- 3; - 5; - 7; -7 10; 5 10"),
            (&format!("select count(*) from l full join {on}"), "8"),
            (&format!("select item from l anti join {on}"), "apple; 学费x; it's"),
            ("select id from l full join r using (id) where n is null order by 1", "3; 5; -"),
            ("select r.shop, count(*) from l, r where l.id = r.id group by 1 order by r.shop desc", "y 2; x 1"),
            ("with l as (select id from r) select count(*) from l a join l b on a.id < b.id", "3"),
        ],
    );
}

#[test]
fn a_running_total_takes_ties_together() {
    check(
        &on_id(ORDERS, LIMITS),
        &[
            (
                "select sum(n) over (order by n), avg(n) over (order by n) from l",
                "-7 -7.0; -7 -3.5; 3 0.75; 3 0.75; 3 0.75",
            ),
            ("select sum(n) over (order by n rows unbounded preceding) from l", "-7; -7; -2; 3; 3"),
            (
                "select rank() over w, dense_rank() over w, lag(n) over w from l window w as (order by n desc)",
                "1 1 -; 1 1 5; 3 2 5; 4 3 0; 5 4 -7",
            ),
            ("select item from l qualify row_number() over (partition by n order by price) = 2", "apple"),
        ],
    );
}

#[test]
fn text_functions_count_characters_and_take_no_patterns() {
    check(
        &on_id(ORDERS, LIMITS),
        &[
            (
                "select strpos(item, '.'), strpos(item, 'x'), right(item, 4), substr(item, -2) from l where price between 0 and 1",
                "2 0 a.c .c; 0 3 学费x 费x",
            ),
            ("select upper(item) from l where item ilike 'b%' or item like '_._'", "BANANA; A.C"),
            ("select cast(replace(item, 'apple', '7') as int) from l where price = 1.1", "7"),
            ("select date('2024-01-05 10:00') + interval '1 day', try_cast('05/01/2024' as date)", "2024-01-06 -"),
        ],
    );
}

#[test]
fn types_come_from_every_value_and_misfits_are_reported() {
    let filler = "1,10,10,10,\n".repeat(10_000);
    let database = on_id(&format!("id,a,b,c,d\n{filler}2,2.5,08,oops,3\n2,NA,9,,4\n"), "id,x\n1,2\n");
    check(
        &database,
        &[("select sum(a), sum(d) from l", "100002.5 7"), ("select _line from l where b = '08'", "10002")],
    );
    assert!(answer(&database, "select sum(a), count(c) from l").unreadable.is_none());
    let (left_out, first) = answer(&database, "select sum(c) from l").unreadable.unwrap();
    assert_eq!((left_out, first.line), (1, 10_002));
    check(&on_id("id;price\n1;3,50\n1;1.234,5\n", "id;x\n1;2\n"), &[("select sum(price) from joined", "1238.00")]);
    check(&on_id("id,price\n", "id,x\n1,2\n"), &[("select count(*), sum(price) from l", "0 -")]);
}

#[test]
fn long_numbers_keep_their_digits() {
    let (big, huge) = ("12345678901234567890", "1".repeat(30));
    let lines = format!("id,a,b,c,d\n1,{big},{huge},1e-30,9007199254740993\n1,0.5,2,4,1\n");
    check(
        &on_id(&lines, "id,x\n1,2\n"),
        &[
            ("select sum(a), sum(c), sum(d) from l", "12345678901234567890.5 4.0 9007199254740994"),
            ("select length(b) from joined", "30; 1"),
        ],
    );
}

#[test]
fn spellings_of_one_text_are_one_group() {
    let words = ["e\u{301}", "é", "", "\\N", "fifteen bytes..", "sixteen bytes...", "sixteen bytes..!"];
    let lines = format!("id,word\n{}", words.iter().cycle().take(70_000).map(|word| format!("1,{word}\n")).join(""));
    let expected = "é 20000; - 20000; fifteen bytes.. 10000; sixteen bytes... 10000; sixteen bytes..! 10000";
    check(
        &on_id(&lines, "id,x\n1,2\n"),
        &[
            ("select word, count(*) from l group by 1", expected),
            ("select word, count(*) from joined group by 1", expected),
            ("select _line from l where word = 'e\u{301}' order by id limit 3", "2; 3; 9"),
        ],
    );
}

#[test]
fn a_fault_has_its_place_and_a_way_out() {
    for (sql, at, words) in [
        ("select '学', keywrod from joined", "keywrod", "did you mean keyword?"),
        ("select age from joined", "age", "the table active has one"),
        ("select 1\nfrom joind", "joind", "did you mean joined?"),
        ("select cout(*) from l", "cout", "did you mean count?"),
        ("select * from l where name = 11", "name", "write '11'"),
        ("select * from l where os = \"ios\"", "\"ios\"", "single quotes, as in 'ios'"),
        ("select os, name from l group by os", "name", "must be in GROUP BY"),
        ("select name from l join r using (os)", "name", "write l.name or r.name"),
        ("select * from l order os", "order", "expected"),
        ("select median(news_id) over (order by os rows 1 preceding) from l", "median", "a whole partition"),
        ("select * from read_csv('left.csv')", "read_csv", "opens no files"),
        ("delete from l", "delete", "only SELECT"),
        ("select 1 into t from l", "select", "not supported"),
    ] {
        let fault = fault(&campus(), sql);
        assert!(
            fault.message.contains(words) && fault.offset.is_some_and(|offset| sql[offset..].starts_with(at)),
            "{sql}: {fault:?}"
        );
    }
    assert!(fault(&campus(), &format!("select 1{}", "+1".repeat(10_000))).message.contains("over 200 operators"));
}

#[test]
fn a_query_that_would_not_fit_is_refused() {
    let lines = format!("id,n\n{}", (0..1000).map(|n| format!("{},{n}\n", n % 2)).join(""));
    let run = |sql, bytes| {
        on_id(&lines, &lines).run_within(sql, ScanOptions::default(), Some(bytes)).map(|answer| answer.len())
    };
    for (sql, bytes) in
        [("select * from l", 1000), ("select n from joined", 1 << 20), ("select 1 from l join r using (id)", 1 << 20)]
    {
        assert!(run(sql, bytes).unwrap_err().to_string().contains("would not fit in memory"), "{sql}");
    }
    assert_eq!(run("select 1 from l join r using (n)", 1 << 20).unwrap(), 1000);
    assert_eq!(run("select 1 from l join r on l.id = r.id where l.n = 1", 1 << 20).unwrap(), 500);
}

#[test]
fn columns_are_read_once_and_a_cancelled_query_leaves_no_trace() {
    let database = campus();
    let cancelled = Arc::new(Progress::default());
    cancelled.cancel();
    assert_eq!(database.run("select os from joined", &cancelled).err().unwrap().to_string(), "cancelled");
    let bytes_read = |sql| {
        let progress = Arc::new(Progress::default());
        assert_eq!(database.run(sql, &progress).unwrap().len(), 5);
        progress.bytes() as usize
    };
    assert_eq!(bytes_read("select os, name from joined"), CLICKS.len() + ACTIVE.len());
    assert_eq!(bytes_read("select upper(name) from (select * from joined)"), 0);
}

#[test]
fn an_answer_leads_back_to_its_lines() {
    let source = |sql| answer(&campus(), sql).source_line(0);
    assert_eq!(
        source("select *, _file, _line from joined where os = 'ios'"),
        Some((Side::Left, Some("left.csv".into()), 2))
    );
    assert_eq!(source("select _line as place from active where age = 21"), Some((Side::Right, None, 3)));
    assert_eq!(source("select r._line, l._file from l join r using (name)"), Some((Side::Right, None, 1)));
    assert_eq!(source("select _line + 1 as _line from l"), None);
    let problems =
        answer(&on_id(ORDERS, "id,x\n1,2\n2,3\nbroken\n"), "select * from problems where severity = 'error'");
    assert_eq!(problems.source_line(0), Some((Side::Right, Some("right.csv".into()), 4)));
}

#[test]
fn suggestions_run_whatever_the_names() {
    let top = campus().suggestions().into_iter().find(|ready| ready.title == "Top keywords of active ios students");
    check(&campus(), &[(&top.unwrap().sql, "食堂 1")]);
    let names = ["select", "user", "first name", "a'b", "case", "null", "1st", "*", "学号", "a--b", "_line"];
    for name in names {
        let file = format!("{name},n\nit's,1\n");
        let database = open(Job { on: "1=1".into(), ..Job::default() }, &file, &file);
        database.suggestions().iter().for_each(|ready| drop(answer(&database, &ready.sql)));
        let column = quoted_name(&database.tables()[0].columns[0].0);
        check(&database, &[(&format!("select {column} from l where {column} = {}", quoted_text("it's")), "it's")]);
    }
}

#[test]
fn names_are_completed() {
    let database = campus();
    for (typed, start, first) in [
        ("select KEYW", 7, "keyword"),
        ("select * from j", 14, "joined"),
        ("select * from active where a", 27, "age"),
        ("select '学' from l c where c.ne", 30, "news_id"),
        ("select * from l gr", 16, "group"),
        ("select cou", 7, "count("),
    ] {
        let (offset, candidates) = database.complete(typed);
        assert_eq!((offset, candidates[0].as_str()), (start, first), "{typed}");
    }
    assert_eq!(database.complete("select 'key").1, [""; 0]);
}

#[test]
fn history_is_shared_private_and_never_overwrites_what_it_cannot_read() {
    let folder = Folder::new().with("newer.json", r#"{"version": 99, "queries": []}"#).with("broken.json", "{");
    let path = folder.path("state/history.json");
    let (mut one, mut other) = (History::at(path.clone()), History::at(path.clone()));
    ["a", "b\nc", " a "].iter().for_each(|sql| one.add(sql).unwrap());
    other.add("d").unwrap();
    assert_eq!(History::at(path.clone()).entries(), ["b\nc", "a", "d"]);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);

    for name in ["newer.json", "broken.json"] {
        let (before, mut history) = (folder.read(name), History::at(folder.path(name)));
        assert!(history.add("a").is_err());
        assert_eq!((history.entries(), folder.read(name)), (&["a".to_owned()][..], before));
    }
    let mut unsaved = History::default();
    (0..600).for_each(|number| unsaved.add(&number.to_string()).unwrap());
    assert_eq!((unsaved.entries().len(), unsaved.entries()[0].as_str()), (500, "100"));
}

#[test]
fn the_command_prints_as_run_does() {
    let folder = Folder::new();
    let query = "select keyword, count(*) from joined group by 1 order by 2 desc limit 1";
    sql(&folder, query, "").gives("学费\t2\n").says("8 lines = 5 matched + 3 unmatched");
    sql(&folder, query, "--format jsonl").gives("{\"keyword\": \"学费\", \"count(*)\": 2}\n");
    sql(&folder, "select '=1' a, -1 a", "-o out.csv").gives("");
    assert_eq!(folder.read("out.csv"), "\u{feff}a,a_2\n'=1,-1\n");
    folder.sh("gzip -c clicks.log | joinscope sql 'select count(*) from l, joined, keys' - active.log").gives("240\n");
    sql(&folder, "select '学', oz from l", "-o none.csv").refuses("\n  select '学', oz from l\n               ^");
    sql(&folder, "select * from l order by 1 using >", "").exits(2);
    assert!(!folder.path("none.csv").exists());
}

#[test]
fn the_command_reports_lines_left_out_whatever_the_table() {
    let folder = Folder::new().with("clicks.log", format!("{CLICKS}broken\n"));
    for (table, count) in [("joined", "5\n"), ("active", "3\n"), ("problems", "1\n")] {
        let query = format!("select count(*) from {table}");
        sql(&folder, &query, "-q").exits(1).prints(count).says("clicks.log:9");
        sql(&folder, &query, "--skip-bad").gives(count);
    }
    let folder = folder.with("clicks.log", format!("{CLICKS}{}", "a\tb\n".repeat(9)));
    sql(&folder, "select * from l", "--job campus").refuses("9 of 17 lines");
}
