//! The three outcomes of a guess, and the evidence that leads to each.

use crate::support::{Folder, Ran};

const PRICES: &str = "sku,price\nk1,5\nk2,7\n";

fn run(left: &str, right: &str, flags: &str) -> Ran {
    Folder::new().with("l", left).with("r", right).sh(&format!("joinscope run l r {flags}"))
}

/// Counts the lines of `left` and adds up its `qty`, whether they match or not.
fn totals_of(left: &str) -> Ran {
    run(left, PRICES, "--on sku --how left --count --sum qty")
}

#[test]
fn a_name_in_a_flag_finds_its_separator_header_and_preamble() {
    let statement = "Bank,Branch,Phone\nFirst,Leeds,0113\nOpening balance,12,GBP\n\nday;sku;qty\n1.3.2024;k1;2,5\n";
    totals_of(statement).gives("1\t2.5\n").says("semicolon-separated");
    run("payee,town\nAnn,Leeds\nBo,York\n", "payee\nBo\n", "--on payee --select town").gives("York\n");
}

#[test]
fn the_other_side_tells_a_header_from_data_and_words_from_phrases() {
    run("ann,leeds\nbo,york\n", "ann\ncy\n", "--on 1=1 --select left.2").gives("leeds\n");
    run("New York\nSan Jose\n", "New York,NY\nSan Diego,CA\n", "--on 1=1 --select right.2").gives("NY\n");
    run("ann leeds\nbo york\n", "bo\n", "--on 1=1 --select left.2").gives("york\n");
}

#[test]
fn with_no_sign_of_a_header_the_first_line_is_data() {
    for first in ["k1,-", "k1,N/A", "k1,NaN"] {
        run(&format!("{first}\nk2,4\nk3,6\n"), "k3\n", "--on 1=1 --how left --count --sum left.2").gives("3\t10\n");
    }
}

#[test]
fn a_preamble_as_wide_as_a_table_of_text_is_skipped() {
    let left = "Account,4711\nPeriod,Q3\n\npayee,ref\nAnn,k1\nBo,k2\nCy,k3\n";
    run(left, PRICES, "--on 2=1 --how left --count").gives("3\n");
}

#[test]
fn the_only_line_with_no_gaps_heads_a_survey_of_words() {
    let questions = "Who are you?,,Tea?,,Coffee?,,Anything else?,\nName,Team,Yes,No,Yes,No,Drinks,Snacks\n";
    let answers = ('a'..='l').map(|name| format!("{name},red,Yes,,,No,,\n")).collect::<String>();
    run(&format!("{questions}{answers}"), "a\n", "--on 1=1 --how left --count").gives("12\n");
}

#[test]
fn notes_that_outnumber_the_rows_are_no_part_of_the_table() {
    let table =
        "\"Sales\"\n\"Shop\";\"2021\";\"2022\";\"2023\"\n\"k1\";\"5\";\"6\";\"7\"\n\"k2\";\"15\";\"16\";\"17\"\n";
    let notes = (1..80).map(|note| format!("\"Note {note} was revised.\"\n")).collect::<String>();
    let left = format!("{table}\n{notes}\"Sign\";\"Meaning\"\n\"X\";\"Withheld\"\n");
    run(&left, "zz\n", "--on 1=1 --how left --count --sum left.4").gives("2\t24\n");
    run(&left, "zz\n", "--on 1=1 --how left --count").gives("2\n");
}

#[test]
fn a_padded_title_is_no_header() {
    run("Stock list,,\n,,\n7,2,x\n8,3,y\n", "7\n", "--on 1=1 --select c3 --format csv").gives("c3\nx\n");
}

#[test]
fn a_rare_separator_outranks_commas_and_one_in_brackets_is_none() {
    run("k1\ta,b,c\nk2\td,e,f\n", PRICES, "--on 1=1 --select left.2").gives("a,b,c\nd,e,f\n");
    run("k1;(1,2)\nk2;(3,4)\n", PRICES, "--on 1=1 --select left.2").gives("(1,2)\n(3,4)\n");
    run("k1,\nk2,\nk3,x\n", PRICES, "--on 1=1 --sum price").gives("12\n");
}

