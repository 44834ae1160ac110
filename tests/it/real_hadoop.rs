//! Tests against real Hadoop. They are ignored unless `tests/hadoop/run` starts them.

use crate::support::Folder;

/// Runs a Streaming job in `folder`, and returns the text of each part file, in order.
///
/// `generic` is `-D` and `-files`, and `options` is the rest but for `-input` and `-output`, both as a shell reads
/// them. A failed job gives Hadoop's log as the error. A folder can run any number of jobs, one at a time.
pub fn streaming(folder: &Folder, inputs: &[&str], generic: &str, options: &str) -> Result<Vec<String>, String> {
    let inputs: String = inputs.iter().map(|name| format!(" -input \"file:$PWD/{name}\"")).collect();
    let ran = folder.sh(&format!(
        r#"rm -rf .parts .hadoop
        hadoop jar "${{HADOOP_HOME:?start this test with tests/hadoop/run}}"/share/hadoop/tools/lib/hadoop-streaming-*.jar \
            -D hadoop.tmp.dir="$PWD/.hadoop" {generic} {inputs} -output "file:$PWD/.parts" {options}"#
    ));
    if ran.code != 0 {
        return Err(ran.err);
    }
    let names = (0..).map(|number| format!(".parts/part-{number:05}"));
    Ok(names.take_while(|name| folder.path(name).exists()).map(|name| folder.read(&name)).collect())
}

#[test]
#[ignore = "needs Hadoop"]
fn every_key_lands_in_the_part_that_is_predicted() {
    let keys = ["a", "20170001_android", "20170002_ios", "学费_ios", "4368907,0,3368", "é", "a%09b"];
    let folder = Folder::new().with("keys", keys.join("\n"));
    let parts = streaming(&folder, &["keys"], "-D mapreduce.job.reduces=7", "-mapper cat -reducer cat").unwrap();
    for key in keys {
        let predicted = joinscope::join::shuffle::reducer_of(key.as_bytes(), 7) as usize;
        assert!(parts[predicted].lines().any(|line| line == format!("{key}\t")), "{key} in {parts:?}");
    }
}
