//! From the user's files to lines: all of them, a sample, or a slice at a time.

use std::fs;
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::case::{Case, CaseLine, File, case};
use crate::engine::{BoundJob, Mapped, Repeats, key, map_side};
use crate::input::{Batch, Row, ScanOptions, Turn, lock};
use crate::job::{Pair, Side, SidePlan};
use crate::streaming::hadoop_lines;
use crate::text::{is_invisible, without_byte_order_mark};

/// A sample has this many keys from the start of each side, and this many lines for each key and side.
const SAMPLE_KEYS: usize = 300;
const SAMPLE_LINES_PER_KEY: usize = 10;
const SAMPLE_DIRTY_LINES: usize = 200;
/// The most lines of either side that are in memory for a slice.
const SLICE_LINES: usize = 200_000;
const PREAMBLE_BYTES: usize = 128 << 10;

/// Lines that every right script reads alike, and the others: malformed, blank or suspicious.
#[derive(Clone, Default)]
pub struct Lines {
    pub clean: Case,
    pub dirty: Case,
}

pub struct CaseLoader {
    pub bound: BoundJob,
    /// Only the left, if there is one input.
    pub sides: &'static [Side],
    pub files: Arc<[File]>,
    /// Whether most keyed lines at a side's start fail [`is_plain`]. If so, all of that side's rows count as clean.
    is_mostly_odd: Pair<bool>,
    /// Every line counts as clean, as it does when the standard is a program that reads them all.
    takes_every_line: bool,
}

impl CaseLoader {
    pub fn new(bound: BoundJob, inputs: usize, takes_every_line: bool) -> Result<Self> {
        bound.keep_sources();
        let (sides, mut files) = (&Side::BOTH[..inputs], Vec::new());
        for &side in sides {
            for input in &bound.inputs[side].files {
                let (dialect, skipped) = (&input.dialect, input.dialect.skipped_lines as usize);
                let mut start = vec![0; PREAMBLE_BYTES];
                let length =
                    input.source.open()?.read_at(&mut start, 0).map_err(|error| input.source.failure(error))?;
                let start = without_byte_order_mark(&start[..length]);
                let lines = || hadoop_lines(start);
                let header = lines().position(|line| dialect.header.as_ref().is_some_and(|it| it == line.trim()));
                let preamble = bstr::concat(
                    lines().take(header.map_or(0, |at| at + 1).max(skipped)).flat_map(|line| [line, b"\n"]),
                );
                let marked = input.source.marked_encoding();
                files.push(File {
                    side,
                    input: Arc::clone(input),
                    preamble,
                    encoding: marked.or(input.source.encoding()),
                    has_byte_order_mark: marked.is_some(),
                    has_crlf: start.contains_str("\r\n"),
                });
            }
        }
        let mut loader = Self { bound, sides, files: files.into(), is_mostly_odd: Pair::default(), takes_every_line };
        for &side in sides {
            let Lines { clean, dirty } = loader.start_of(side)?;
            loader.is_mostly_odd[side] = dirty.iter().filter(|line| !line.key.is_empty()).count() > clean.len();
        }
        Ok(loader)
    }

    /// The lines and bytes of all the inputs. With `is_strict`, a side must be mostly well formed.
    pub fn measure(&self, is_strict: bool) -> Result<(u64, u64)> {
        let (options, mut lines) = (ScanOptions::default(), 0);
        for &side in self.sides {
            let (plan, input) = (&self.bound.plan.sides[side], &self.bound.inputs[side]);
            let (_, account) = map_side(plan, input, Repeats::Kept, &options, || (), |(), _, _| Ok(()))?;
            if is_strict {
                account.require_one_reading()?;
                account.require_most_lines(input)?;
            }
            lines += account.total().read;
        }
        Ok((lines, options.progress.bytes()))
    }

    pub fn all(&self) -> Result<Lines> {
        let mut lines = Lines::default();
        for &side in self.sides {
            self.visit(side, u64::MAX, |_| true, |line, is_clean| lines.push(line, is_clean))?;
        }
        Ok(lines)
    }

