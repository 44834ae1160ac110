//! Random tables in random dialects, read with no flags: the table comes back, or the run is refused by name.

use anyhow::{Result, ensure};
use chrono::{Days, NaiveDate};
use fastrand::Rng;
use itertools::Itertools;
use joinscope::engine::BoundJob;
use joinscope::input::{Ambiguity, ScanOptions, Source};
use joinscope::job::{How, Job, MeasureSpec, Pair};

use crate::model::{ResultRow, one_of, try_answer};

const PEOPLE: [&str; 9] =
    ["Ann Lee", "Bo", "Ng, Kim", "Zoë", "王明", "O'Neil", "Jo \"JJ\" Ray", "Li; Wei", "Mary Jane Watson"];
const NOTES: [&str; 8] = ["ok", "", "late, again", "see\nnext page", "a|b", "50% off", "call 555 0100", "n/a"];
const WORDS: [&str; 5] = ["red", "green", "blue", "NA", "black"];
const DATE_STYLES: [&str; 6] = ["YYYY-MM-DD", "YYYY/MM/DD", "DD/MM/YYYY", "M/D/YYYY", "DD.MM.YYYY", "D Mon YYYY"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const FIRST_DAY: NaiveDate = NaiveDate::from_ymd_opt(2023, 1, 1).unwrap();
pub const CUT_OFF: NaiveDate = NaiveDate::from_ymd_opt(2023, 9, 10).unwrap();

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Key,
    Amount,
    Day,
    Person,
    Note,
    Word,
    Count,
    Address,
    Postcode,
}

/// One row's meaning.
#[derive(Clone, Debug)]
pub struct Row {
    pub key: String,
    /// In hundredths.
    pub amount: Option<i64>,
    pub day: NaiveDate,
    /// Each column as it is written, but for quotes.
    pub written: Vec<String>,
}

/// How a program might write a table.
#[derive(Clone, Debug)]
struct Manner {
    separator: &'static str,
    quotes_all: bool,
    has_header: bool,
    preamble: u8,
    footer: u8,
    line_end: &'static str,
    /// The decimal mark, the mark between thousands, and the currency sign.
    marks: (&'static str, &'static str, &'static str),
    missing: &'static str,
    date_style: &'static str,
}

#[derive(Clone, Debug)]
pub struct Table {
    pub kinds: Vec<Kind>,
    pub rows: Vec<Row>,
    manner: Manner,
}

impl Manner {
    fn random(random: &mut Rng) -> Self {
        let separator = one_of(random, &[",", ",", ",", "\t", "\t", ";", ";", "|", "\x01"]);
        let points = [(".", "", ""), (".", "", ""), (".", ",", ""), (".", ",", "$")];
        let commas = [(",", "", ""), (",", ".", ""), (",", " ", ""), (",", ".", "€")];
        let has_comma = random.u8(..4) < if separator == ";" { 3 } else { 1 };
        Self {
            separator,
            quotes_all: random.u8(..5) == 0,
            has_header: random.u8(..4) > 0,
            preamble: random.u8(..9),
            footer: random.u8(..8),
            line_end: one_of(random, &["\n", "\r\n"]),
            marks: one_of(random, if has_comma { &commas } else { &points }),
            missing: one_of(random, &["", "", "NA", "-", "NULL", "N/A"]),
            date_style: one_of(random, &DATE_STYLES),
        }
    }

    fn amount(&self, hundredths: Option<i64>) -> String {
        let (Some(hundredths), (decimal, thousands, currency)) = (hundredths, self.marks) else {
            return self.missing.into();
        };
        let whole = (hundredths.abs() / 100).to_string();
        let grouped = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(thousands);
        format!("{}{currency}{grouped}{decimal}{:02}", if hundredths < 0 { "-" } else { "" }, hundredths.abs() % 100)
    }

    fn day(&self, day: NaiveDate) -> String {
        let text = day.to_string();
        let (year, month, day) = text.split('-').collect_tuple().unwrap();
        let short = |number: &str| number.trim_start_matches('0').to_owned();
        let (style, name) = (self.date_style.replace("YYYY", year), MONTHS[month.parse::<usize>().unwrap() - 1]);
        let style = style.replace("DD", day).replace('D', &short(day)).replace("Mon", "*");
        style.replace("MM", month).replace('M', &short(month)).replace('*', name)
    }

    fn line(&self, values: &[impl AsRef<str>]) -> String {
        let written =
            |value: &str| match self.quotes_all || value.contains(self.separator) || value.contains(['"', '\n']) {
                true => format!("\"{}\"", value.replace('"', "\"\"")),
                false => value.to_owned(),
            };
        values.iter().map(|value| written(value.as_ref())).join(self.separator) + self.line_end
    }
}

impl Table {
    pub fn random(random: &mut Rng) -> Self {
        use Kind::{Address, Amount, Count, Day, Key, Note, Person, Postcode, Word};
        let mut kinds = vec![Amount, Day, Person, Note, Word, Count, Address, Postcode];
        random.shuffle(&mut kinds);
        kinds.truncate(random.usize(1..=6));
        kinds.insert(if random.bool() { 0 } else { random.usize(..=kinds.len()) }, Key);
        let (manner, prefix) = (Manner::random(random), one_of(random, &["", "", "C-", "u"]));
        let (height, most) =
            (one_of(random, &[3, 5, 8, 12, 20, 20, 30, 60, 250]), one_of(random, &[5000, 500_000_000]));
        let row = |_| {
            let key = format!("{prefix}{}", 1000 + random.usize(..height));
            let amount = (random.u8(..12) > 0).then(|| random.i64(-most / 10..most));
            let day = FIRST_DAY + Days::new(random.u64(..500));
            let value = |kind: &Kind| match kind {
                Key => key.clone(),
                Amount => manner.amount(amount),
                Day => manner.day(day),
                Person => one_of(random, &PEOPLE).into(),
                Note => one_of(random, &NOTES).into(),
                Word => one_of(random, &WORDS).into(),
                Count => random.u16(..2000).to_string(),
                Address => format!("192.168.{}.{}", random.u8(..), random.u8(100..)),
                Postcode => format!("{:05}", random.u32(..20_000)),
            };
            Row { written: kinds.iter().map(value).collect(), key, amount, day }
        };
        Self { rows: (0..height).map(row).collect(), kinds, manner }
    }

