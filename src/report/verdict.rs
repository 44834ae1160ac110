//! The verdict of `check`, as text for a student or as JSON for a grade.

use anyhow::Result;
use crossterm::style::{Color, Stylize};
use itertools::Itertools;
use serde_json::json;

use super::output::Destination;
use crate::check::{Evidence, Fault, InputLine, Standard, Verdict};
use crate::engine::BoundJob;
use crate::job::Side;
use crate::text::{base_name, counted, escape_controls, escape_invisible, fit, listed, pad, width};

const WIDTH: usize = 80;
const LABEL_WIDTH: usize = 16;
const LINES_PER_STAGE: usize = 12;

pub fn verdict_json(verdict: &Verdict, mut destination: Destination) -> Result<()> {
    let fault = |Fault { kind, message, fix, evidence }: &Fault| {
        json!({
            "kind": kind.id(),
            "message": message,
            "fix": fix,
            "input": evidence.input,
            "map_output": evidence.map_output,
            "reducer_inputs": evidence.reducer_inputs,
            "expected": evidence.expected,
            "actual": evidence.actual,
            "stderr": evidence.stderr,
        })
    };
    let document = json!({
        "verdict": if verdict.faults.is_empty() { "pass" } else { "fail" },
        "faults": verdict.faults.iter().map(fault).collect_vec(),
        "standard": verdict.standard,
        "trials": verdict.trials,
        "notes": verdict.notes,
    });
    let text = document.to_string();
    destination.put(
        format!("{}\n", if destination.is_terminal() { escape_controls(&text) } else { text.as_str().into() })
            .as_bytes(),
    )?;
    destination.finish()
}

pub fn verdict_text(verdict: &Verdict, bound: &BoundJob, mut destination: Destination) -> Result<()> {
    let has_colour = destination.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut sheet = Sheet { text: String::new(), has_colour };
    let plan = &bound.plan;
    let answer = match verdict.standard {
        Standard::Job => format!("the result of the job {}: {}", plan.job.name, plan.summary()),
        Standard::ExpectedFile => "the expected file".into(),
        Standard::Consistency => "unknown, as the files fit no job; give --on or --expected".into(),
    };
    sheet.paragraph("Answer", &answer);
    for (label, side) in ["Input", ""].into_iter().zip(Side::BOTH) {
        sheet.paragraph(label, &format!("{} ({})", bound.inputs[side].title(), bound.inputs[side].summary()));
    }
    sheet.line("");
    for trial in &verdict.trials {
        let mark =
            if trial.passed { sheet.painted("✓", Color::DarkGreen) } else { sheet.painted("✗", Color::DarkRed) };
        sheet.line(&format!("  {mark} {}", trial.name));
    }
    verdict.faults.iter().for_each(|fault| sheet.fault(fault));
    sheet.line("");
    verdict.notes.iter().for_each(|note| sheet.paragraph("Note", note));
    let kinds = listed(verdict.faults.iter().map(|fault| fault.kind.id()));
    let (word, colour, sentence) = match (verdict.faults.len(), verdict.standard) {
        (0, Standard::Consistency) => {
            ("PASS", Color::DarkGreen, "Only consistency was checked: each trial gave the same result.".into())
        }
        (0, _) => ("PASS", Color::DarkGreen, "The scripts gave the right result in every trial.".into()),
        (faults, _) => ("FAIL", Color::DarkRed, format!("{}: {kinds}.", counted(faults, "fault"))),
    };
    sheet.line(&format!("{}    {sentence}", sheet.painted(word, colour)));
    destination.put(sheet.text.as_bytes())?;
    destination.finish()
}

struct Sheet {
    text: String,
    has_colour: bool,
}

impl Sheet {
    fn line(&mut self, line: &str) {
        self.text.push_str(line.trim_end());
        self.text.push('\n');
    }

    fn painted(&self, text: &str, colour: Color) -> String {
        if self.has_colour { text.with(colour).bold().to_string() } else { text.to_owned() }
    }

