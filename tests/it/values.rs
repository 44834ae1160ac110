//! A column's type comes from its own values, and decides how it is summed, compared and grouped.

use crate::support::{Folder, Ran};

/// Runs a job on a column `v` of these values, whose lines all match.
fn on_column(separator: char, values: &[&str], flags: &str) -> Ran {
    let lines: String = values.iter().map(|value| format!("1{separator}{value}\n")).collect();
    let folder = Folder::new().with("l", format!("id{separator}v\n{lines}")).with("r", "id\n1\n");
    folder.sh(&format!("joinscope run l r --on id {flags}"))
}

#[test]
fn no_other_column_decides_a_columns_decimal_mark() {
    let folder = Folder::new().with("r", "id\n1\n");
    let folder = folder.with("l", "id\thost\tpair\tsecs\n1\t10.100.200.250\t3,5\t1.250\n1\t10.0.0.1\t4,5\t2.500\n");
    folder.sh("joinscope run l r --on id --sum secs --sum pair").gives("3.750\t8.0\n");
}

#[test]
fn a_sign_of_decimal_commas_elsewhere_is_a_doubt_and_no_proof() {
    let folder = Folder::new().with("r", "id\n1\n").with("l", "id,kg,price\n1,\"1,250\",\"3,50\"\n1,2,\"4,20\"\n");
    let folder = folder.with("d/a", "id;kg\n1;1,50\n").with("d/b", "id,kg\n1,1.250\n");
    for left in ["l", "d"] {
        folder.sh(&format!("joinscope run {left} r --on id --sum kg")).refuses("reads two ways");
    }
    on_column('\t', &["1.250 €", "750 €"], "--sum v").refuses("reads two ways");
}

#[test]
fn units_and_padding_are_summed() {
    on_column('\t', &["$1,200.50", "- $0.50", "($100)"], "--sum v").gives("1100.00\n");
    on_column(';', &["12,5 %", "7,5 %"], "--sum v").gives("20.0\n");
    on_column(',', &["08", "12"], "--sum v --group-by v").gives("08\t8\n12\t12\n");
}

#[test]
fn a_missing_value_never_takes_its_line_out_of_a_count() {
    let values = ["4", "NA", "-", "", "\\N", "NULL", "n/a", "NaN", "6"];
    on_column(',', &values, "--count --sum v --count-distinct v").gives("9\t10\t2\n");
    on_column(',', &["NA", "DE", "NULL", "NA"], "--count --count-distinct v").gives("4\t2\n");
}

#[test]
fn a_value_beyond_the_sample_settles_a_doubt_or_stops_the_run() {
    let with_last = |value, last| [vec![value; 3000], vec![last]].concat();
    on_column(';', &with_last("1.500", "2,5"), "--sum v").gives("4500002.5\n");
    on_column('\t', &with_last("1.500", "2,5"), "--sum v").refuses("\"2,5\" at l:3002");
    on_column(',', &with_last("01/02/2024", "02/25/2024"), "--where 'v<2024-01-15' --count").gives("3000\n");
}

#[test]
fn a_column_proves_its_order_of_day_and_month_or_asks() {
    let in_january = "--where 'v<2024-02-01' --count";
    on_column(',', &["01/02/2024", "13/02/2024"], in_january).gives("0\n");
    on_column(',', &["01/02/2024", "02/13/2024"], in_january).gives("1\n");
    on_column(',', &["01/02/2024"], in_january).refuses("01/02/2024 is 2024-02-01").says("01/02/2024 is 2024-01-02");
    on_column(',', &["01/02/2024"], &format!("{in_january} --date-order mdy")).gives("1\n");
    on_column(',', &["01/02/2024"], "--count").gives("1\n");
}

#[test]
fn where_compares_by_the_columns_type() {
    let kept = |values: &[&str], condition: &str| on_column(',', values, &format!("--select v --where '{condition}'"));
    kept(&["9:05", "10:30", "1:15 PM"], "v>10:00").gives("10:30\n1:15 PM\n");
    kept(&["2024-03-01T23:30:00-05:00", "2024-03-02T01:00:00Z"], "v>2024-03-02T02:00Z")
        .gives("2024-03-01T23:30:00-05:00\n");
    kept(&["5", "5.0", "50"], "v=5").gives("5\n5.0\n");
    kept(&["TRUE", "false"], "v=true").gives("TRUE\n");
    kept(&["007", "7"], "v=007").gives("007\n");
    kept(&["2024-02-28", "2024-02-30", "2024-03-01"], "v>2024-02-01").exits(1).prints("2024-02-28\n2024-03-01\n");
}

#[test]
fn where_refuses_what_it_cannot_compare() {
    on_column(',', &["5", "7"], "--where 'v>id'").refuses("never with another column");
    on_column(',', &["5", "7"], "--where 'v>soon'").refuses("v is a number");
    on_column(',', &["id", "name"], "--where v=id --count").gives("1\n");
}

#[test]
fn equal_values_are_one_group() {
    on_column(',', &["1/3/2024", "01/03/2024", "25/3/2024"], "--group-by v").gives("2024-03-01\t2\n2024-03-25\t1\n");
    on_column(',', &["3.9", "3.10", "3.1"], "--count-distinct v").gives("3\n");
    on_column(',', &["3.9", "3.10", "3.1"], "--where v=3.1 --count").refuses("not as a version");
    on_column(',', &["3.9", "3.10", "3.1"], "--where \"v='3.1'\" --count").gives("1\n");
    on_column(',', &["3.9", "3.10"], "--where v=3.10 --count").gives("1\n");
    on_column(',', &["2.5", "2.50", "2.500", "3"], "--where v=2.5 --count").gives("3\n");
    on_column(',', &["2.5", "3.20", "-3.25"], "--where v=2.50 --count").gives("1\n");
}

#[test]
fn one_rule_finds_a_name_everywhere() {
    let folder = Folder::new().with("l", "User ID,Unit Price\n1,5\n").with("r", "userId\n1\n");
    folder.sh("joinscope run l r --on user_id --where 'unit-price>1' --sum UNIT_PRICE").gives("5\n");
    folder.sh("joinscope sql 'select sum(unit_price) from joined' l r --on user_id").gives("5\n");
}
