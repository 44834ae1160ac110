//! A class's grades: the table, the commonest faults, and the report in each student's folder.

use std::cmp::Reverse;
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::json;

use super::json::verdict_json;
use super::sheet::verdict_text;
use crate::check::{FaultKind, Grade, Standard, Student};
use crate::job::PlainForm;
use crate::report::output::{Destination, Format, Printer};
use crate::text::{counted, escape_controls, pad};

const BAR_WIDTH: usize = 30;

fn outcome(grade: &Grade) -> &'static str {
    match grade {
        Grade::Judged(_) if grade.has_passed() => "pass",
        Grade::Judged(_) => "fail",
        Grade::NotRun(_) => "not-run",
    }
}

fn kinds(grade: &Grade) -> Vec<FaultKind> {
    if let Grade::Judged(verdict) = grade { verdict.kinds() } else { Vec::new() }
}

pub fn print_class(students: &[Student], grades: &[Grade], destination: Destination, format: Format) -> Result<()> {
    let header = ["folder", "verdict", "faults"].map(String::from).to_vec();
    let printer = Printer::new(destination, format, PlainForm::Tabs, header, vec![false; 3]);
    for (student, grade) in students.iter().zip(grades) {
        let faults = kinds(grade).into_iter().map(FaultKind::id).join(" ");
        printer.print(&[&student.folder.to_string_lossy(), outcome(grade), &faults])?;
    }
    printer.finish()
}

/// Why any student's scripts were not run, how the class did, and how many students have each fault.
pub fn commonest_faults(students: &[Student], grades: &[Grade]) -> Vec<String> {
    let reasons = students.iter().zip(grades).filter_map(|(student, grade)| match grade {
        Grade::NotRun(reason) => Some(format!("{} was not run: {}", student.folder.display(), reason.lines().next()?)),
        Grade::Judged(_) => None,
    });
    let outcomes = grades.iter().map(outcome).counts();
    let tally = ["pass", "fail", "not-run"]
        .iter()
        .filter_map(|word| Some(format!("{} {word}", outcomes.get(word)?)))
        .join(", ");
    let counts = grades
        .iter()
        .flat_map(kinds)
        .counts()
        .into_iter()
        .sorted_by_key(|(kind, count)| (Reverse(*count), *kind))
        .collect_vec();
    let bars = counts.iter().map(|(kind, count)| {
        let bar = "▇".repeat((count * BAR_WIDTH).div_ceil(counts[0].1.max(BAR_WIDTH)));
        format!("  {} {count:>4}  {bar}", pad(kind.id(), "split-dependent".len(), false))
    });
    let heading = format!(
        "{}: {tally}.{}",
        counted(grades.len(), "folder"),
        if counts.is_empty() { "" } else { " The commonest faults:" }
    );
    let has_no_standard =
        grades.iter().any(|it| matches!(it, Grade::Judged(verdict) if verdict.standard == Standard::Consistency));
    let caveat = has_no_standard
        .then(|| "Only consistency was checked. To judge results, name a solution, a job or --expected.".into());
    reasons.chain(caveat).chain([heading]).chain(bars).collect()
}

/// Writes the report as `name` in the student's folder: as JSON if `name` asks for that, and else as text.
pub fn write_feedback(student: &Student, name: &Path, grade: &Grade) -> Result<()> {
    let text = match (grade, Format::of_path(name) == Format::Json) {
        (Grade::Judged(verdict), false) => verdict_text(verdict, false),
        (Grade::Judged(verdict), true) => format!("{}\n", verdict_json(verdict)),
        (Grade::NotRun(reason), false) => {
            format!("NOT RUN {}\n", escape_controls(reason.lines().next().unwrap_or_default()))
        }
        (Grade::NotRun(reason), true) => {
            format!("{}\n", json!({"verdict": outcome(grade), "faults": [], "notes": [reason.lines().next()]}))
        }
    };
    // Renaming replaces a link that the student has left under this name, where writing would follow it.
    let path = student.folder.join(name);
    let write = || -> std::io::Result<()> {
        let mut file =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(&student.folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
