//! What users stored with a release opens whole in every later one. The files under `tests/stored` never change.

use joinscope::job::Job;
use joinscope::tui::History;

use crate::support::Folder;

const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/1");

#[test]
fn a_job_file_of_version_1() {
    let path = format!("{VERSION_1}/job.toml");
    let as_table = |text: &str| text.parse::<toml::Table>().unwrap();
    assert_eq!(as_table(&Job::load(&path).unwrap().to_toml()), as_table(&std::fs::read_to_string(&path).unwrap()));
    // 331 + 222 + 225 and 332 + 117, from the campus sample.
    Folder::new().sh(&format!("joinscope run --job '{path}'")).gives("android\t3\t778\t2\nios\t2\t449\t2\n");
}

#[test]
fn a_query_history_of_version_1() {
    let history = History::at(format!("{VERSION_1}/history.json").into());
    assert_eq!(history.entries(), ["select * from joined", "select '学费'"]);
}
