//! The sample scripts give on real Hadoop what they give under `check`'s model of it, part file for part file.

use std::time::Duration;

use itertools::Itertools;
use joinscope::check::{Check, Scripts};
use joinscope::engine::{Origin, Request};
use joinscope::job::{Changes, Pair};
use joinscope::streaming::Streaming;

use crate::real_hadoop::streaming;
use crate::support::Folder;

const PARTITIONER: &str = "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner";

/// Runs the mapper, any combiner and the reducer both ways, and returns the parts, or none if both fail.
/// A part's lines are sorted, since their order can follow that of a key's values.
#[track_caller]
fn compare(job: &str, scripts: &[&str], properties: &[&str], partitioner: Option<&str>) -> Option<Vec<String>> {
    let folder = Folder::new();
    folder.sh(&format!("joinscope generate . --job {job} --lines 300 --keys 200 --scripts")).exits(0);
    let files = if job == "shop" { ["events.csv", "items.csv"] } else { ["file1.log", "file2.log"] };
    let command = |name: &&str| if *name == "cat" { "cat".into() } else { folder.path(name).display().to_string() };
    let scripts = Scripts {
        mapper: command(&scripts[0]),
        combiner: (scripts.len() == 3).then(|| command(&scripts[1])),
        reducer: command(&scripts[scripts.len() - 1]),
        timeout: Duration::from_secs(60),
    };
    let properties = properties.iter().map(|property| (*property).to_owned()).collect_vec();

    let origin = Origin::Paths(Pair::new(folder.path(files[0]), folder.path(files[1])));
    let settings = Streaming::new(&properties, partitioner).unwrap();
    let check = Check {
        bound: &Request { origin, job: None, changes: Changes::default() }.open().unwrap(),
        has_job: true,
        scripts: &scripts,
        streaming: &settings,
        reducers: settings.reducers,
        expected: None,
        is_quick: false,
    };

    let generic = properties.iter().map(|property| format!("-D '{property}'")).join(" ");
    let options = [
        ("mapper", Some(&*scripts.mapper)),
        ("combiner", scripts.combiner.as_deref()),
        ("reducer", Some(&*scripts.reducer)),
        ("partitioner", partitioner),
    ];
    let options = options.iter().filter_map(|(name, value)| Some(format!("-{name} '{}'", (*value)?))).join(" ");
    let real = streaming(&folder, &files, &generic, &options);
    let is_ordered = scripts.reducer == "cat";
    let tidy = |parts: &Vec<String>| {
        parts.iter().map(|it| if is_ordered { it.clone() } else { it.lines().sorted().join("\n") }).collect_vec()
    };
    let modelled = check.parts().ok().as_ref().map(tidy);
    assert_eq!(modelled, real.as_ref().ok().map(tidy), "{real:?}");
    modelled
}

#[test]
#[ignore = "needs Hadoop"]
fn campus_scripts_give_the_same_parts() {
    let three = ["mapred.reduce.tasks=3"];
    for scripts in [
        &["campus_mapper.py", "campus_combiner.py", "campus_reducer.py"][..],
        &["campus_mapper.py", "students_reducer.py"],
        &["campus_mapper.py", "pairs_reducer.py"],
        &["campus_mapper.py", "last_key_reducer.py"],
        &["campus_mapper.py", "stale_reducer.py"],
        &["skip_first_mapper.py", "campus_reducer.py"],
    ] {
        assert!(compare("campus", scripts, &three, None).unwrap().iter().all(|part| part.contains("android")));
    }
    // What a reducer with no input prints is thrown away.
    assert_eq!(compare("campus", &["silent_mapper.py", "campus_reducer.py"], &three, None).unwrap(), ["", "", ""]);
    assert_eq!(compare("campus", &["campus_mapper.py", "crashing_reducer.py"], &three, None), None);
}

#[test]
#[ignore = "needs Hadoop"]
fn scattered_keys_lose_the_same_rows_and_the_same_options_cure_them() {
    let rows = |parts: Option<Vec<String>>| parts.unwrap().iter().flat_map(|part| part.lines()).count();
    let (six, commas) = ("mapreduce.job.reduces=6", ["comma_mapper.py", "comma_reducer.py"]);
    let cure = [
        six,
        "stream.map.output.field.separator=,",
        "stream.num.map.output.key.fields=2",
        "stream.reduce.input.field.separator=,",
        "mapreduce.map.output.key.field.separator=,",
        "mapreduce.partition.keypartitioner.options=-k1,1",
    ];
    let all = rows(compare("shop", &["shop_mapper.py", "shop_reducer.py"], &[six], None));
    assert!(rows(compare("shop", &commas, &[six], None)) < all / 2);
    assert_eq!(rows(compare("shop", &commas, &cure, Some(PARTITIONER))), all);
}

#[test]
#[ignore = "needs Hadoop"]
fn key_fields_are_sorted_and_partitioned_alike() {
    let properties = [
        "mapreduce.job.reduces=4",
        "map.output.key.field.separator=,",
        "mapred.text.key.partitioner.options=-k1.2,1.4 -k3,3",
        "mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
        "mapred.text.key.comparator.options=-k2,2nr -k1",
    ];
    assert_eq!(compare("shop", &["cat", "cat"], &properties, Some(PARTITIONER)).unwrap().len(), 4);
}
