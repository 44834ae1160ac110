//! Logs, JSON Lines and binary tables. The binary files are built here from their formats' specifications.

use std::io::{Cursor, Write};
use std::sync::Arc;

use itertools::Itertools;
use parquet::data_type::{ByteArrayType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::support::{Folder, Ran};

/// Runs in 500 MB, so that input past a limit must be refused before it is held.
#[track_caller]
fn run(content: impl AsRef<[u8]>, flags: &str) -> Ran {
    Folder::new().with("in", content).sh(&format!("ulimit -d 500000; joinscope run in {flags}"))
}

#[test]
fn json_values_are_those_that_serde_wrote() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces = ["a", "\"", "\\", "é", "😀", ",", "}", "\u{1}", "/", "x y"];
    let mut text = || format!("<{}>", (0..random.usize(..5)).map(|_| pieces[random.usize(..pieces.len())]).join(""));
    let texts = (0..3000).map(|_| [text(), text()]).collect_vec();
    let line = |(number, [a, b]): (usize, &[String; 2])| match number % 3 {
        0 => json!({"a": a, "list": [1, {"a": 2}], "in": {"a": null, "b": b}}),
        _ => json!({"in": {"b": b}, "b": "other", "a": a}),
    };
    let ran = run(texts.iter().enumerate().map(line).join("\n"), "--select a,in.b --format jsonl").exits(0);
    let read = ran.out.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()).collect_vec();
    assert_eq!(read, texts.iter().map(|[a, b]| json!({"a": a, "in.b": b})).collect_vec());
}

#[test]
fn a_key_may_be_a_value_on_one_line_and_an_object_on_another() {
    run("{\"e\":\"slow\",\"n\":null}\n{\"e\":{\"code\":5},\"n\":{\"a\":1}}\n", "")
        .gives("slow\t\t\n{\"code\":5}\t5\t1\n");
}

#[test]
fn messages_that_all_look_alike_are_still_messages() {
    for (start, message) in [
        ("2024-03-29 00:09:11,123 [Test worker] ERROR com.x.Foo -", "did thing 7"),
        ("2024-03-29 00:09:11,123 - app - ERROR -", "7 left - retrying"),
        ("2024/03/29 00:09:11 [ERROR] 12#12:", "*7 open() failed, client: 192.0.2.1, server: a"),
    ] {
        run(format!("{start} {message}\n").repeat(20), "--group-by level,message")
            .gives(&format!("ERROR\t{message}\t20\n"));
    }
}

#[test]
fn a_key_that_comes_late_is_found() {
    let folder = Folder::new().with("in", "{\"id\":1}\n".repeat(50_000) + "{\"id\":2,\"extra\":{\"n\":7}}\n");
    folder.sh("joinscope run in --sum extra.n").gives("7\n");
    folder.sh("joinscope sql 'select id from l where extra.n is not null' in").gives("2\n");
    folder.sh("joinscope run in --sum absent").refuses("no column absent");
}

#[test]
fn a_line_that_does_not_fit_its_format_is_left_out_and_shown() {
    let request = "192.0.2.1 - - [01/Mar/2024:08:00:00 +0800] \"GET / HTTP/1.1\"";
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    for (good, bad, flags, cause) in [
        ("{\"a\":1}", "{\"a\":1,,}", "", "the JSON is broken"),
        ("{\"a\":1}", "{\"a\":\"x", "", "cut short"),
        ("{\"a\":1}", &deep, "", "nested over 200 deep"),
        (&format!("{request} 200 5"), &format!("{request} 2x0 5"), "", "expected a status"),
        ("n=1", "m=1", r"--pattern 'n=(?<n>\d)'", "does not match the pattern"),
    ] {
        let folder = Folder::new().with("in", [good, good, bad, good].join("\n"));
        folder.sh(&format!("joinscope run in --count {flags}")).exits(1).prints("3\n");
        folder.sh(&format!("joinscope problems in {flags}")).exits(1).says("in:3: error").says(cause).says("^");
    }
}

#[test]
fn an_access_log_keeps_quotes_and_spaces_in_their_fields() {
    let log = r#"192.0.2.1 - ann lee [01/Mar/2024:23:59:00 +0800] "GET /a b HTTP/1.1" 200 - "-" "Bot \"x\" [1]"
2001:db8::1 - - [01/Mar/2024:16:00:00 +0000] "-" 408 12
"#;
    run(log, "--select user,method,path,status,agent").gives("ann lee\tGET\t/a b\t200\tBot \"x\" [1]\n-\t\t\t408\t\n");
    run(log, "--group-by day:time --sum bytes").gives("2024-03-01\t0\n2024-03-02\t12\n");
}

#[test]
fn a_message_is_one_column_and_a_stack_trace_is_no_record() {
    let log4j = "\
2024-03-01 08:00:01,120 INFO [main] org.example.Job: started with 3 maps, 1 reducer
2024-03-01 08:59:02,007 ERROR [IPC handler 2] org.example.Job: failed
java.io.IOException: no space
\tat org.example.Job.run(Job.java:7)
2024-03-01 09:00:00,000 INFO [main] org.example.Job: done
";
    run(log4j, "--group-by hour:time,level")
        .gives("2024-03-01 08:00\tERROR\t1\n2024-03-01 08:00\tINFO\t1\n2024-03-01 09:00\tINFO\t1\n");
    run(log4j, "--select message").gives("started with 3 maps, 1 reducer\nfailed\ndone\n");
    let console = "17/06/09 20:10:40 INFO a.Task: began\n17/06/10 01:00:00 WARN a.Task: lost a block\n";
    run(console, "--group-by day:time").gives("2017-06-09\t1\n2017-06-10\t1\n");
    let syslog = "Mar  1 08:00:01 web sshd[7]: Failed password for root\nMar 11 09:00:00 db cron[9]: session opened\n";
    run(syslog, "--columns month,day,clock,host,tag,text --select host,text")
        .gives("web\tFailed password for root\ndb\tsession opened\n");
    run(syslog, "--group-by day:time").gives("03-01\t1\n03-11\t1\n");
}

