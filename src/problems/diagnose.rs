//! What a problem means: its effect on the result, and its message if that refers to other lines.

use itertools::Itertools;

use super::causes::Problems;
use super::finding::{Change, Finding, ResultEffect};
use super::labels::LabelConflict;
use crate::engine::{key, near};
use crate::index::{BlockId, Index};
use crate::input::{Batch, Kind, LineId, Note, Problem, Record, Severity};
use crate::job::{Pair, Side};
use crate::streaming::map_line;
use crate::text::escape_invisible;

/// The offsets from a key's usual fields at which a damaged line's key is looked for, in order.
const SHIFTS: [isize; 5] = [0, -1, 1, -2, 2];

impl Problems {
    pub(crate) fn diagnose(&self, block: BlockId, batch: &Batch, note: Note) -> Finding {
        let (index, plan) = (&*self.index, self.index.plan());
        let (side, line) = (block.0, self.line_of(block, note));
        let mut problem = batch.problem(note, &plan.sides[side].columns);
        let one_more = |lines: Pair<u64>| Pair::facing(side, lines[side] + 1, lines[side.other()]);
        let effect = match index.fate(line).key() {
            Some(id) if note.kind == Kind::NearMiss => {
                let close = self.comparisons.near_miss(id).unwrap_or(id);
                let (own, other) = (index.key(id), index.key(close));
                let [own_text, other_text] = [id, close].map(|id| escape_invisible(&index.key_text(id)).into_owned());
                problem.message =
                    format!("{own_text} would match {other_text} but for {}", near::difference(own, other));
                let lines = index.lines(close);
                ResultEffect::IfRespelled { key: other_text, change: Change::new(plan, other, lines, one_more(lines)) }
            }
            Some(id) => {
                problem.message = self.comparison(line, id, note.kind).unwrap_or(problem.message);
                let lines = index.lines(id);
                let without = Pair::facing(side, lines[side] - 1, lines[side.other()]);
                ResultEffect::Used(Change::new(plan, index.key(id), without, lines))
            }
            None if note.kind.severity() == Severity::Warning => ResultEffect::None,
            None => match likely_key(index, side, batch, &problem) {
                Some(key) => {
                    let lines = index.find_key(&key).map_or(Pair::default(), |id| index.lines(id));
                    let change = Change::new(plan, &key, lines, one_more(lines));
                    ResultEffect::IfMended { key: map_line::key_text(&key), change }
                }
                None => ResultEffect::Unknown,
            },
        };
        Finding { line, problem, effect }
    }

    /// The message for a problem that compares this line with another.
    fn comparison(&self, line: LineId, id: u32, kind: Kind) -> Option<String> {
        let index = &*self.index;
        let first = || Some(index.place(LineId::on(line.side(), self.comparisons.first_right_line(id)?)));
        match kind {
            Kind::RepeatedKey => Some(format!("{} is at {} already", index.key_text(id), first()?)),
            Kind::Disagreement => LabelConflict::of(index, id)
                .map(|conflict| conflict.to_string())
                .or_else(|| Some(format!("{} has other values at {}", index.key_text(id), first()?))),
            _ => None,
        }
    }
}

/// The key that a line left out was probably meant to have: one that other lines have, from fields
/// near the key's positions; or else whatever is at those positions, if it has the right types.
fn likely_key(index: &Index, side: Side, batch: &Batch, problem: &Problem) -> Option<Vec<u8>> {
    let (plan, dialect) = (&index.plan().sides[side], &batch.file.dialect);
    if matches!(problem.kind, Kind::UndecodableKey | Kind::LineTooLong | Kind::BrokenJson | Kind::UnfitLine) {
        return None;
    }
    let mut record = Record::default();
    record.read_alone(dialect, problem.text.as_bytes());
    let fields: Vec<&[u8]> = record.split.raw(problem.text.as_bytes()).collect();
    let value =
        |column: usize, shift: isize| fields.get(dialect.order.get(column)?.checked_add_signed(shift)?).copied();
    // Fields before the damage keep their positions, and all after it move by the same amount.
    let key_with = |first_moved: usize, shift: isize| {
        let value = |column: usize| value(column, if column >= first_moved { shift } else { 0 });
        let fits = |column: &usize| {
            value(*column).is_some_and(|value| plan.columns[*column].kind.fits(value) && !value.is_empty())
        };
        let mut key = Vec::new();
        plan.key
            .iter()
            .all(fits)
            .then(|| key::write_key(plan, &plan.key, |column| value(column).unwrap_or_default(), &mut key))?;
        Some(key)
    };
    let candidates = SHIFTS.into_iter().cartesian_product(plan.key.iter().rev());
    let mut keys = candidates.filter_map(|(shift, first_moved)| key_with(*first_moved, shift));
    keys.find(|key| index.find_key(key).is_some()).or_else(|| key_with(0, 0))
}
