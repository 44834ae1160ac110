//! One timeline through map, shuffle and reduce. Every state is derived from a position.

use std::ops::Range;

use super::outline::Outline;
use super::position::{Phase, Position, Printed};
use super::shuffle::Shuffle;
use crate::input::LineId;

/// Numbers the positions of a trace. Step 0 is the input.
#[derive(Clone, Copy)]
pub struct Timeline<'t> {
    pub(super) outline: &'t Outline,
    pub(super) shuffle: &'t Shuffle,
}

impl Timeline<'_> {
    /// This many lines come before `input`.
    fn lines_before(self, input: usize) -> u64 {
        self.outline.inputs[..input].iter().map(|input| input.ledger.read).sum()
    }

    /// The map phase has a step for each line, input after input. Scripts add one after each split, and the combiners'.
    pub fn map_steps(self) -> u64 {
        self.map_step_of(LineId { input: self.outline.inputs.len(), ordinal: 0 }) + self.outline.combine_steps
    }

    pub fn map_step_of(self, line: LineId) -> u64 {
        let index = self.lines_before(line.input) + line.ordinal;
        index + self.outline.split_ends.partition_point(|end| *end <= index) as u64
    }

    /// `None` if the step reads no line of input.
    pub fn line_of_map_step(self, step: u64) -> Option<LineId> {
        let ended = self.outline.split_ends.iter().zip(0..).take_while(|(end, earlier)| *end + earlier < step).count();
        let index = step - ended as u64;
        let input = (0..self.outline.inputs.len()).find(|input| index < self.lines_before(input + 1))?;
        Some(LineId { input, ordinal: index - self.lines_before(input) }).filter(|line| self.map_step_of(*line) == step)
    }

    pub fn steps_of(self, phase: Phase) -> Range<u64> {
        let merges = self.shuffle.reducers > 1 && self.outline.how.is_some();
        let shuffle = 1 + self.map_steps();
        let reduce = shuffle + u64::from(self.shuffle.key_count());
        let result = reduce + self.shuffle.reduce_steps() + u64::from(merges || self.outline.has_idle_reducer);
        match phase {
            Phase::Input => 0..1,
            Phase::Map => 1..shuffle,
            Phase::Shuffle => shuffle..reduce,
            Phase::Reduce => reduce..result,
            Phase::Result => result..result + 1,
        }
    }

    /// The first position of a phase, or of the next one that has any.
    pub fn start_of(self, phase: Phase) -> Position {
        self.position_at(self.steps_of(phase).start)
    }

    pub fn last_step(self) -> u64 {
        self.steps_of(Phase::Result).start
    }

    pub fn step_of(self, position: Position) -> u64 {
        let within = match position {
            Position::Input | Position::Result => 0,
            Position::Map(line) => self.map_step_of(line),
            Position::MapTask(step) => step,
            Position::Shuffle(rank) => rank.into(),
            Position::Reduce { rank, value } => self.shuffle.reduce_step_of(rank, value),
            Position::Merge => self.shuffle.reduce_steps(),
        };
        self.steps_of(position.phase()).start + within
    }

    /// A step past the end is the result.
    pub fn position_at(self, step: u64) -> Position {
        let phases = [Phase::Input, Phase::Map, Phase::Shuffle, Phase::Reduce];
        let phase = phases.into_iter().find(|phase| self.steps_of(*phase).contains(&step)).unwrap_or(Phase::Result);
        let within = step - self.steps_of(phase).start;
        match phase {
            Phase::Input => Position::Input,
            Phase::Map => self.line_of_map_step(within).map_or(Position::MapTask(within), Position::Map),
            Phase::Shuffle => Position::Shuffle(within as u32),
            Phase::Reduce if within == self.shuffle.reduce_steps() => Position::Merge,
            Phase::Reduce => {
                let (rank, value) = self.shuffle.reading_of_reduce_step(within);
                Position::Reduce { rank, value }
            }
            Phase::Result => Position::Result,
        }
    }

    pub fn stepped(self, from: Position, steps: i64) -> Position {
        self.position_at(self.step_of(from).saturating_add_signed(steps))
    }

    /// The step after a key's last value. For a script, it may read the next key's first.
    pub fn end_of_key(self, rank: u32) -> Position {
        self.stepped(Position::Reduce { rank, value: self.shuffle.value_count(rank) }, 0)
    }

    /// In reduce, the end of the next or previous key. In map, where there are no keys yet, the next input or phase.
    pub fn next_key(self, from: Position, forwards: bool) -> Position {
        let mut starts =
            (0..=self.outline.inputs.len()).map(|input| 1 + self.map_step_of(LineId { input, ordinal: 0 }));
        let here = self.step_of(from);
        match (from, forwards) {
            (Position::Map(_) | Position::MapTask(_), true) => {
                self.position_at(starts.find(|start| *start > here).unwrap_or(1 + self.map_steps()))
            }
            (Position::Map(_) | Position::MapTask(_), false) => {
                self.position_at(starts.rfind(|start| *start < here).unwrap_or(0))
            }
            (Position::Reduce { rank, value }, true) if value < self.shuffle.value_count(rank) => self.end_of_key(rank),
            _ if !self.shuffle.has_key_ends() => match self.stepped(from, if forwards { 1 } else { -1 }) {
                Position::Reduce { rank, .. } => Position::Reduce { rank, value: 0 },
                other => other,
            },
            (Position::Reduce { rank, .. }, false) => self.stepped(Position::Reduce { rank, value: 0 }, -1),
            _ => match self.stepped(from, if forwards { 1 } else { -1 }) {
                Position::Reduce { rank, .. } => self.end_of_key(rank),
                other => other,
            },
        }
    }

    /// What the reducer at work has printed; after the last reducer, what all of them have.
    pub fn printed_at(self, position: Position) -> Printed {
        let ended = match position {
            Position::Merge => return Printed::Parts,
            Position::Reduce { rank, .. } => {
                let first = self.shuffle.ranks_of(self.shuffle.reducer_at(rank)).start;
                first..rank + u32::from(position == self.end_of_key(rank))
            }
            Position::Result => 0..self.shuffle.key_count(),
            Position::Input | Position::Map(_) | Position::MapTask(_) | Position::Shuffle(_) => 0..0,
        };
        match self.outline.totals {
            Some(_) => Printed::Totals(ended),
            None => Printed::RowsOfKey(ended.last().map(|rank| self.shuffle.key_at(rank))),
        }
    }
}