    fn paragraph(&mut self, label: &str, text: &str) {
        let (text, options) = (
            escape_controls(text),
            textwrap::Options::new(WIDTH - 8).word_splitter(textwrap::WordSplitter::NoHyphenation),
        );
        for (line, label) in textwrap::wrap(&text, options).iter().zip([label].into_iter().chain(std::iter::repeat("")))
        {
            self.line(&format!("{}{line}", self.painted(&pad(label, 8, false), Color::Reset)));
        }
    }

    fn fault(&mut self, Fault { kind, message, fix, evidence }: &Fault) {
        let rule = "━".repeat(WIDTH - 4 - kind.id().len());
        self.line(&format!("\n━━ {} {rule}\n", self.painted(kind.id(), Color::DarkRed)));
        self.paragraph("Cause", message);
        self.paragraph("Fix", fix);
        self.line("\nThe smallest input that shows it (→ is a tab):\n");
        self.evidence(evidence);
    }

    fn evidence(&mut self, evidence: &Evidence) {
        let place = |line: &InputLine| {
            let name = base_name(&line.file);
            let number = line.line.map_or(" (added)".into(), |number| format!(":{number}"));
            format!("{}{number}{}", fit(name, 20), line.split.map_or(String::new(), |split| format!(", split {split}")))
        };
        let widest = evidence.input.iter().take(LINES_PER_STAGE).map(|line| width(&place(line))).max().unwrap_or(0);
        let input = evidence.input.iter().map(|line| format!("{}  {}", pad(&place(line), widest, false), line.text));
        self.stage("Input", input.collect(), Color::Reset);

        let lines = |text: &str| text.lines().map(str::to_owned).collect_vec();
        if let Some(output) = &evidence.map_output {
            self.stage("Mapper prints", lines(output), Color::Reset);
        }
        let is_one = evidence.reducer_inputs.len() == 1;
        let busy = (1..).zip(&evidence.reducer_inputs).filter(|(_, input)| is_one || !input.is_empty());
        for (number, input) in busy.take(LINES_PER_STAGE) {
            let label = if is_one { "Reducer reads".into() } else { format!("Reducer {number} reads") };
            self.stage(&label, lines(input), Color::Reset);
        }
        // Hadoop ends a line that has no tab with one, which is no news here.
        let result = |text: &str| text.lines().map(|line| line.trim_end_matches('\t').to_owned()).collect_vec();
        let [expected, actual] = match (evidence.omits_shared_lines, evidence.other_run) {
            (true, _) => ["Missing", "Unexpected"],
            (false, other_run) => [other_run.unwrap_or("Expected"), "Actual"],
        };
        if let Some(text) = &evidence.expected {
            self.stage(expected, result(text), Color::DarkGreen);
        }
        if let Some(text) = &evidence.actual {
            self.stage(actual, result(text), Color::DarkRed);
        }
        if let Some(stderr) = &evidence.stderr {
            let last = stderr.trim_end().lines().tail(LINES_PER_STAGE - 4);
            let wrapped = last.flat_map(|line| textwrap::wrap(line, WIDTH - LABEL_WIDTH - 4)).map(String::from);
            self.stage("Its stderr", wrapped.tail(LINES_PER_STAGE).collect(), Color::DarkRed);
        }
    }

    fn stage(&mut self, label: &str, mut lines: Vec<String>, colour: Color) {
        if lines.is_empty() {
            lines.push("(nothing)".into());
        } else if lines.len() > LINES_PER_STAGE {
            let more = lines.split_off(LINES_PER_STAGE - 1).len();
            lines.push(format!("… {}", counted(more, "more line")));
        }
        for (index, line) in lines.iter().enumerate() {
            let label = self.painted(&pad(if index == 0 { label } else { "" }, LABEL_WIDTH - 1, true), colour);
            let bar = if index == 0 { '┬' } else { '│' };
            let bar = if lines.len() == 1 {
                '─'
            } else if index + 1 == lines.len() {
                '╰'
            } else {
                bar
            };
            self.line(&format!(" {label} {bar} {}", fit(&escape_invisible(line), WIDTH - LABEL_WIDTH - 3)));
        }
    }
}
