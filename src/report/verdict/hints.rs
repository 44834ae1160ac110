//! What to try when a script fails.

use crate::check::ScriptFailure;
use crate::streaming::{FailureCause, ScriptRole, known_fixes};

pub fn fix_for(failed: &ScriptFailure) -> String {
    let failure = &failed.failure;
    match (failure.cause, failure.role) {
        (FailureCause::Exit(status), _) => return fix_for_exit(failed, status.code()),
        (FailureCause::UnreadInput, _) => {
            "Read stdin to its end. Hadoop fails a task once it cannot hand over more lines."
        }
        (FailureCause::Timeout(_), _) => {
            "Look for a loop that never ends, such as one that reads on past the end of stdin. \
             If the script is only slow, raise --timeout."
        }
        (FailureCause::Flood(_), _) => "Look for a loop that prints and never ends.",
        (FailureCause::Excess(_), _) => "Look for a loop that starts programs or keeps values, and never ends.",
        (FailureCause::NotText, ScriptRole::Mapper | ScriptRole::Combiner) => {
            "Print UTF-8, a line for each key and value."
        }
        (FailureCause::NotText, ScriptRole::Reducer) => "Print the result as UTF-8.",
    }
    .to_owned()
}

fn fix_for_exit(failed: &ScriptFailure, code: Option<i32>) -> String {
    let says = |words: &str| failed.failure.stderr.contains(words);
    let mut fixes = known_fixes(&failed.command, &failed.sources, &failed.failure.stderr, code);
    if failed.is_confined && (says("Permission denied") || says("Operation not permitted")) {
        fixes.push("A graded script can read only its own folder and the inputs, write only where it runs, and open no connection.".into());
    }
    if fixes.is_empty() {
        fixes.push("Its stderr, below, says where. On Hadoop, any exit status but 0 fails the task.".into());
    }
    fixes.join(" ")
}
