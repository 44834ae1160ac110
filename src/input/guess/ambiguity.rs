//! A question for the user, when the evidence does not decide between readings that differ.

use std::fmt;

use itertools::Itertools;

use crate::job::Resolution;
use crate::text::{escape_invisible, fit, pad, width};

const CELL_WIDTH: usize = 24;

/// An error that the user can answer, with a flag or in the explorer's menu.
#[derive(Clone, Debug)]
pub struct Ambiguity {
    pub question: String,
    pub alternatives: Vec<Alternative>,
}

#[derive(Clone, Debug)]
pub struct Alternative {
    pub answer: Resolution,
    pub meaning: String,
    /// Some of the user's own lines or values, as this reading has them.
    pub rows: Vec<Vec<String>>,
}

impl Ambiguity {
    /// The same question, for inputs that were named the other way round.
    pub fn swapped(mut self) -> Self {
        for alternative in &mut self.alternatives {
            if let Resolution::Read(side, _) = &mut alternative.answer {
                *side = side.other();
            }
        }
        self
    }
}

impl Alternative {
    /// The rows as aligned columns, safe for a terminal.
    pub fn lines(&self) -> Vec<String> {
        let cell = |text: &String| {
            fit(&escape_invisible(text), if self.rows[0].len() > 2 { CELL_WIDTH } else { 2 * CELL_WIDTH }).into_owned()
        };
        let rows = self.rows.iter().map(|row| row.iter().map(cell).collect_vec()).collect_vec();
        let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| width(cell)).max();
        let padded = |(column, cell): (usize, &String)| pad(cell, widest(column).unwrap_or(0), false);
        rows.iter().map(|row| row.iter().enumerate().map(padded).join(" │ ").trim_end().to_owned()).collect()
    }
}

impl std::error::Error for Ambiguity {}

impl fmt::Display for Ambiguity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.question)?;
        for alternative in &self.alternatives {
            writeln!(f, "\n  {}: {}", alternative.answer.flag(false), alternative.meaning)?;
            alternative.lines().iter().try_for_each(|line| writeln!(f, "      {}", fit(line, 100)))?;
        }
        write!(f, "\nAdd one of these flags.")?;
        match self.alternatives.first().map(|first| &first.answer) {
            Some(answer @ Resolution::Read(..)) => {
                write!(f, " Written as {}, it holds for every input.", answer.flag(true))
            }
            _ => Ok(()),
        }
    }
}
