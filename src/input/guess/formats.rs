//! Recognising the formats that have no separator to guess: JSON Lines, logs, and tables under a `#Fields` line.

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use itertools::Itertools;

use super::expected::Expected;
use super::messages::message_log;
use super::table::SEPARATORS;
use crate::input::format::{
    AccessLog, Dialect, HashLines, JsonLines, LineFormat, MessageLog, PatternLines, Record, Shape, names_of_fields,
    words,
};
use crate::job::{InputFormat, Quotes, Separator};
use crate::value::find_name;

/// The format of a side's files, from the first lines of some of them. `None` if they are tables with a separator.
pub fn line_format<'t>(
    file: &str,
    heads: impl Iterator<Item = &'t [u8]>,
    expected: Expected,
) -> Result<Option<LineFormat>> {
    let is_record = |line: &&[u8]| !line.trim_ascii().is_empty() && !line.starts_with(b"#");
    let lines = heads.flat_map(|head| head.split(|byte| b"\r\n".contains(byte))).filter(is_record).collect_vec();
    let (options, is_declared) = (expected.options, expected.is_declared);
    let json = || {
        let declared = expected.columns.iter().map(|column| column.name.clone()).collect();
        LineFormat::Json(if is_declared { JsonLines { paths: declared } } else { JsonLines::learned_from(&lines) })
    };
    let access_log = || LineFormat::AccessLog(AccessLog::learned_from(&lines));
    let messages = |is_stated| {
        let log = message_log(&lines, is_stated);
        if options.columns.is_empty() { log } else { with_names(log, &options.columns, &lines, is_stated) }
    };
    Ok(Some(match (&options.pattern, options.format) {
        (Some(pattern), _) => LineFormat::Pattern(PatternLines(pattern.clone())),
        (_, Some(InputFormat::Jsonl)) => json(),
        (_, Some(InputFormat::AccessLog)) => access_log(),
        (_, Some(InputFormat::Messages)) => LineFormat::Messages(messages(true).with_context(|| {
            format!("no time or level starts the lines of {file}; name its columns with --columns, or give a --pattern")
        })?),
        (_, Some(InputFormat::Delimited | InputFormat::W3c)) => return Ok(None),
        _ if options.sep.is_some() || options.header == Some(true) || lines.is_empty() => return Ok(None),
        _ if is_json(file, &lines)? && (!is_declared || has_any_column(&lines, expected)) => json(),
        _ if is_declared => return Ok(None),
        _ if reads_most(&access_log(), &lines) => access_log(),
        _ => return Ok(messages(false).map(LineFormat::Messages)),
    }))
}

/// Fails on one JSON document over many lines.
fn is_json(file: &str, lines: &[&[u8]]) -> Result<bool> {
    let is_object = |line: &[u8]| {
        line.trim_ascii_start().strip_prefix(b"{").is_some_and(|it| it.trim_ascii_start().starts_with(b"\""))
    };
    let is_bracket = |line: &[u8]| matches!(line.trim_ascii(), b"[" | b"]");
    let objects = lines.iter().filter(|line| is_object(line)).count();
    let is_json = objects > 0 && objects * 2 >= lines.iter().filter(|line| !is_bracket(line)).count();
    let first = lines[0].trim_ascii();
    let is_document = matches!(first, b"{" | b"[") || (first.starts_with(b"[{\"") && lines.len() == 1);
    ensure!(is_json || !is_document, "{file} is one JSON document; put an object on each line, as `jq -c '.[]'` does");
    Ok(is_json)
}

fn has_any_column(lines: &[&[u8]], expected: Expected) -> bool {
    let paths = JsonLines::learned_from(lines).paths;
    let found = expected.columns.iter().filter(|it| find_name(&it.name, paths.iter().map(String::as_str)).is_some());
    found.count() * 2 > expected.columns.len()
}

fn reads_most(format: &LineFormat, lines: &[&[u8]]) -> bool {
    let (dialect, mut record) = (Dialect::of_format(format.clone()), Record::default());
    let is_read = |line: &&&[u8]| {
        record.read_alone(&dialect, line);
        record.shape == Shape::Row
    };
    lines.iter().filter(is_read).count() * 2 >= lines.len()
}

/// `--columns` on lines that are cut at blanks, where the last name takes the rest of the line.
fn with_names(log: Option<MessageLog>, names: &[String], lines: &[&[u8]], is_stated: bool) -> Option<MessageLog> {
    let is_most = |test: &dyn Fn(&[u8]) -> bool| lines.iter().filter(|line| test(line)).count() * 2 > lines.len();
    let has_separator = SEPARATORS.iter().any(|it| is_most(&|line| line.find_iter(it).count() + 1 >= names.len()));
    let has_more_words = lines.iter().any(|line| words(line).count() > names.len());
    if log.is_none() && !is_stated && (has_separator || !has_more_words) {
        return None;
    }
    let (leading_fields, mut names) = (names.len() - 1, names.to_vec());
    let (anchor, time, level) = log.map(|log| (log.anchor, log.time, log.level)).unwrap_or_default();
    let time =
        time.filter(|time| time.end <= leading_fields && find_name("time", names.iter().map(String::as_str)).is_none());
    names.extend(time.is_some().then(|| "time".into()));
    Some(MessageLog {
        names,
        leading_fields,
        anchor: anchor.filter(|(field, _)| *field < leading_fields),
        time,
        level: level.filter(|level| *level < leading_fields),
    })
}

/// The dialect of a W3C or Zeek log, which names its columns in a comment at its top.
pub fn under_fields_line(file: &str, head: &[u8], expected: Expected) -> Result<Option<Dialect>> {
    let mut comments =
        head.lines().map(<[u8]>::trim_ascii).take_while(|line| line.is_empty() || line.starts_with(b"#"));
    let found = comments.find_map(|line| Some((line, names_of_fields(line)?)));
    let (line, names) = match (found, expected.options.format) {
        (None, Some(InputFormat::W3c)) if !head.is_empty() => bail!("{file} has no #Fields line at its top"),
        (Some(found), None | Some(InputFormat::W3c)) if expected.options.header != Some(false) => found,
        _ => return Ok(None),
    };
    let first_row = head.lines().find(|line| !line.starts_with(b"#") && !line.is_empty()).unwrap_or(line);
    let (separator, quotes) = match first_row.contains(&b'\t') {
        true => (Separator::text("\t"), Quotes::None),
        false => (Separator::Blanks, Quotes::Csv),
    };
    let (separator, quotes) =
        (expected.options.sep.clone().unwrap_or(separator), expected.options.quotes.unwrap_or(quotes));
    let plain = Dialect::new(separator, quotes, names.len(), Vec::new());
    Ok(Some(Dialect { header: Some(line.into()), names, hash_lines: HashLines::Comments, ..plain }))
}