#[test]
fn what_surrounds_a_table_is_skipped() {
    let table = "sku,qty\nk1,2\nk9,3\n";
    for text in [
        format!("Account,4711\nPeriod,Q3\n\n{table}"),
        format!("Stock list,\n,\n{table}"),
        format!("# made on Monday, by hand\n{table}# the end\n"),
        format!("{table}Total,5\n"),
        format!("{table}合计,5\n\nSource: the warehouse\n"),
        format!("{table}Total,5\nAverage,2.5\n"),
        format!("{table}Subtotal,5\nTax,1\nTotal,6\n"),
        format!("{table},5\n"),
        format!("{table}All,5\n"),
        format!("{table}(2 rows)\n"),
        format!("```csv\n{table}```\n"),
        "sku,qty\n,kg\nk1,2\nk9,3\n".into(),
        format!("{table}\"---\"\n{}", "\"See the notes\"\n".repeat(30)),
        "sku,qty\n---,---\nk1,2\n\"SKU\",\"Qty\"\nk9,3\n".into(),
        "+-----+-----+\n| sku | qty |\n+-----+-----+\n| k1  |   2 |\n| k9  |   3 |\n+-----+-----+\n".into(),
    ] {
        totals_of(&text).gives("2\t5\n");
    }
}

#[test]
fn what_only_looks_like_a_comment_or_a_total_is_data() {
    totals_of("sku,qty\n#1,2\n#2,3\nk1,4\n").gives("3\t9\n");
    totals_of("sku,qty\nShell,40\nEsso,25\nTotal,31\n").gives("3\t96\n");
    totals_of("n,sku,qty\n#1,k1,2\n####,k2,3\n7,k1,4\n8,k1,1\n9,k1,1\n").gives("5\t11\n");
    run("sku,qty,ref\nBP,1,a\nEsso,2,b\nTotal,3,\n", "sku\nBP\nTotal\n", "--on sku --sum qty").gives("4\n");
}

#[test]
fn a_record_of_words_is_no_line_of_units_and_a_short_last_one_no_footer() {
    run("sku,q1,q2\nk7,absent,absent\nk1,2,3\nk2,4,5\n", PRICES, "--on sku --how left --count").gives("3\n");
    totals_of("sku,qty,note\nk1,1,x\nk2,2,y\n\nk7,4\n").exits(1).says("l:5: error");
}

#[test]
fn labelled_lines_below_a_header_and_captions_between_rows_are_skipped() {
    let rows = "2024-03-01,2,9\n2024-03-04,3,9\n2024-03-05,4,9\n";
    let totals = |left: String| run(&left, PRICES, "--on 1=1 --how left --count --sum qty");
    totals(format!("day,qty,high\nTicker,ACME,ACME\nDate,,\n{rows}")).gives("3\t9\n");
    totals(format!("day,qty,high\nSeries,10537,\nUpdated,2024-04-05,\n{rows}")).gives("3\t9\n");
    totals(format!("day,qty,high\nopening,1,9\nearlier,1,9\n{rows}")).gives("5\t11\n");
    totals(format!("day,qty,high\n{}Revised figures,,\n{rows}", rows.repeat(400))).gives("1203\t3609\n");
    totals(format!("day,qty,high\n{rows}March 7 2024,,\nunknown,,\n")).gives("5\t9\n");
    totals(format!("day,qty,high\n{rows}connection lost\n{rows}")).exits(1);
}

#[test]
fn tabs_that_were_pasted_as_spaces_still_separate() {
    let left = "k1    San Jose    2\nk2    Reno    3\nk2    St. Louis Park    4\n";
    run(left, PRICES, "--on 1=1 --select left.2,left.3").gives("San Jose\t2\nReno\t3\nSt. Louis Park\t4\n");
}

