//! Scripts give on real Hadoop what they give under `check`'s model of it, part file for part file.

use std::time::Duration;

use itertools::Itertools;
use joinscope::check::{Brief, Exercise, placeholder_job};
use joinscope::input::locate_one;
use joinscope::job::Pair;
use joinscope::streaming::{Chain, FIELD_COMPARATOR, FIELD_PARTITIONER, ScriptJob, Site, Streaming};

use crate::real_hadoop::streaming;
use crate::support::Folder;

/// Runs the mapper, any combiner and the reducer both ways, and returns the parts, or none if both fail.
/// Unless the reducer is `cat`, a part's lines are sorted, since their order can follow that of a key's values.
#[track_caller]
fn compare_on(
    folder: &Folder,
    files: &[&str],
    scripts: &[&str],
    properties: &[&str],
    partitioner: Option<&str>,
) -> Option<Vec<String>> {
    let command =
        |name: &&str| if folder.path(name).exists() { folder.path(name).display().to_string() } else { (*name).into() };
    let (mapper, reducer) = (command(&scripts[0]), command(&scripts[scripts.len() - 1]));
    let combiner = (scripts.len() == 3).then(|| command(&scripts[1]));
    let properties = properties.iter().map(|property| (*property).to_owned()).collect_vec();

    let generic = properties.iter().map(|property| format!("-D '{property}'")).join(" ");
    let options = [
        ("mapper", Some(&*mapper)),
        ("combiner", combiner.as_deref()),
        ("reducer", Some(&*reducer)),
        ("partitioner", partitioner),
    ];
    let options = options.iter().filter_map(|(name, value)| Some(format!("-{name} '{}'", (*value)?))).join(" ");
    let real = streaming(folder, files, &generic, &options);

    let is_ordered = reducer == "cat";
    let tidy = |parts: &Vec<String>| {
        parts.iter().map(|it| if is_ordered { it.clone() } else { it.lines().sorted().join("\n") }).collect_vec()
    };
    let modelled = Streaming::new(&properties, partitioner).and_then(|streaming| {
        let inputs =
            files.iter().map(|file| locate_one(&folder.path(file), &Default::default()).unwrap()).collect_vec();
        let reducer = Some(reducer).filter(|it| it != "NONE" && streaming.reducers != Some(0));
        let jobs = vec![ScriptJob { mapper, combiner, reducer, streaming: streaming.clone() }];
        let brief = Brief {
            bound: placeholder_job(&inputs, &Pair::default()).unwrap(),
            has_job: false,
            inputs: inputs.len(),
            solution: None,
            expected: None,
            reducers: streaming.reducers,
            streaming,
            takes_any_column_order: false,
            is_quick: false,
        };
        Exercise::new(brief).unwrap().parts(&Chain {
            jobs,
            site: Site::default(),
            timeout: Some(Duration::from_secs(60)),
        })
    });
    let modelled = modelled.ok().as_ref().map(tidy);
    assert_eq!(modelled, real.as_ref().ok().map(tidy), "{real:?}");
    modelled
}

#[track_caller]
fn compare(job: &str, scripts: &[&str], properties: &[&str], partitioner: Option<&str>) -> Option<Vec<String>> {
    let folder = Folder::new();
    folder.sh(&format!("joinscope generate . --job {job} --lines 300 --keys 200 --scripts")).exits(0);
    let files = if job == "shop" { ["events.csv", "items.csv"] } else { ["file1.log", "file2.log"] };
    compare_on(&folder, &files, scripts, properties, partitioner)
}

/// What a reducer reads of `lines`, with the comparator's `options`.
#[track_caller]
fn sorted(lines: &str, options: &str, separator: &str, reducer: &str) -> String {
    let properties = [
        format!("mapreduce.job.output.key.comparator.class={FIELD_COMPARATOR}"),
        format!("mapreduce.partition.keycomparator.options={options}"),
        format!("mapreduce.map.output.key.field.separator={separator}"),
    ];
    let folder = Folder::new().with("in", lines.replace(' ', "\n") + "\n");
    let parts =
        compare_on(&folder, &["in"], &["cat", reducer], &properties.each_ref().map(String::as_str), None).unwrap();
    parts[0].split_whitespace().join(" ")
}

fn with_script(script: &str) -> Folder {
    let folder = Folder::new().with("script", format!("#!/bin/sh\n{script}\n"));
    folder.sh("chmod +x script").exits(0);
    folder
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
    assert_eq!(rows(compare("shop", &commas, &cure, Some(FIELD_PARTITIONER))), all);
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
    assert_eq!(compare("shop", &["cat", "cat"], &properties, Some(FIELD_PARTITIONER)).unwrap().len(), 4);
}

#[test]
#[ignore = "needs Hadoop"]
fn keys_that_a_comparator_calls_equal_keep_their_own_text() {
    assert_eq!(sorted("a,2 b,1 a,1 a,3", "-k1,1", ",", "sort"), "a,1 a,2 a,3 b,1");
}

#[test]
#[ignore = "needs Hadoop"]
fn a_lone_rn_is_ignored_and_numbers_are_compared_digit_by_digit() {
    assert_eq!(sorted("9 10 2", "-rn", ",", "cat"), "10 2 9");
    assert_eq!(sorted("9 10 2", "-nr", ",", "cat"), "10 9 2");
    let numbers = "-10 -9.5 -9.25 0 0.5 007 1234567890123456788 1234567890123456789 1234567890123456790";
    assert_eq!(sorted(&numbers.rsplit(' ').join(" "), "-k1,1n", ",", "cat"), numbers);
}