#[test]
fn a_fields_line_names_the_columns() {
    let iis = "#Software: IIS\n#Fields: date time sc-status\n2024-03-01 08:00:00 500\n#Date: later\n2024-03-01 09:00:00 500\n";
    run(iis, "--group-by sc-status").gives("500\t2\n");
    let zeek = "#separator \\x09\n#fields\tts\tid.orig_h\tbytes\n#types\ttime\taddr\tcount\n1709280000.5\t192.0.2.1\t7\n1709280001.5\t192.0.2.1\t-\n#close\tnow\n";
    run(zeek, "--group-by hour:ts,id.orig_h --sum bytes").gives("2024-03-01 08:00\t192.0.2.1\t7\n");
}

#[test]
fn a_pattern_past_its_limit_is_refused() {
    run("a\n", r"--pattern '(?<a>((\w{999}){999}){999})'").refuses("over 10 MiB");
    run("a\n", "--pattern '(a)'").refuses("names no column");
}

fn workbook(sheets: &[(&str, &str)], shared_text: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, text: String| {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    };
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{kinds}/{kind}" Target="{target}"/>"#)
    };
    let (mut names, mut links) = (String::new(), String::new());
    for (id, (name, rows)) in (1..).zip(sheets) {
        names += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="r{id}"/>"#);
        links += &link(id, "worksheet", &format!("worksheets/s{id}.xml"));
        add(&format!("xl/worksheets/s{id}.xml"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
    }
    add("_rels/.rels", format!("<Relationships>{}</Relationships>", link(1, "officeDocument", "xl/workbook.xml")));
    add("xl/workbook.xml", format!(r#"<workbook xmlns:r="{kinds}"><sheets>{names}</sheets></workbook>"#));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    add("xl/styles.xml", r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#.into());
    add("xl/sharedStrings.xml", format!("<sst><si><t>day</t></si><si><t>{shared_text}</t></si></sst>"));
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_workbook_gives_its_values_as_a_spreadsheet_shows_them() {
    let rows = r#"<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c></row>
        <row r="2"><c r="A2" s="1"><v>45352</v></c><c r="B2"><v>0.30000000000000004</v></c></row>
        <row r="4"><c r="A4" s="1"><v>45353</v></c><c r="B4"><v>2</v></c></row>"#;
    run(workbook(&[("Sales", rows), ("Blank", "")], "cost"), "--select _line,day,cost")
        .gives("2\t2024-03-01\t0.3\n4\t2024-03-02\t2\n");
    let two = workbook(&[("Sales", rows), ("Old", rows)], "cost");
    run(&two, "--count").refuses("--sheet");
    run(&two, "--sheet old --sum cost").gives("2.3\n");
    run(workbook(&[("Far", r#"<row r="1"><c r="XFD1"><v>1</v></c></row>"#)], ""), "--count").refuses("1,024 columns");
    run(workbook(&[("Sales", rows)], &"x".repeat(2 << 20)), "--count").refuses("over 1 MiB");
}

#[test]
fn parquet_rows_are_lines() {
    let schema = "message m { required binary shop (UTF8); optional int64 cost (DECIMAL(9,2)); required int64 at (TIMESTAMP(MICROS,false)); }";
    let mut file =
        SerializedFileWriter::new(Vec::new(), Arc::new(parse_message_type(schema).unwrap()), Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut shops = group.next_column().unwrap().unwrap();
    shops.typed::<ByteArrayType>().write_batch(&["a,\"b\"".into(), "c".into(), "c".into()], None, None).unwrap();
    shops.close().unwrap();
    for (values, levels) in [(&[150, -5][..], Some(&[1, 0, 1][..])), (&[0, 3_600_000_000, 3_600_000_001], None)] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<Int64Type>().write_batch(values, levels, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    let bytes = file.into_inner().unwrap();
    run(&bytes, "--group-by hour:at,shop --count --sum cost")
        .gives("1970-01-01 00:00\ta,\"b\"\t1\t1.50\n1970-01-01 01:00\tc\t2\t-0.05\n");
    run(&bytes[..bytes.len() - 9], "--count").exits(2);
}

#[test]
fn hadoops_own_codecs_are_read_whole_or_not_at_all() {
    let text = "a\t1\nb\t2\n".repeat(50);
    let mut deflated = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    deflated.write_all(text.as_bytes()).unwrap();
    let chunk = snap::raw::Encoder::new().compress_vec(text.as_bytes()).unwrap();
    let block = [&(text.len() as u32).to_be_bytes()[..], &(chunk.len() as u32).to_be_bytes(), &chunk].concat();
    for bytes in [deflated.finish().unwrap(), block] {
        run(bytes.repeat(2), "--group-by 1 --sum 2").gives("a\t100\nb\t200\n");
        run(&bytes[..bytes.len() - 3], "--count").exits(2);
    }
}