#[test]
fn each_table_of_several_has_its_totals_skipped() {
    totals_of("sku,qty\nk1,1\nk2,2\nTotal,3\nsku,qty\nk1,5\nk2,6\nTotal,11\n").gives("4\t14\n");
}

#[test]
fn a_boxed_table_has_no_column_before_its_border() {
    run("| sku | qty |\n|-----|-----|\n| k2  | 3   |\n", PRICES, "--on 1=1").gives("k2\t3\tk2\t7\n");
}

#[test]
fn a_later_header_in_another_order_is_refused_with_its_line() {
    totals_of("sku,qty\nk1,2\nqty,sku\n3,k2\n").refuses("l:3 is a second header");
    totals_of("sku,qty\nk1,2\nsku,qty,note\nk1,3,a\nk2,4,b\nk2,5,c\n").refuses("l:3 is a second header");
    totals_of("sku,qty\nk1,2\nk2,3\n\nsku,refund\nk1,1\n").refuses("l:5 is a second header");
}

#[test]
fn skip_lines_overrides_the_guess() {
    let left = "k1,100\nk1,2\nk2,3\n";
    run(left, PRICES, "--on 1=1 --sum left.2 --left-skip-lines 1").gives("5\n").says("1 skipped");
}

#[test]
fn other_programs_quotes_and_row_names_are_read() {
    run("sku,note\nk1,\"a \\\"b\\\", c\"\n", PRICES, "--on sku --select note --format json").says(r#""a \"b\", c""#);
    run("sku,zip\nk1,=\"007\"\n", PRICES, "--on sku --select zip").gives("007\n");
    totals_of("\"sku\",\"qty\"\n\"1\",\"k1\",2\n\"2\",\"k2\",3\n").gives("2\t5\n");
    totals_of("  sku  qty\n0  k1    2\n1  k2    3\n").gives("2\t5\n");
    totals_of("#Software: Web\n#Fields: sku qty\nk1 2\nk2 3\n").gives("2\t5\n");
}

#[test]
fn what_joinscope_writes_it_reads_back() {
    let notes = "sku,note\nk1,\"=1+1\"\nk2,\"\"\"q\"\" and\ttab\nk1,line\"\n";
    let folder = Folder::new().with("l", notes).with("r", PRICES);
    let json = "--how semi --select left.2 --format json | sed 's/\"[a-z0-9.]*\": //'";
    let expected = folder.sh(&format!("joinscope run l r --on 1=1 --quotes csv {json}")).exits(0).out;
    for format in ["csv", "plain"] {
        folder
            .sh(&format!("joinscope run l r --on sku --quotes csv --select sku,note --format {format} -o out"))
            .exits(0);
        folder.sh(&format!("joinscope run out r --on 1=1 {json}")).gives(&expected);
    }
}

#[test]
fn a_built_in_job_does_not_take_a_header_that_contradicts_it() {
    let folder = Folder::new();
    folder.sh("joinscope generate d --job shop && joinscope run d/events.csv d/items.csv").exits(0).says("shop:");
    let renamed = "(echo viewer,film,stars,seen; cat d/events.csv) > ratings";
    folder.sh(&format!("{renamed}; joinscope run ratings d/items.csv")).refuses("--on");
}

#[test]
fn readings_that_differ_with_nothing_to_decide_are_shown_with_their_flags() {
    let (left, job) = ("1;2,3\n4;5,6\n", "--on 1=1 --how left --count");
    run("a;b,c\nd;e,f\n", "z\n", job)
        .refuses("--left-sep=semicolon")
        .says("a │ b,c")
        .says("--left-sep=comma")
        .says("a;b │ c");
    run(left, "1\n", job).gives("2\n").says("semicolon-separated");
    run("a;b,c\nd;e,f\n", "z\n", &format!("{job} --left-sep=,")).gives("2\n");
}