#[test]
#[ignore = "needs Hadoop"]
fn a_separator_of_two_bytes_shifts_the_later_fields() {
    // The third field is taken to start one byte late, so its first letter does not count.
    assert_eq!(sorted("k::x::a3 k::x::b2 k::x::c1", "-k3,3", "::", "cat"), "k::x::c1 k::x::b2 k::x::a3");
    let properties =
        ["mapreduce.job.reduces=5", "map.output.key.field.separator=::", "mapred.text.key.partitioner.options=-k2,2"];
    let folder = Folder::new().with("in", (0..40).map(|n| format!("k{n}::v{}::{n}\n", n % 7)).collect::<String>());
    compare_on(&folder, &["in"], &["cat", "cat"], &properties, Some(FIELD_PARTITIONER)).unwrap();
}

#[test]
#[ignore = "needs Hadoop"]
fn classes_need_their_full_names_and_properties_no_control_character() {
    let run = |properties: &[&str], partitioner| {
        compare_on(&Folder::new(), &["active.log"], &["cat", "cat"], properties, partitioner)
    };
    assert_eq!(run(&[], Some("KeyFieldBasedPartitioner")), None);
    assert_eq!(run(&[], Some("org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedPartitioner")), None);
    assert_eq!(run(&["mapred.output.key.comparator.class=KeyFieldBasedComparator"], None), None);
    run(
        &["mapred.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator"],
        None,
    )
    .unwrap();
    assert_eq!(run(&["stream.map.output.field.separator=\x01"], None), None);
}

#[test]
#[ignore = "needs Hadoop"]
fn utf16_reaches_the_mapper_as_it_is_stored() {
    let text: Vec<u8> = "\u{feff}a,1\r\n学,2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain: Vec<u8> = "\u{feff}a,1\n学,2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in [plain, text] {
        let folder = with_script("od -An -tx1 -v | tr -d ' \\n'; echo").with("in", text);
        assert!(compare_on(&folder, &["in"], &["script", "cat"], &[], None).unwrap()[0].starts_with("fffe6100"));
    }
}

#[test]
#[ignore = "needs Hadoop"]
fn scripts_find_the_jobs_configuration_in_their_environment() {
    let shown = "mapreduce_job_reduces mapreduce_task_partition mapreduce_task_ismap mapred_task_is_map mapred_task_partition \
                 mapreduce_job_maps map_input_start mapreduce_map_input_length mapreduce_task_timeout my_own_setting";
    // These differ from run to run in their digits.
    let masked =
        "mapreduce_task_id mapreduce_task_attempt_id mapreduce_job_id mapred_task_id mapred_tip_id mapred_job_id";
    let present = "mapreduce_job_name mapreduce_job_user_name mapreduce_input_fileinputformat_inputdir mapreduce_task_output_dir \
                   mapreduce_output_fileoutputformat_outputdir mapreduce_job_working_dir";
    let folder = with_script(&format!(
        r#"cat; for name in {shown}; do echo "$name=$(printenv $name)"; done
        for name in {masked}; do printenv $name | sed 's/local[0-9]*//'; done
        for name in {present}; do printenv $name >/dev/null && echo $name; done"#
    ));
    let parts = compare_on(
        &folder,
        &["active.log"],
        &["script", "script"],
        &["mapred.reduce.tasks=2", "my.own-setting=5"],
        None,
    );
    assert!(parts.unwrap()[1].contains("attempt__0001_r_000001_0"));
}

#[test]
#[ignore = "needs Hadoop"]
fn a_shipped_script_needs_no_execute_bit() {
    let folder = Folder::new().with("upper.sh", "#!/bin/sh\ntr a-z A-Z\n");
    let check =
        "joinscope check active.log --mapper upper.sh --reducer cat --expected .parts/part-00000; test ! -x upper.sh";
    folder.sh("mkdir shipped; cp upper.sh shipped/task.sh").exits(0);
    assert!(
        streaming(&folder, &["active.log"], "-files shipped/task.sh", "-mapper task.sh -reducer cat").unwrap()[0]
            .contains("LIN")
    );
    folder.sh(check).exits(0).says("PASS");
}

#[test]
#[ignore = "needs Hadoop"]
fn unread_input_fails_a_task_only_once_the_pipe_is_full() {
    let run = |lines| {
        compare_on(
            &with_script("echo done").with("in", "a line of text\n".repeat(lines)),
            &["in"],
            &["script", "cat"],
            &[],
            None,
        )
    };
    assert_eq!(run(5000).unwrap(), ["done\t\n"]);
    assert_eq!(run(20_000), None);
}

#[test]
#[ignore = "needs Hadoop"]
fn a_job_with_no_reducer_keeps_what_each_mapper_prints() {
    let folder = Folder::new().with("in", "b\t1\na\nc\t2\t3\n");
    assert_eq!(
        compare_on(&folder, &["in"], &["cat", "cat"], &["mapreduce.job.reduces=0"], None).unwrap(),
        ["b\t1\na\t\nc\t2\t3\n"]
    );
    assert_eq!(compare_on(&folder, &["in"], &["cat", "NONE"], &[], None).unwrap().len(), 1);
}
