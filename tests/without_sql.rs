//! The build with no default features.
#![cfg(not(feature = "sql"))]

use std::process::{Command, Output};

use joinscope::tui::keys_as_markdown;

fn joinscope(words: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_joinscope")).args(words).output().unwrap()
}

#[test]
fn joins_still_run() {
    let ran = joinscope(&["run", "--quiet"]);
    assert_eq!(String::from_utf8_lossy(&ran.stdout), "{\"android\": 3, \"ios\": 2}\n");
}

#[test]
fn sql_is_refused_with_the_reason() {
    let ran = joinscope(&["sql", "select 1"]);
    assert_eq!(ran.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&ran.stderr).contains("built without SQL"));
}

#[test]
fn the_explorer_has_no_query_tab() {
    let keys = keys_as_markdown();
    assert!(keys.contains("`1-6`") && !keys.contains("SQL"), "{keys}");
}
