//! SQL reads keys, dates and times as `run` does.

use crate::sql::{check, on_id};
use crate::support::Folder;

#[test]
fn a_star_is_the_files_own_columns() {
    let database = on_id("id,a\n1,x\n1,x\n2,y\n", "id,a\n1,x\n");
    check(
        &database,
        &[
            ("select distinct * from l order by 1", "1 x; 2 y"),
            ("select * from l except select * from r", "2 y"),
            ("select count(*) from l natural join r", "2"),
        ],
    );
}

#[test]
fn a_key_of_whole_numbers_is_a_number_and_others_are_text() {
    check(
        &on_id("id,a\n9,x\n10,y\n", "id,b\n9,p\n10,q\n"),
        &[("select max(id), min(id + 1) from joined", "10 10"), ("select a from l where id = '10'", "y")],
    );
    check(&on_id("id,a\n09,x\n10,y\n", "id,b\n09,p\n"), &[("select id from joined", "09")]);
}

#[test]
fn dates_and_times_compare_as_what_they_are() {
    let lines = "id,day,at\n1,9/3/2024,2024-03-09T23:30:00-05:00\n2,25/2/2024,2024-03-10T01:00:00.25Z\n";
    check(
        &on_id(lines, "id,b\n1,p\n"),
        &[
            ("select min(day), max(day) from l", "2024-02-25 2024-03-09"),
            ("select id from l where day > '2024-3-1'", "1"),
            ("select id from l order by \"at\"", "2; 1"),
            ("select id from l where \"at\" > '2024-03-10T10:00:00+08:00'", "1"),
            ("select day + interval '36 hours' from l where id = 1", "2024-03-10 12:00:00"),
            ("select strftime(\"at\", '%S.%f') from l where id = 2", "00.250000"),
            ("select '2024-03-09T23:30:00-05:00'::timestamp", "2024-03-09 23:30:00"),
        ],
    );
}

#[test]
fn a_value_that_is_dropped_gives_exit_code_1() {
    let folder = Folder::new().with("l", "id,qty\n1,4\n1,five\n1,6\n").with("r", "id\n1\n");
    folder.sh("joinscope sql 'select sum(qty) from l' l r --on id").exits(1).prints("10\n").says("\"five\"");
    folder.sh("joinscope sql 'select qty from l' l r --on id").gives("4\nfive\n6\n");
}
