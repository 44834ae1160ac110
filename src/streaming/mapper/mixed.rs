//! The mapper, for input in which each line has to show its own side: `cat *log | joinscope map`.
//!
//! Adjacent lines nearly always have the same format. So one line is tried against every format, and the lines
//! after it go through the fast reader for as long as they have the one that it fits.

use std::sync::Arc;

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use itertools::Itertools;
use memchr::{memchr, memchr2};

use super::side::{MapSink, Pending, scan_options};
use crate::engine::Mapper;
use crate::input::{
    Batch, Bytes, Candidates, Chunk, Dialect, Ends, Expected, Input, InputFile, Kind, Neighbours, ReadPath, Reader,
    Record, Severity, Shape, Source, escaped, scan,
};
use crate::job::{Column, ColumnType, Demands, Pair, Plan, Quotes, ReadOptions, Separator, Side, SidePlan};
use crate::streaming::counters::MapCounts;
use crate::text::{counted, fit};
use crate::value::{Defaults, Profile, Spelling, find_name};

/// The least and the most bytes that are read at once on the guess that all their lines have one format.
const WINDOW_BYTES: (usize, usize) = (256, 128 << 10);

pub fn map_mixed(plan: &Plan, source: Arc<Source>, sink: &MapSink) -> Result<MapCounts> {
    let types = Pair::from_fn(|side| plan.job.side(side).columns.iter().map(|column| column.kind).collect_vec());
    ensure!(
        !types.left.is_empty() && !types.right.is_empty() && types.left != types.right,
        "the lines of this job do not show which side they are from; map each side with --side left or --side right"
    );
    let options = Pair::from_fn(|side| &plan.job.side(side).read);
    ensure!(
        options.left.skip_lines.or(options.right.skip_lines).is_none(),
        "--skip-lines needs to know where a file starts; map each side with --side left or --side right"
    );
    let dialect = Dialect::new(Separator::None, Quotes::None, 1, Vec::new());
    let lines = Arc::new(InputFile { source, dialect });
    let new_worker = || MixedWorker {
        plan,
        sink,
        sides_overlap: may_overlap(&types),
        formats: Vec::new(),
        record: Record::default(),
        reader: Reader::new(Arc::clone(&lines)),
        mapper: Mapper::default(),
        window: WINDOW_BYTES.0,
        pending: Pending::default(),
        counts: MapCounts::default(),
    };
    let input = Input { files: vec![Arc::clone(&lines)], ..Input::default() };
    let workers = scan(&input, &scan_options(), new_worker, |worker, lines, turn| {
        worker.map(&lines)?;
        turn.wait()?;
        worker.pending.print(sink)
    })?;
    let mut all = MapCounts::default();
    for MixedWorker { counts, .. } in workers {
        all.unfit += counts.unfit;
        Side::BOTH.into_iter().for_each(|side| all.ledgers[side] += counts.ledgers[side]);
    }
    Ok(all)
}

/// Whether one line could fit both sides.
fn may_overlap(types: &Pair<Vec<ColumnType>>) -> bool {
    use ColumnType::{FreeText, Integer, Word};
    let mut sides = [&types.left, &types.right];
    sides.sort_by_key(|types| types.len());
    let [narrow, wide] = sides;
    let conflict = narrow.iter().zip(wide).any(|pair| matches!(pair, (Word, Integer) | (Integer, Word)));
    let needs_more = wide[narrow.len()..].iter().any(|kind| !kind.fits(b"")) && narrow.last() != Some(&FreeText);
    !conflict && !needs_more
}

/// What one line turned out to be.
enum LineFit {
    /// The line's side, and the index of its format in [`MixedWorker::formats`].
    Fits(Side, usize),
    FitsBoth,
    FitsNeither,
    Skipped,
}

/// How one side's lines with one separator are read.
struct LineFormat {
    file: Arc<InputFile>,
    /// One line cannot show a column's style, so this plan has the styles that the separator and the flags suggest.
    plan: SidePlan,
}

struct MixedWorker<'a> {
    plan: &'a Plan,
    sink: &'a MapSink<'a>,
    sides_overlap: bool,
    /// How each side is read, for each separator met so far.
    formats: Vec<Pair<LineFormat>>,
    record: Record,
    reader: Reader,
    mapper: Mapper,
    window: usize,
    pending: Pending,
    counts: MapCounts,
}

