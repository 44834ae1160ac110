//! The property that the reader's tests and its fuzz target share.

use std::sync::Arc;

use joinscope::input::{
    Candidates, Dialect, Ends, Expected, Input, InputFile, Neighbours, Problem, ReadPath, ScanOptions, Source, scan,
};
use joinscope::job::{Column, ColumnType, Demands, Quotes, ReadOptions, Separator, Side};

pub const SEPARATORS: [&str; 9] = [",", "\t", "blanks", "none", "::", "\x01", ", ", "<>", "，"];

/// All that reading a file yields.
#[derive(Debug, Default, PartialEq)]
pub struct Read {
    pub lines: u64,
    /// Each row's line number, values and text.
    pub rows: Vec<(u64, Vec<String>, Vec<u8>)>,
    pub problems: Vec<Problem>,
    pub raw: Vec<u8>,
}

/// One of every sort of dialect, chosen by `choice`. Some are guessed from `text`.
pub fn dialect(choice: u16, text: &[u8]) -> Dialect {
    let (separator, flags) = (SEPARATORS[usize::from(choice >> 8) % SEPARATORS.len()], usize::from(choice));
    let is_set = |bit: usize| flags >> bit & 1 == 1;
    let width = if separator == "none" { 1 } else { 1 + flags % 4 };
    let mut types = vec![ColumnType::Text; width];
    if is_set(2) {
        (types[0], types[width - 1]) = (ColumnType::Integer, ColumnType::FreeText);
    }
    types.truncate(if is_set(3) { width } else { 0 });
    let quotes = if is_set(4) && is_set(5) { Quotes::None } else { Quotes::Csv };
    let columns: Vec<Column> = types.iter().map(|kind| Column { kind: *kind, ..Column::named("a") }).collect();
    let options = ReadOptions { quotes: Some(quotes), ..ReadOptions::default() };
    let (demands, ends) = (Demands::default(), Ends::of_whole(text));
    let expected =
        Expected { side: Side::Left, options: &options, columns: &columns, is_declared: is_set(3), demands: &demands };
    let guessed = || Candidates::new("text", &ends, expected).guess(expected, &Neighbours::default()).ok();
    let guess = (is_set(6) && is_set(7)).then(guessed).flatten();
    let stated = || Dialect::new(separator.parse::<Separator>().unwrap(), quotes, width, types);
    guess.map_or_else(stated, |guess| guess.dialect)
}

pub fn read(text: &[u8], dialect: &Dialect, options: &ScanOptions) -> Read {
    let file = InputFile { source: Source::in_memory("text", text), dialect: dialect.clone() };
    let input = Input { files: vec![Arc::new(file)], ..Input::default() };
    let all = std::sync::Mutex::new(Read::default());
    let visited = scan(&input, options, Vec::<()>::new, |_, batch, turn| {
        turn.wait()?;
        let all = &mut *all.lock().unwrap();
        all.lines += u64::from(batch.lines);
        all.raw.extend(batch.raw());
        for row in batch.rows {
            let values = (0..dialect.order.len()).map(|column| batch.column(column).text(*row).to_owned());
            all.rows.push((batch.line_number(row.line), values.collect(), batch.raw_record(*row).to_vec()));
        }
        all.problems.extend(batch.notes.iter().map(|note| batch.problem(*note, &[])));
        Ok(())
    });
    visited.unwrap();
    all.into_inner().unwrap()
}

/// Asserts that the tuned reader, in chunks of each size, gives what the general one gives in one chunk.
pub fn assert_readers_agree(text: &[u8], dialect: &Dialect, chunk_sizes: impl IntoIterator<Item = u64>) -> Read {
    // Text that starts like an archive or like UTF-16 would be decoded first.
    let text = &[
        if matches!(text.first(), Some(0x1f | 0x28 | 0x42 | 0x50..=0x5f | 0xfe | 0xff)) { &b"\n"[..] } else { b"" },
        text,
    ]
    .concat();
    let one_thread = ScanOptions { threads: 1, ..ScanOptions::default() };
    let whole = read(text, dialect, &ScanOptions { read_path: ReadPath::General, ..one_thread.clone() });
    assert!(whole.raw.starts_with(text) && whole.raw.len() <= text.len() + 1);
    for chunk_bytes in chunk_sizes {
        let chunked = read(text, dialect, &ScanOptions { chunk_bytes, ..one_thread.clone() });
        assert_eq!(chunked, whole, "chunks of {chunk_bytes} of \"{}\" as {dialect:?}", text.escape_ascii());
    }
    whole
}