    /// The first keys of each side, with their lines from anywhere on both.
    pub fn sample(&self) -> Result<Lines> {
        let (mut keys, mut lines) = (HashSet::new(), Lines::default());
        for &side in self.sides {
            let Lines { clean, dirty } = self.start_of(side)?;
            keys.extend(clean.into_iter().map(|line| line.key).unique().take(SAMPLE_KEYS));
            lines.dirty.extend(dirty.into_iter().take(SAMPLE_DIRTY_LINES));
        }
        for &side in self.sides {
            // A key that has enough lines is no longer asked for, so a hot key's lines are not all copied.
            let wanted = RwLock::new(keys.iter().map(|key| (Arc::clone(key), 0)).collect::<HashMap<_, _>>());
            let is_wanted =
                |key: &[u8]| keys.contains(key) && wanted.read().is_ok_and(|it| it[key] < SAMPLE_LINES_PER_KEY);
            self.visit(side, u64::MAX, is_wanted, |line, is_clean| {
                let mut wanted = wanted.write().unwrap_or_else(PoisonError::into_inner);
                let taken = wanted.entry(Arc::clone(&line.key)).or_default();
                if is_clean && *taken < SAMPLE_LINES_PER_KEY {
                    *taken += 1;
                    lines.clean.push(line);
                }
                Ok(())
            })?;
        }
        Ok(lines)
    }

