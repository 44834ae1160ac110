//! A verdict as a page of text.

use crossterm::style::{Color, Stylize};
use itertools::Itertools;

use super::words;
use crate::check::{Evidence, Fault, InputLine, Outcome, Standard, Verdict};
use crate::job::Plan;
use crate::text::{base_name, capitalised, counted, escape_controls, escape_invisible, fit, listed, pad, width};

const WIDTH: usize = 80;
const LABEL_WIDTH: usize = 16;
const STAGE_WIDTH: usize = WIDTH - LABEL_WIDTH - 3;
const LINES_PER_STAGE: usize = 12;

pub fn verdict_text(verdict: &Verdict, has_colour: bool) -> String {
    let mut sheet = Sheet { text: String::new(), has_colour };
    sheet.paragraph("Answer", &words::answer(verdict));
    for (label, input) in ["Input", ""].into_iter().zip(&verdict.inputs) {
        let reading = input.reading.iter().map(|(how, _)| format!(" ({how})")).join("");
        sheet.paragraph(label, &format!("{}{reading}", input.title));
    }
    sheet.line("");
    for (trial, outcome) in &verdict.trials {
        let name = words::trial_name(*trial);
        sheet.line(&match outcome {
            Outcome::Passed => format!("  {} {name}", sheet.painted("✓", Color::DarkGreen)),
            Outcome::Failed => format!("  {} {name}", sheet.painted("✗", Color::DarkRed)),
            Outcome::Hidden => format!("  · {name} {}", sheet.faint("(hidden by a fault)")),
            Outcome::NotRun => format!("  · {name} {}", sheet.faint("(not run)")),
        });
    }
    verdict.faults.iter().for_each(|fault| sheet.fault(fault, verdict.plan.as_ref()));
    sheet.line("");
    verdict.notes.iter().for_each(|note| sheet.paragraph("Note", &words::note(note)));
    let kinds = listed(verdict.kinds().into_iter().map(|kind| kind.id()));
    let (word, colour, sentence) = match (verdict.faults.len(), verdict.standard) {
        (0, Standard::Consistency) => {
            ("PASS", Color::DarkGreen, "Only consistency was checked: each trial gave the same result.".into())
        }
        (0, _) => ("PASS", Color::DarkGreen, "The scripts gave the right result in every trial that ran.".into()),
        (faults, _) => ("FAIL", Color::DarkRed, format!("{}: {kinds}.", counted(faults, "fault"))),
    };
    sheet.labelled(word, colour, &sentence);
    sheet.text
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

    fn faint(&self, text: &str) -> String {
        if self.has_colour { text.dim().to_string() } else { text.to_owned() }
    }

    fn paragraph(&mut self, label: &str, text: &str) {
        self.labelled(label, Color::Reset, text);
    }

    fn labelled(&mut self, label: &str, colour: Color, text: &str) {
        let (text, options) = (
            escape_controls(text),
            textwrap::Options::new(WIDTH - 8).word_splitter(textwrap::WordSplitter::NoHyphenation),
        );
        for (line, label) in textwrap::wrap(&text, options).iter().zip([label].into_iter().chain(std::iter::repeat("")))
        {
            self.line(&format!("{}{line}", self.painted(&pad(label, 8, false), colour)));
        }
    }

    fn fault(&mut self, fault: &Fault, plan: Option<&Plan>) {
        let (kind, (cause, fix), evidence) = (fault.cause.kind(), words::cause_and_fix(fault, plan), &fault.evidence);
        let rule = "━".repeat(WIDTH - 4 - kind.id().len());
        self.line(&format!("\n━━ {} {rule}\n", self.painted(kind.id(), Color::DarkRed)));
        self.paragraph("Cause", &cause);
        self.paragraph("Fix", &fix);
        if let Some(cure) = &fault.cure {
            self.paragraph("Or", "Leave the scripts as they are, and add this. It was tried, and cures this fault:");
            words::options(cure).iter().for_each(|option| self.line(&format!("        {option}")));
        }
        if !evidence.detours.is_empty() {
            let detours = evidence.detours.iter().copied().map(words::detour).join("; ");
            self.paragraph("Below", &format!("To get past another fault, {detours}."));
        }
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
        // Hadoop ends a line that has no tab with one, which is no news here. A row is wrapped, as it may differ
        // anywhere.
        let wrap = |line: &str| {
            let (line, options) = (escape_invisible(line.trim_end_matches('\t')), textwrap::Options::new(STAGE_WIDTH));
            textwrap::wrap(&line, options.subsequent_indent("  ")).into_iter().map(String::from).collect_vec()
        };
        let result = |text: &str| text.lines().flat_map(wrap).collect_vec();
        let [expected, actual] = match (evidence.omits_shared_rows, evidence.other_run) {
            (_, Some(other_run)) => [words::contrast(other_run), "Actual"],
            (true, None) => ["Missing", "Unexpected"],
            (false, None) => ["Expected", "Actual"],
        };
        if let Some(text) = &evidence.expected {
            self.stage(expected, result(text), Color::DarkGreen);
        }
        if let Some(text) = &evidence.actual {
            self.stage(actual, result(text), Color::DarkRed);
        }
        for (role, stderr) in &evidence.stderr {
            let last = stderr.trim_end().lines().tail(LINES_PER_STAGE - 4);
            let wrapped = last.flat_map(wrap);
            self.stage(
                &format!("{} stderr", capitalised(&role.to_string())),
                wrapped.tail(LINES_PER_STAGE).collect(),
                Color::Reset,
            );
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
            self.line(&format!(" {label} {bar} {}", fit(&escape_invisible(line), STAGE_WIDTH)));
        }
    }
}
