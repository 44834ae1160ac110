//! The `:` prompt, which goes to a line or a step.

use anyhow::{Context, Result};

use super::navigator::Navigator;
use crate::trace::{Location, Phase, Position, SharedTrace};
use crate::tui::screens::Screen;

pub fn go_to_example(screen: &dyn Screen) -> &'static str {
    match screen.counts_lines() {
        true => "a line such as 12 or file2.log:3, or step 12",
        false => "a step such as 12, or line 12, or file2.log:3",
    }
}

pub fn go_to_typed(navigator: &mut Navigator, trace: &SharedTrace, typed: &str) -> Result<()> {
    let screen = navigator.screen();
    let (what, digits) =
        typed.split_at(typed.trim_end_matches(|c: char| c.is_ascii_digit() || c == ',' || c == '_').len());
    let number =
        digits.replace([',', '_'], "").parse().ok().with_context(|| format!("Type {}.", go_to_example(screen)))?;
    let what = what.trim_end_matches([' ', ':']);
    if matches!(what, "step" | "s") || (what.is_empty() && !screen.counts_lines()) {
        navigator.go_to(trace.timeline().position_at(number));
        return Ok(());
    }
    let (input, file) = match what {
        "" | "line" | "l" => screen.selected_line().map_or((0, 0), |line| (line.input, trace.locate(line).file)),
        name => trace.outline().file_named(name).with_context(|| format!("No input file is called {name}."))?,
    };
    let line = trace.line_at(input, Location { file, number }).context("That file has no lines.")?;
    let is_mapping = navigator.shows_position() && navigator.position.phase() == Phase::Map;
    navigator.show_line_at(if is_mapping { Position::Map(line) } else { Position::Input }, line, trace);
    Ok(())
}
