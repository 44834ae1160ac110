//! `joinscope hadoop` against `tests/hadoop/mock.py`, which lets a test act between two of Hadoop's commands.

use crate::support::{ACTIVE, Folder, Ran, TOTALS};

pub fn with_mock() -> Folder {
    Folder::new().with("home/bin/hadoop", include_str!("../hadoop/mock.py")).with("streaming.jar", "")
}

/// `variables` are the mock's, as a shell sets them.
pub fn submit(folder: &Folder, variables: &str, arguments: &str) -> Ran {
    folder.sh(&format!(
        "chmod +x home/bin/*; unset HADOOP_HOME HADOOP_CONF_DIR
        {variables} TMPDIR=$PWD PATH=$PWD/home/bin:$PATH joinscope hadoop --streaming-jar streaming.jar {arguments}"
    ))
}

#[test]
fn a_log_that_changes_size_after_the_listing_hides_no_header() {
    let job = "hdfs://$PWD/in users.csv --on user=id --how left --count --sum qty -o out";
    for (change, totals) in [("echo 7,1 >> in/a.csv", "4\t16\n"), ("printf 'user,qty\\n7,1\\n' > in/a.csv", "2\t9\n")] {
        let folder = with_mock()
            .with("in/a.csv", "user,qty\n7,3\n8,4\n")
            .with("in/b.csv", "qty,user\n8,7\n")
            .with("users.csv", "id,town\n7,Leeds\n8,York\n");
        submit(&folder, &format!("BEFORE_CAT=\"{change}\""), job).gives(totals);
    }
}

#[test]
fn a_file_that_was_empty_adds_no_header_to_the_rows() {
    for left in ["hdfs://$PWD/in", "in"] {
        let folder =
            with_mock().with("in/a.csv", "user,qty\n7,3\n").with("in/b.csv", "").with("users.csv", "id,n\n7,1\n");
        let job = format!("{left} users.csv --on user=id --how left --count -o out");
        submit(&folder, "BEFORE_JOB='cp in/a.csv in/b.csv'", &job).gives("1\n");
    }
}

#[test]
fn a_local_file_that_is_rewritten_during_the_job_gives_no_result() {
    let change = "BEFORE_JOB='sed s/11/13/ clicks.log clicks.log > new; cat new > clicks.log'";
    submit(&with_mock(), change, "clicks.log active.log -o out").refuses("changed");
}

#[test]
fn an_output_folder_that_appears_during_the_job_is_left_alone() {
    for flag in ["", "--overwrite"] {
        let folder = with_mock();
        submit(&folder, "BEFORE_JOB='mkdir out; touch out/notes'", &format!("clicks.log active.log -o out {flag}"))
            .refuses("could not be moved");
        folder
            .sh("ls out; cat _joinscope-*/parts/out/part-* | joinscope reduce --merge")
            .gives(&format!("notes\n{TOTALS}"));
    }
    let folder = with_mock();
    submit(&folder, "BEFORE_JOB='mkdir out; touch out/part-9'", "clicks.log active.log -o out --overwrite")
        .gives(TOTALS);
    folder.sh("ls out").gives("part-00000\n");
}

#[test]
fn many_inputs_are_listed_in_a_file_and_kept_out_of_the_tasks_variables() {
    let folder = (0..600).fold(with_mock(), |folder, number| folder.with(&format!("in/{number}.log"), ACTIVE));
    let ran = submit(&folder, "", "clicks.log hdfs://$PWD/in -o out --dry-run").exits(0);
    let ran = ran.says("-conf ").says("mapreduce_input_fileinputformat_inputdir=many");
    assert_eq!(ran.out.matches("-input ").count(), 2);
    folder.sh("grep -o 'hdfs:' joinscope-*/joinscope-inputs.xml | grep -c .").gives("599\n");
}

#[test]
fn a_program_for_this_machine_is_refused_only_if_tasks_run_elsewhere() {
    let site = |name: &str, value: &str| {
        format!("<configuration><property><name>{name}</name><value> {value} </value></property></configuration>")
    };
    let yarn = site("mapreduce.framework.name", "yarn");
    let manager = |host| site("yarn.resourcemanager.hostname", host);
    for (file_system, sites, flags, is_here) in [
        ("hdfs://localhost:9000", None, "", true),
        ("hdfs://far.invalid:8020", None, "", false),
        ("hdfs://far.invalid:8020", Some(["<configuration/>".into(), manager("far.invalid")]), "", true),
        ("hdfs://localhost:9000", Some([yarn.clone(), "<configuration/>".into()]), "", true),
        ("hdfs://localhost:9000", Some([yarn.clone(), manager("127.0.0.1")]), "", true),
        ("file:///", Some([yarn.clone(), manager("far.invalid")]), "", false),
        ("file:///", Some([yarn.clone(), manager("far.invalid")]), "-D mapreduce.framework.name=local", true),
    ] {
        let mut folder = with_mock().with("mach-o", b"\xcf\xfa\xed\xfe");
        if let Some([mapred, yarn]) = sites {
            folder = folder.with("home/etc/hadoop/mapred-site.xml", mapred).with("home/etc/hadoop/yarn-site.xml", yarn);
        }
        let ran = submit(
            &folder,
            &format!("FILE_SYSTEM={file_system}"),
            &format!("--binary mach-o -o out --dry-run {flags}"),
        );
        _ = if is_here { ran.exits(0) } else { ran.refuses("not a Linux program") };
    }
}

#[test]
fn hadoop_runs_in_a_locale_that_is_installed() {
    let run = |locales: &str| {
        let folder = with_mock().with("home/bin/locale", format!("#!/bin/sh\nprintf '%s\\n' {locales}\n"));
        let folder = folder.with("活跃.log", ACTIVE);
        let ran = submit(&folder, "BEFORE_JOB='echo $LC_ALL > used'", "clicks.log hdfs://$PWD/活跃.log -o out");
        (ran, folder.sh("cat used").out)
    };
    assert_eq!(run("C ar_AE.utf8 en_US.utf8 POSIX").1, "en_US.UTF-8\n");
    assert_eq!(run("C zh_CN.gbk zh_CN.UTF-8").1, "zh_CN.UTF-8\n");
    run("C POSIX").0.refuses("without a UTF-8 locale");
}

#[test]
fn a_colon_in_a_path_is_refused_by_name() {
    let folder = with_mock().with("in/08:15.log", ACTIVE);
    for arguments in ["active.log -o at:8", "hdfs://$PWD/in -o out", "hdfs://localhost:9000$PWD/in/08:15.log -o out"] {
        submit(&folder, "", &format!("clicks.log {arguments}")).refuses("a path with a colon");
    }
    submit(&folder, "", "clicks.log in/08:15.log -o out").gives(TOTALS);
}