    pub fn has_header(&self) -> bool {
        self.manner.has_header
    }

    /// The number of the column of this kind.
    pub fn column(&self, kind: Kind) -> Option<usize> {
        Some(1 + self.kinds.iter().position(|own| *own == kind)?)
    }

    pub fn text(&self) -> String {
        let (manner, end) = (&self.manner, self.manner.line_end);
        let padded = |text: &str| manner.line(&[text].into_iter().pad_using(self.kinds.len(), |_| "").collect_vec());
        let preamble = match manner.preamble {
            0 => format!("Quarterly report{end}{end}"),
            1 => format!("# written by export 2.1, on request{end}# times are local{end}"),
            2 if manner.has_header => padded("Quarterly report") + &padded(""),
            3 if manner.has_header => manner.line(&["Account", "4711"]) + &manner.line(&["Period", "Q3"]) + end,
            _ => String::new(),
        };
        let names = self.kinds.iter().map(|kind| match kind {
            Kind::Key => "ref",
            Kind::Amount => "Net (gross)",
            Kind::Day => "booked on",
            Kind::Person => "payee",
            Kind::Note => "remark",
            Kind::Word => "colour",
            Kind::Count => "visits",
            Kind::Address => "host",
            Kind::Postcode => "PLZ",
        });
        let header = if manner.has_header { manner.line(&names.collect_vec()) } else { String::new() };
        let totals = self.kinds.iter().enumerate().map(|(place, kind)| match kind {
            Kind::Amount => manner.amount(Some(self.sum())),
            _ => if place == 0 { "Total" } else { "" }.into(),
        });
        let footer = match manner.footer {
            0 if self.column(Kind::Amount) > Some(1) => manner.line(&totals.collect_vec()),
            1 => format!("{end}Source: the accounts department{end}"),
            2 => format!("({} rows){end}", self.rows.len()),
            _ => String::new(),
        };
        preamble + &header + &self.rows.iter().map(|row| manner.line(&row.written)).join("") + &footer
    }

    /// A list of two in three of the keys, to join it with.
    pub fn partners(&self) -> Vec<&str> {
        let keys = self.rows.iter().map(|row| row.key.as_str()).unique();
        keys.enumerate().filter(|(place, _)| place % 3 != 1).map(|(_, key)| key).collect()
    }

    fn sum(&self) -> i64 {
        self.rows.iter().filter_map(|row| row.amount).sum()
    }
}

/// Fails if a job is refused, or shows anything but the table.
fn read_back(table: &Table) -> Result<()> {
    let (text, partners) = (table.text(), table.partners().join("\n"));
    let check = |job: Job, expected: Vec<ResultRow>| {
        let job = Job { on: format!("{}=1", table.column(Kind::Key).unwrap()), how: How::Left, ..job };
        let sources = Pair::new(("table", &text), ("keys", &partners));
        let sources = Pair::from_fn(|side| vec![Source::in_memory(sources[side].0, sources[side].1.as_bytes())]);
        let answer = try_answer(&BoundJob::new(job, &sources)?, &ScanOptions { threads: 1, ..ScanOptions::default() })?;
        ensure!(answer.rows.iter().sorted().eq(expected.iter().sorted()), "{:?} is wrong", answer.rows.first());
        ensure!(answer.ledgers.left.left_out == 0, "lines were left out");
        Ok(())
    };
    let select = (1..=table.kinds.len()).map(|column| format!("left.{column}")).collect();
    check(
        Job { select, ..Job::default() },
        table.rows.iter().map(|row| row.written.iter().cloned().map(Some).collect()).collect(),
    )?;
    if let Some(column) = table.column(Kind::Amount).filter(|_| table.rows.iter().any(|row| row.amount.is_some())) {
        let sum = format!("{:.2}", table.sum() as f64 / 100.0);
        check(
            Job { measures: vec![MeasureSpec::Sum(format!("left.{column}"))], ..Job::default() },
            vec![vec![Some(sum)]],
        )?;
    }
    if let Some(column) = table.column(Kind::Day) {
        let later = table.rows.iter().filter(|row| row.day >= CUT_OFF).count().to_string();
        let filters = vec![format!("left.{column}>={CUT_OFF}")];
        check(Job { filters, measures: vec![MeasureSpec::Count], ..Job::default() }, vec![vec![Some(later)]])?;
    }
    Ok(())
}

#[test]
fn a_table_comes_back_or_is_refused_by_name() {
    let tables = std::env::var("TABLES").map_or(200, |count| count.parse().unwrap());
    let (mut refused, mut misread) = (0, 0);
    for seed in 0..tables {
        let table = Table::random(&mut Rng::with_seed(seed));
        if let Err(error) = read_back(&table) {
            *(if error.is::<Ambiguity>() { &mut refused } else { &mut misread }) += 1;
            let (cause, start) = (error.to_string(), table.text().lines().take(7).join("\n"));
            println!("seed {seed}: {}\n{start}\n", cause.lines().next().unwrap());
        }
    }
    println!("of {tables} tables, {refused} were refused and {misread} misread");
    assert!(misread == 0 && refused * 50 < tables);
}
