//! A verdict as one JSON object.

use itertools::Itertools;
use serde_json::{Value, json};

use super::words::{cause_and_fix, detour, note, options, trial_name};
use crate::check::{Fault, Outcome, Verdict};

pub fn verdict_json(verdict: &Verdict) -> Value {
    let fault = |fault: &Fault| {
        let ((message, fix), evidence) = (cause_and_fix(fault, verdict.plan.as_ref()), &fault.evidence);
        let options = fault.cure.as_ref().map(|cure| options(cure).join(" "));
        let stderr = evidence.stderr.iter().map(|(_, text)| text).join("");
        json!({
            "kind": fault.cause.kind().id(),
            "message": message,
            "fix": fix + &options.iter().map(|options| format!(" Or leave the scripts as they are, and add {options}")).join(""),
            "options": options,
            "input": evidence.input,
            "map_output": evidence.map_output,
            "reducer_inputs": evidence.reducer_inputs,
            "expected": evidence.expected,
            "actual": evidence.actual,
            "stderr": Some(stderr).filter(|text| !text.is_empty()),
            "detours": evidence.detours.iter().copied().map(detour).collect_vec(),
        })
    };
    let trials = verdict.trials.iter().map(|(trial, outcome)| json!({"name": trial_name(*trial), "passed": *outcome == Outcome::Passed, "outcome": outcome}));
    json!({
        "verdict": if verdict.faults.is_empty() { "pass" } else { "fail" },
        "faults": verdict.faults.iter().map(fault).collect_vec(),
        "standard": verdict.standard,
        "trials": trials.collect_vec(),
        "notes": verdict.notes.iter().map(note).collect_vec(),
    })
}