impl MixedWorker<'_> {
    fn map(&mut self, lines: &Batch) -> Result<()> {
        let (text, mut at, mut number) = (lines.raw(), 0, lines.first_line);
        let bytes = Bytes::Memory(text.into());
        while at < text.len() {
            let line = &text[at..memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length)];
            let mut taken = (line.len() + if text[at + line.len()..].starts_with(b"\r\n") { 2 } else { 1 }, 1);
            match self.judge(line, number)? {
                LineFit::Fits(side, format) => {
                    self.reader.file = Arc::clone(&self.formats[format][side].file);
                    match self.read_alike(&bytes, text, at)? {
                        Some(alike) => taken = alike,
                        None => self.read(&Bytes::Memory(line.into()), 0, line.len())?,
                    }
                    self.window = (taken.0 * 2).clamp(WINDOW_BYTES.0, WINDOW_BYTES.1);
                    self.map_batch(side, format, number, taken.1);
                }
                LineFit::FitsBoth => self.leave_out(number, line, "fits both"),
                LineFit::FitsNeither => self.leave_out(number, line, "fits neither"),
                LineFit::Skipped => {}
            }
            (at, number) = (at + taken.0, number + u64::from(taken.1));
        }
        for note in lines.notes.iter().filter(|note| note.kind == Kind::LineTooLong) {
            self.counts.unfit += 1;
            self.pending.complain(self.sink, || lines.problem(*note, &[]));
        }
        Ok(())
    }

    fn read(&mut self, bytes: &Bytes, start: usize, end: usize) -> Result<()> {
        Ok(self.reader.read(
            bytes,
            Chunk { file: 0, start: start as u64, end: end as u64, skipped_lines: 0 },
            ReadPath::Fast,
        )?)
    }

    /// Reads from `at` on. Returns the byte length and number of the leading lines in the reader's format, if any.
    fn read_alike(&mut self, bytes: &Bytes, text: &[u8], at: usize) -> Result<Option<(usize, u32)>> {
        if self.sides_overlap {
            return Ok(None);
        }
        self.read(bytes, at, text.len().min(at + self.window))?;
        let batch = self.reader.batch();
        let mut alike = (0..).zip(batch.rows).take_while(|(line, row)| row.line == *line).count();
        for (column, kind) in batch.file.dialect.types.iter().enumerate() {
            alike = batch.misfits(column, *kind).first().map_or(alike, |row| alike.min(row.line as usize));
        }
        if let Some(tab) = memchr(b'\t', batch.raw()).filter(|_| batch.file.dialect.separator == Separator::Blanks) {
            alike = batch.rows[..alike].partition_point(|row| batch.offset_of(*row) <= tab).saturating_sub(1);
        }
        if alike == batch.lines as usize {
            return Ok(Some((batch.raw().len(), batch.lines)));
        }
        // The last line that fits may have run on into the next, so it is left to be read alone.
        let Some(last) = alike.checked_sub(1).filter(|last| *last > 0) else { return Ok(None) };
        Ok(Some((batch.offset_of(batch.rows[last]), last as u32)))
    }

    /// Maps the first `lines` of those that were last read.
    fn map_batch(&mut self, side: Side, format: usize, first_line: u64, lines: u32) {
        let plan = &self.formats[format][side].plan;
        self.reader.complete(first_line, plan.uses_virtual_columns(), &plan.periods);
        let mapped = self.mapper.map(plan, self.reader.batch().first_lines(lines));
        self.pending.add(plan, &mapped, self.sink);
        let errors = mapped.batch().notes.iter().filter(|note| note.kind.severity() == Severity::Error);
        self.counts.ledgers[side].left_out += errors.count() as u64;
    }

    fn leave_out(&mut self, number: u64, line: &[u8], verdict: &str) {
        self.counts.unfit += 1;
        self.pending.complain(self.sink, || {
            let [left, right] = Side::BOTH.map(|side| {
                let side = &self.plan.sides[side];
                format!("{} ({})", side.name, counted(side.columns.len(), "field"))
            });
            let (name, text) = (&self.reader.file.source.name, escaped(line));
            format!("{name}:{number}: error: the line {verdict} of {left} and {right}: {}", fit(&text, 100))
        });
    }

    fn judge(&mut self, line: &[u8], number: u64) -> Result<LineFit> {
        if line.trim_ascii().is_empty() {
            return Ok(LineFit::Skipped);
        }
        let mut has_guessed = false;
        for index in 0.. {
            if index == self.formats.len() && !std::mem::replace(&mut has_guessed, true) {
                self.guess_formats(line)?;
            }
            let Some(formats) = self.formats.get(index) else { break };
            let mut fitting = Vec::new();
            for side in Side::BOTH.into_iter().filter(|side| is_cut_by(&formats[*side].file.dialect.separator, line)) {
                let (dialect, columns) = (&formats[side].file.dialect, &self.plan.sides[side].columns);
                self.record.read_alone(dialect, line);
                if matches!(self.record.shape, Shape::Skipped(_)) || is_header(&self.record, line, columns, number)? {
                    return Ok(LineFit::Skipped);
                }
                let fits = self.record.shape == Shape::Row && self.record.misfit(dialect, line).is_none();
                fitting.extend(fits.then_some(side));
            }
            match fitting[..] {
                [] => {}
                [side] => return Ok(LineFit::Fits(side, index)),
                _ => return Ok(LineFit::FitsBoth),
            }
        }
        Ok(LineFit::FitsNeither)
    }

    /// Adds the separators that `line` would be guessed to have, were it a file of either side.
    fn guess_formats(&mut self, line: &[u8]) -> Result<()> {
        for side in Side::BOTH {
            let (spec, ends, demands) = (self.plan.job.side(side), Ends::of_whole(line), &Demands::default());
            let options = &ReadOptions { header: Some(false), ..spec.read.clone() };
            let expected = Expected { side, options, columns: &spec.columns, is_declared: true, demands };
            let Ok(guess) = Candidates::new("", &ends, expected).guess(expected, &Neighbours::default()) else {
                continue;
            };
            let dialects = Pair::from_fn(|side| self.dialect(side, &guess.dialect.separator));
            if !self
                .formats
                .iter()
                .any(|known| Side::BOTH.iter().all(|side| known[*side].file.dialect == dialects[*side]))
            {
                self.formats.push(Pair::try_from_fn(|side| self.format(side, dialects[side].clone()))?);
            }
        }
        Ok(())
    }

    fn dialect(&self, side: Side, separator: &Separator) -> Dialect {
        let spec = self.plan.job.side(side);
        let separator = spec.read.sep.as_ref().unwrap_or(separator).clone();
        let types = spec.columns.iter().map(|column| column.kind).collect();
        Dialect::new(separator, spec.read.quotes.unwrap_or_default(), spec.columns.len(), types)
    }

    fn format(&self, side: Side, dialect: Dialect) -> Result<LineFormat> {
        let (mut plan, read) = (self.plan.sides[side].clone(), &self.plan.job.side(side).read);
        let defaults = Defaults {
            stated_mark: read.decimal,
            stated_order: read.date_order,
            mark: dialect.default_mark(),
            is_mixed: false,
        };
        let style = Profile::default().style(defaults);
        plan.columns.iter_mut().for_each(|column| column.style = style.clone());
        let spelling = |column: &usize| match plan.columns.get(*column).map(|column| column.kind) {
            Some(ColumnType::Text | ColumnType::Integer) => {
                Spelling::of_unseen_key(style.mark).loosened(plan.spellings[*column].is_loose())
            }
            _ => plan.spellings[*column].clone(),
        };
        let key = plan.key.iter().map(spelling).collect_vec();
        plan.apply_styles(key.into_iter())?;
        Ok(LineFormat { file: Arc::new(InputFile { source: Arc::clone(&self.reader.file.source), dialect }), plan })
    }
}

/// A line with tabs is never cut at blanks, where a lost field could pass for absent free text.
fn is_cut_by(separator: &Separator, line: &[u8]) -> bool {
    if *separator == Separator::Blanks { !line.contains(&b'\t') } else { line.contains_str(separator.bytes()) }
}

/// Whether `line` is a header. Fails on one in another order, since the lines below it could fit and be misread.
fn is_header(record: &Record, line: &[u8], columns: &[Column], number: u64) -> Result<bool> {
    let index_of =
        |field: &[u8]| find_name(str::from_utf8(field).ok()?, columns.iter().map(|column| column.name.as_str()));
    let indexes: Option<Vec<usize>> = record.split.raw(line).map(index_of).collect();
    let Some(indexes) = indexes.filter(|indexes| indexes.len() == columns.len()) else { return Ok(false) };
    ensure!(
        indexes.is_sorted(),
        "line {number} is a header with its columns in another order; map that file with --side"
    );
    Ok(true)
}
