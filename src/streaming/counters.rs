//! Hadoop's counters, which carry the account of every line from the tasks to whoever submitted them.

use std::collections::HashMap;

use crate::engine::Ledger;
use crate::job::{Pair, Side};
use crate::value::StyleEvidence;

/// Ends each line about bad input from a mapper that `joinscope hadoop` started. Hadoop's local runner mixes those
/// lines into its own log, where they must not pass for the cause of a failure.
pub const BAD_INPUT_MARK: &str = "   ";

const GROUP: &str = "joinscope";
const UNFIT: &str = "lines that fit no one side";
const OPEN_QUOTES: &str = "splits that end inside quotes";

/// What one mapper did. It cannot know which lines match, so all that it printed count as unmatched.
#[derive(Clone, Debug, Default)]
pub struct MapCounts {
    pub ledgers: Pair<Ledger>,
    /// The columns in which it relied on the guess of a decimal mark or date order, or saw it contradicted.
    pub style_evidence: Vec<(Side, usize, StyleEvidence)>,
    /// Lines left out because their side could not be told.
    pub unfit: u64,
    /// A quote was open near the end, so a record may go on in the next split.
    pub ends_in_quote: bool,
}

impl MapCounts {
    pub fn left_out(&self) -> u64 {
        self.unfit + self.ledgers.left.left_out + self.ledgers.right.left_out
    }

    /// The lines for stderr that report what was left out.
    pub fn loss_reports(&self) -> Vec<String> {
        let left_out = Side::BOTH.map(|side| (name(side, "left out"), self.ledgers[side].left_out));
        left_out.into_iter().chain([(UNFIT.into(), self.unfit)]).filter(|(_, lines)| *lines > 0).map(report).collect()
    }

    /// The lines for stderr that report everything else.
    pub fn other_reports(&self) -> Vec<String> {
        let of_side = |side| {
            let Ledger { read, filtered, skipped, .. } = self.ledgers[side];
            [("read", read), ("filtered", filtered), ("skipped", skipped)]
                .map(|(what, lines)| (name(side, what), lines))
        };
        let open_quotes = self.ends_in_quote.then(|| (OPEN_QUOTES.into(), 1));
        let style_evidence =
            self.style_evidence.iter().map(|(side, column, evidence)| (evidence_name(*side, *column, *evidence), 1));
        Side::BOTH.into_iter().flat_map(of_side).chain(open_quotes).chain(style_evidence).map(report).collect()
    }
}

/// The lines for stderr that report what a reducer found.
pub fn reducer_reports(ledgers: &Pair<Ledger>) -> Vec<String> {
    let of_side = |side| {
        let Ledger { matched, unmatched, repeated, .. } = ledgers[side];
        [("matched", matched), ("unmatched", unmatched), ("repeated", repeated)]
            .map(|(what, lines)| (name(side, what), lines))
    };
    Side::BOTH.into_iter().flat_map(of_side).map(report).collect()
}

fn name(side: Side, what: &str) -> String {
    format!("{} lines {what}", side.word())
}

fn evidence_name(side: Side, column: usize, evidence: StyleEvidence) -> String {
    let verb = if evidence == StyleEvidence::Relies { "rely on" } else { "contradict" };
    format!("splits that {verb} the style of {} column {}", side.word(), column + 1)
}

fn report((name, amount): (String, u64)) -> String {
    format!("reporter:counter:{GROUP},{name},{amount}")
}

/// Our counters, as Hadoop's client lists them when a job ends.
#[derive(Default)]
pub struct Counters {
    values: HashMap<String, u64>,
    is_in_group: bool,
}

impl Counters {
    /// Reads one line of the client's log.
    pub fn read(&mut self, line: &str) {
        match line.strip_prefix("\t\t").and_then(|counter| counter.rsplit_once('=')) {
            Some((name, value)) if self.is_in_group => {
                self.values.extend(value.parse().map(|value| (name.into(), value)))
            }
            Some(_) => {}
            // The local runner lists each task's counters too. The job's come last.
            None if line.contains(" Counters: ") => *self = Self::default(),
            None => self.is_in_group = line.trim() == GROUP,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn has_open_quotes(&self) -> bool {
        self.values.contains_key(OPEN_QUOTES)
    }

    /// Whether one split has relied on the guess of a column's conventions, and another has contradicted it.
    pub fn has_two_readings(&self, side: Side, column: usize) -> bool {
        [StyleEvidence::Relies, StyleEvidence::Contradicts]
            .iter()
            .all(|it| self.values.contains_key(&evidence_name(side, column, *it)))
    }

    pub fn ledger(&self, side: Side) -> Ledger {
        let lines = |what| self.values.get(&name(side, what)).copied().unwrap_or(0);
        Ledger {
            read: lines("read"),
            matched: lines("matched"),
            unmatched: lines("unmatched"),
            used: 0,
            filtered: lines("filtered"),
            repeated: lines("repeated"),
            skipped: lines("skipped"),
            left_out: lines("left out"),
        }
    }
}