    /// Calls `try_slice` with every clean line, a few keys' lines at a time, until it returns false.
    pub fn slices(&self, lines: u64, mut try_slice: impl FnMut(Case) -> Result<bool>) -> Result<()> {
        let no_room = || format!("cannot keep a copy of the input in {}; set TMPDIR", std::env::temp_dir().display());
        let spool = |_| tempfile::tempfile().map(BufWriter::new);
        let mut spools: Vec<_> =
            (0..lines.div_ceil(SLICE_LINES as u64 / 2)).map(spool).try_collect().with_context(no_room)?;
        let build_side = self.bound.probe_side().other();
        for side in [build_side, build_side.other()].into_iter().filter(|side| self.sides.contains(side)) {
            self.visit(
                side,
                u64::MAX,
                |_| true,
                |line, is_clean| {
                    let slice = foldhash::quality::FixedState::default().hash_one(&line.key) as usize % spools.len();
                    if is_clean { write_line(&line, &mut spools[slice]).with_context(no_room) } else { Ok(()) }
                },
            )?;
        }
        for spool in spools {
            let mut spool = BufReader::new(spool.into_inner().with_context(no_room)?);
            spool.rewind()?;
            // A hot key's probe lines may fill several slices, each of which gets the build lines too.
            let mut build_lines = Vec::new();
            while !spool.fill_buf()?.is_empty() {
                let mut probe_lines = Vec::new();
                while probe_lines.len() < SLICE_LINES && !spool.fill_buf()?.is_empty() {
                    let line = self.read_line(&mut spool)?;
                    if line.side == build_side && build_lines.len() < SLICE_LINES {
                        build_lines.push(line)
                    } else {
                        probe_lines.push(line)
                    }
                }
                if !try_slice(case(probe_lines.into_iter().chain(build_lines.iter().cloned())))? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn start_of(&self, side: Side) -> Result<Lines> {
        let mut lines = Lines::default();
        self.visit(side, 1, |_| true, |line, is_clean| lines.push(line, is_clean))?;
        Ok(lines)
    }

    /// Gives `take`, in order, each line below the preamble whose key is wanted, and whether it is clean.
    fn visit(
        &self,
        side: Side,
        byte_limit: u64,
        is_wanted: impl Fn(&[u8]) -> bool + Sync,
        take: impl FnMut(CaseLine, bool) -> Result<()> + Send,
    ) -> Result<()> {
        // Lines that a filter drops are still the scripts' input.
        let plan = SidePlan { filters: Vec::new(), ..self.bound.plan.sides[side].clone() };
        let (first_file, take) = (self.files.partition_point(|file| file.side < side), Mutex::new(take));
        let options = ScanOptions { byte_limit, ..ScanOptions::default() };
        let visit = |(): &mut (), mapped: &Mapped, turn: &Turn| {
            let batch = &mapped.batch();
            let file = first_file + batch.chunk.file;
            let preamble = hadoop_lines(&self.files[file].preamble).count() as u64;
            let (mut rows, mut lines, mut next) = (batch.rows.iter().enumerate().peekable(), Vec::new(), 0);
            for (index, text) in (0..).zip(batch.raw_lines()) {
                let (row, number) = (rows.next_if(|(_, row)| row.line == index), batch.line_number(index));
                let key = row.map_or(&[][..], |(nth, _)| mapped.keys().get(nth));
                if index < next || number <= preamble || !is_wanted(key) {
                    continue;
                }
                let text = row.map_or(text, |(_, row)| batch.raw_record(*row));
                let text = if number == 1 { without_byte_order_mark(text) } else { text };
                next = index + hadoop_lines(text).count() as u32;
                let is_clean = self.takes_every_line
                    || row.is_some_and(|(_, row)| self.is_mostly_odd[side] || is_plain(&plan, batch, *row, key));
                lines.push((
                    CaseLine { file, side, number: Some(number), key: key.into(), text: text.into() },
                    is_clean,
                ));
            }
            turn.wait()?;
            let mut take = lock(&take);
            lines.into_iter().try_for_each(|(line, is_clean)| take(line, is_clean))
        };
        map_side(&plan, &self.bound.inputs[side], Repeats::Kept, &options, || (), visit).map(drop)
    }

    fn read_line(&self, spool: &mut impl Read) -> io::Result<CaseLine> {
        let mut sizes = [[0; 8]; 4];
        spool.read_exact(sizes.as_flattened_mut())?;
        let [file, number, key, text] = sizes.map(usize::from_le_bytes);
        let mut bytes = vec![0; key + text];
        spool.read_exact(&mut bytes)?;
        let (key, text) = bytes.split_at(key);
        Ok(CaseLine {
            file,
            side: self.files[file].side,
            number: Some(number as u64),
            key: key.into(),
            text: text.into(),
        })
    }
}

impl Lines {
    fn push(&mut self, line: CaseLine, is_clean: bool) -> Result<()> {
        if is_clean { &mut self.clean } else { &mut self.dirty }.push(line);
        Ok(())
    }

    pub fn together(&self) -> Case {
        case(self.clean.iter().chain(&self.dirty).cloned())
    }
}

fn write_line(line: &CaseLine, spool: &mut BufWriter<fs::File>) -> io::Result<()> {
    let sizes = [line.file, line.number.unwrap_or(0) as usize, line.key.len(), line.text.len()].map(usize::to_le_bytes);
    [sizes.as_flattened(), &line.key, &line.text].iter().try_for_each(|bytes| spool.write_all(bytes))
}

/// Whether a row is read just as it is written: no note, mistyped value or padding, and a key that needs no respelling.
fn is_plain(plan: &SidePlan, batch: &Batch, row: Row, key: &[u8]) -> bool {
    let value = |column: usize| batch.column(column).get(row);
    let (text, dialect) = (batch.raw_record(row), &batch.file.dialect);
    let separator = dialect.separator.bytes();
    let is_padded = |field: &[u8]| field.trim() != field;
    batch.notes.binary_search_by_key(&row.line, |note| note.line).is_err()
        && plan.columns.iter().enumerate().all(|(index, column)| column.kind.fits(value(index)))
        && plan.key.iter().map(|column| value(*column)).eq(key::parts(key))
        && !key::is_null(key)
        && (key::texts(key).all(|part| !part.contains(is_invisible)))
        && if separator.is_empty() { !is_padded(text) } else { !text.split_str(separator).any(is_padded) }
}
