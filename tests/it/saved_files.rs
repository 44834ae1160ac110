//! Files as people, Windows, spreadsheets and Hadoop really save them, and files that cannot be read.

use crate::support::{ACTIVE, CLICKS, Folder, Ran, TOTALS};

const SALES: &str = "shop,city,amount\nZoë,\"Paris, TX\",1234.50\nBo,Oslo,-3.25\nZoë,Köln,20.00\n";
const SALES_TOTALS: &str = "north\t2\t1254.50\nsouth\t1\t-3.25\n";

fn campus_with(clicks: impl AsRef<[u8]>, active: impl AsRef<[u8]>) -> Ran {
    Folder::new().with("c", clicks).with("a", active).sh("joinscope run c a")
}

fn sales_with(sales: impl AsRef<[u8]>, flags: &str) -> Ran {
    let folder = Folder::new().with("sales", sales).with("shops", "shop,region\nZoë,north\nBo,south\n");
    folder.sh(&format!("joinscope run sales shops --on shop --group-by region --count --sum amount {flags}"))
}

/// Joins `left` on its first column with the keys 1 to 4, and prints its second.
fn second_column_of(left: impl AsRef<[u8]>, flags: &str) -> Ran {
    let folder = Folder::new().with("l", left).with("r", "1\n2\n3\n4\n");
    folder.sh(&format!("joinscope run l r --on 1=1 --how semi --select left.2 {flags}"))
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_separator_is_found() {
    for separator in ["\x01", "::", ";", "|", ",", " ", "   ", ", ", " | ", " \t"] {
        campus_with(CLICKS.replace('\t', separator), ACTIVE.replace('\t', separator)).gives(TOTALS);
    }
    second_column_of("1|Lee, A|x\n2|Ng, B|y\n", "").gives("Lee, A\nNg, B\n").says("pipe-separated");
    second_column_of("1;3,50\n2;4,25\n", "").gives("3,50\n4,25\n");
    second_column_of("sep=;\n1;a,b\n2;c,d\n", "").gives("a,b\nc,d\n");
    second_column_of("1~a\n2~b\n", "--left-sep '~'").gives("a\nb\n");
}

#[test]
fn every_line_end_is_read_and_files_never_fuse() {
    for end in ["\r\n", "\r", "\n\n", "\r\r\n", "\t\n", " \n", "\n\t\t\t\n"] {
        campus_with(CLICKS.replace('\n', end), ACTIVE.replace('\n', end)).gives(TOTALS);
    }
    campus_with(CLICKS.replacen('\n', "\r\n", 3).trim_end(), format!("{ACTIVE}\x1a")).gives(TOTALS);
    Folder::new().sh("mkdir d; head -c -1 clicks.log | split -l 3 --filter 'head -c -1 > $FILE' - d/; joinscope run d active.log").says("3 files").says("8 lines = 5 matched");
}

#[test]
fn titles_and_headers_are_skipped_and_said_to_be() {
    let header = "学号\t姓名\t年龄\t手机端\n";
    for top in [header.to_owned(), format!("活跃名单\n\n{header}"), format!("List\t\t\t\n{header}"), "# list\n".into()]
    {
        campus_with(CLICKS, top + ACTIVE).gives(TOTALS).says("skipped");
    }
    sales_with(format!("Sales by shop\nExported,2024-03-01\n\n{SALES}"), "")
        .gives(SALES_TOTALS)
        .says("2 title or footer lines");
    sales_with(format!("{SALES}\u{feff}{SALES}"), "").gives("north\t4\t2509.00\nsouth\t2\t-6.50\n");
    sales_with(SALES.replace("shop,city,amount", "# SHOP , City, Amount"), "").gives(SALES_TOTALS);
}

#[test]
fn a_damaged_first_line_is_an_error_and_not_a_title() {
    campus_with(format!("11\tlin\n{CLICKS}"), ACTIVE).exits(1).prints(TOTALS).says("c:1: error");
    campus_with(format!("11\tlin\n\n{CLICKS}"), ACTIVE).exits(1).prints(TOTALS).says("c:1: error");
}

#[test]
fn headers_never_join_each_other_unless_they_are_said_to_be_data() {
    let folder = Folder::new().with("l", "id,name\n5,tea\n6,ink\n").with("r", "id,qty\n5,4\n");
    folder.sh("joinscope run l r --on 1=1").gives("5\ttea\t5\t4\n");
    folder.sh("joinscope run l r --on 1=1 --no-header").gives("id\tname\tid\tqty\n5\ttea\t5\t4\n");
}

#[test]
fn columns_are_read_by_name() {
    campus_with(CLICKS, "OS,Age,Student ID,Name\nandroid,20,11,lin\nios,19,12,mei\n").gives(TOTALS);
    let folder = Folder::new().with("d/a", "id,qty\n1,4\n").with("d/b", "qty,note,id\n5,x,1\n").with("d/c", "1,6\n");
    let (folder, sum) = (folder.with("r", "id\n1\n"), "joinscope run d r --on id --sum qty");
    folder.sh(sum).gives("15\n");
    folder.with("d/d", "id,price\n1,900\n").sh(sum).refuses("d/d has no column qty");
}

#[test]
fn an_encoding_comes_from_a_mark_or_a_flag() {
    sales_with(format!("\u{feff}{SALES}"), "").gives(SALES_TOTALS);
    sales_with(utf16(&format!("\u{feff}{}", SALES.replace('\n', "\r\n"))), "").gives(SALES_TOTALS);
    sales_with(utf16(SALES), "").refuses("--encoding utf-16le");
    sales_with(SALES.replace('ë', "e\u{308}"), "").gives(SALES_TOTALS);
    let western = encoding_rs::WINDOWS_1252.encode(SALES).0;
    sales_with(&western, "").refuses("--encoding");
    sales_with(&western, "--left-encoding windows-1252").gives(SALES_TOTALS);
    // In GBK, the second byte of 東 is a pipe.
    second_column_of(encoding_rs::GBK.encode("1|東\n2|京\n").0, "--left-encoding gbk").gives("東\n京\n");
}

#[test]
fn undecodable_text_outside_the_key_counts_and_stays_different() {
    campus_with(encoding_rs::GBK.encode(CLICKS).0, ACTIVE).gives(TOTALS).says("--encoding");
    second_column_of(b"1,\xe9\n2,\xe8\n", "").gives("\\xE9\n\\xE8\n");
}

#[test]
fn quotes_follow_csv_and_a_stray_one_swallows_nothing() {
    second_column_of("1,\"a, b\"\n2,\"c\nd\"\n3,\"e \"\"f\"\"\"\n", "").gives("a, b\n\"c\nd\"\ne \"f\"\n");
    second_column_of("1|\"big box\n2|cup\n3|rule 12\"\n4|pen\n", "").gives("\"\"\"big box\"\ncup\nrule 12\"\npen\n");
    second_column_of("1,\"a\" b\n2,\"open\n3,c\n", "").gives("\"\"\"a\"\" b\"\n\"\"\"open\"\nc\n");
    second_column_of("1,\"a\"\n", "--quotes none").gives("\"\"\"a\"\"\"\n");
    let long_value = format!("\"b\n{}c\"", "\n".repeat(500));
    second_column_of(format!("1,a\n2,{long_value}\n3,d\n"), "").gives(&format!("a\n{long_value}\nd\n"));
}

#[test]
fn between_blanks_only_the_free_text_may_hold_spaces() {
    let clicks = "11 lin android 1 final exam\n11  lin   android 2\n12 mei ling ios 3 food\n12 mei ios 4 food\n";
    campus_with(clicks, ACTIVE).exits(1).prints("{\"android\": 2, \"ios\": 1}\n").says("c:3: error: news_id is");
    campus_with(CLICKS.replacen('\t', " ", 4), ACTIVE).gives(TOTALS);
}

#[test]
fn a_column_that_the_job_does_not_use_may_hold_anything() {
    campus_with(CLICKS.replace("学费", ""), ACTIVE.replace("19", "十九")).gives(TOTALS);
    campus_with(CLICKS, "11\tlin\t20.0\tandroid\n12\tmei\t19.0\tiOS\n").gives(TOTALS);
}

#[test]
fn numbers_are_summed_however_they_are_spelled() {
    sales_with("shop;amount\nZoë;1.234,50\nBo;3,25-\nZoë;20\n", "").gives(SALES_TOTALS).says("decimal comma");
    sales_with("shop,amount\nZoë,\"1,234.50\"\nBo,(3.25)\nZoë,2e1\n", "").gives(SALES_TOTALS);
    sales_with("shop;amount\nBo;1,234\n", "").refuses("--decimal-comma");
    sales_with("shop;amount\nBo;1,234\n", "--decimal-point").gives("south\t1\t1234\n");
    sales_with(format!("{SALES}Bo,Oslo,$5\n"), "").exits(1).prints(SALES_TOTALS).says("\"$5\", not a number");
}

#[test]
fn a_file_that_shows_no_decimal_mark_follows_its_neighbours() {
    let folder = Folder::new().with("d/a", "k;0,50\n").with("d/b", "k;1.200\n").with("r", "k\n");
    folder.sh("joinscope run d r --on 1=1 --sum left.2").gives("1200.50\n");
}

#[test]
fn dates_are_compared_as_dates_or_not_at_all() {
    let after = "--left-sep , --where 'left.3>2024-02-01'";
    for [early, late] in [["2024/1/15", "2024/11/3"], ["15.01.2024", "03.02.2024"], ["15 Jan 2024", "3 Feb 2024"]] {
        second_column_of(format!("1,a,{early}\n2,b,{late}\n3,c,\n"), after).gives("b\n");
    }
    second_column_of("1,a,15/01/2024\n2,b,03/02/2024\n", after).gives("b\n").says("day first");
    second_column_of("1,a,05/01/2024\n2,b,03/02/2024\n", after).refuses("--left-date-order=dmy");
    second_column_of("1,a,45306\n", after).refuses("c3 is a number");
    second_column_of("1,a,2024-01-15\n", "--where 'left.3>01/02/2024'").refuses("reads two ways");
    second_column_of("1,a,2024/1/15\n", "--where left.3=2024-01-15").gives("a\n");
}

#[test]
fn folders_globs_pipes_and_archives_are_read_through() {
    let folder = Folder::new().with("d/_notes", "junk\n").with("d/.crc", [0; 9]).with("d/empty", "");
    let folder = folder.with("z/a.zst", zstd::encode_all(CLICKS.as_bytes(), 1).unwrap());
    let mut bzip2 = Vec::new();
    std::io::copy(&mut bzip2::read::BzEncoder::new(CLICKS.as_bytes(), Default::default()), &mut bzip2).unwrap();
    let folder = folder.with("c.bz2", bzip2);
    folder.sh("mkdir d/sub; head -n 2 clicks.log > d/a; (sed -n 3,5p clicks.log | gzip; tail -n 3 clicks.log | gzip) > d/sub/b.gz");
    for left in ["d", "'d/*'", "z", "c.bz2", "<(cat clicks.log)", "- < clicks.log", "<(gzip < clicks.log)"] {
        folder.sh(&format!("joinscope run {left} active.log")).gives(TOTALS);
    }
    folder.sh("joinscope run <(cat active.log) <(cat clicks.log)").gives(TOTALS);
    folder.sh("joinscope run d/empty active.log").gives("{\"android\": 0, \"ios\": 0}\n");
}

#[test]
fn no_line_is_read_twice() {
    let folder = Folder::new().with("d/c", CLICKS);
    folder.sh("joinscope run '*.log' active.log").refuses("active.log is on both sides");
    folder.sh("gzip -k d/c; joinscope run d active.log").refuses("beside its own archive");
}

#[test]
fn a_cut_archive_gives_no_result() {
    let folder = Folder::new().with("c", CLICKS.repeat(5000));
    let cut = "gzip < c | head -c -12 > c.gz; joinscope run c.gz active.log -o out";
    folder.sh(cut).refuses("c.gz: the archive is cut short");
    assert!(!folder.path("out").exists());
}

#[test]
fn what_is_not_a_table_is_named() {
    let noise: Vec<u8> = std::iter::repeat_with({
        let mut random = fastrand::Rng::with_seed(1);
        move || random.u8(..)
    })
    .take(5000)
    .collect();
    for (start, cause) in [
        (&b"\x7fELF"[..], "a binary file"),
        (b"PK\x03\x04", "damaged workbook"),
        (b"PAR1\x15", "Parquet"),
        (b"\x82SNAPPY\x00", "Snappy"),
    ] {
        campus_with([start, &noise].concat(), ACTIVE).refuses(cause);
    }
    Folder::new().sh("yes word | tr -d '\\n' | joinscope run - active.log").refuses("no line break");
    second_column_of("1,".repeat(2000) + "1\n", "").refuses("2,001 columns, and the limit is 1,024");
}

#[test]
fn a_line_that_is_too_long_costs_only_itself() {
    let clicks = format!("{CLICKS}{}\n13\tbo\tios\t1\tx\n", "x".repeat(9 << 20));
    campus_with(clicks, ACTIVE).exits(1).prints(TOTALS).says("c:9: error: the line is longer").says("10 lines");
}
