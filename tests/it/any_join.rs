//! Joins that are described by flags and job files.

use crate::support::{Folder, Ran};

/// Cy has no order, and nobody placed the last two.
fn shop() -> Folder {
    let orders = "order,user,item,price\n1,u1,tea,0.10\n2,u1,ink,0.2\n3,u2,tea,040.33\n4,u9,pen,NA\n5,\\N,cup,7\n";
    Folder::new().with("orders", orders).with("users", "user,name\nu1,Ann\nu2,Bo\nu3,Cy\n\\N,Guest\n")
}

fn run(flags: &str) -> Ran {
    shop().sh(&format!("joinscope run orders users {flags}"))
}

#[test]
fn each_kind_of_join_gives_its_rows() {
    let (paired, left, right) = ("1\tAnn\n2\tAnn\n3\tBo\n", "4\t\n5\t\n", "\tCy\n\tGuest\n");
    for (how, rows) in [
        ("inner", &[paired][..]),
        ("left", &[paired, left]),
        ("right", &[paired, right]),
        ("full", &[paired, left, right]),
    ] {
        run(&format!("--on user --how {how} --select order,name")).gives(&rows.concat());
    }
    run("--on user --how semi --select order").gives("1\n2\n3\n");
    run("--on user --how anti").gives("4\tu9\tpen\tNA\n5\t\\N\tcup\t7\n");
    run("--on user --how semi --select name").refuses("name is a right column");
}

#[test]
fn a_column_goes_by_its_number_or_name() {
    for on in ["2=1", "c2=c1", "user=user", "USER", "left.user=right.1"] {
        run(&format!("--on {on} --select left.1,r.name,_line,right._file --where order=3")).gives("3\tBo\t4\tusers\n");
    }
    run("--on user --format csv --where item=ink")
        .gives("order,user,item,price,user_right,name\n2,u1,ink,0.2,u1,Ann\n");
}

#[test]
fn a_column_that_does_not_exist_is_named() {
    run("--on usr").refuses("has no column usr");
    run("--on user --sum prise").refuses("did you mean price?");
    run("--on 9=1").refuses("left has order, user, item, price");
    run("--on 1,2=1").refuses("2 columns on the left and 1 on the right");
}

#[test]
fn measures_are_exact_and_in_the_order_given() {
    run("--on user --group-by name --sum price --count --count-distinct item --format csv")
        .gives("name,sum_price,count,distinct_item\nAnn,0.30,2,2\nBo,40.33,1,1\n");
    run("--on user --how left --sum price").gives("47.63\n");
    run("--on user --count --where item=none").gives("0\n");
}

#[test]
fn a_summed_key_comes_from_the_side_that_is_always_there() {
    let folder = Folder::new().with("l", "n\n1\n").with("r", "n\n1\n20\n");
    folder.sh("joinscope run l r --on n --how right --sum n").gives("21\n");
    folder.sh("joinscope run l r --on n --how full --sum n").refuses("write left.n or right.n");
}

#[test]
fn lines_are_filtered_before_the_join() {
    run("--on user --how left --select order,name --where name=Bo --where 'price>0.15'").gives("2\t\n3\tBo\n5\t\n");
    run("--on user --select order --where 'item^=t' --where 'name!=Bo'").gives("1\n").says("3 filtered");
    run("--on user --count --where 'item>1'").refuses("item is \"tea\", not a number");
}

#[test]
fn totals_over_many_to_many_keys_never_build_the_product() {
    let lines = "k,2\n".repeat(200_000);
    let folder = Folder::new().with("l", &lines).with("r", &lines);
    folder
        .sh("joinscope run l r --on 1=1 --count --sum left.2")
        .gives("40000000000\t80000000000\n")
        .says("repeats 1 key");
}

#[test]
fn a_folder_is_totalled_file_by_file() {
    let split = "mkdir days; head -n 3 clicks.log > days/mon; tail -n 5 clicks.log > days/tue";
    Folder::new()
        .sh(&format!("{split}; joinscope run days active.log --group-by _file,os"))
        .gives("days/mon\tandroid\t2\ndays/mon\tios\t1\ndays/tue\tandroid\t2\n");
}

#[test]
fn with_no_key_the_likeliest_is_suggested() {
    run("").refuses("try --on user");
    let folder = Folder::new().with("l", "1,7,2,tea\n2,8,tall,ink\n3,8,tall,ink\n").with("r", "7,north\n8,south\n");
    folder.sh("joinscope run l r").refuses("try --on 2=1");
}

#[test]
fn keys_are_text_and_a_near_miss_is_pointed_out() {
    let folder = Folder::new().with("l", "007,tea\n8,ink\n").with("r", "7,Ann\n8,Bo\n");
    folder.sh("joinscope run l r --on 1=1").gives("8\tink\t8\tBo\n").says("but for leading zeros");
    folder.sh("joinscope run l r --on 2=2").gives("").says("no line matched");
}

#[test]
fn an_empty_side_has_whatever_columns_are_asked_for() {
    let folder = shop().with("none", "");
    folder.sh("joinscope run orders none --on user --how left --select order,name --where order=1").gives("1\t\n");
    folder.sh("joinscope run none users --on 2=1 --count").gives("0\n");
}

#[test]
fn a_job_file_is_run_or_its_typo_is_named() {
    let job = "version = 1\non = 'user'\ngroup_by = ['name']\nmeasures = ['sum:price']\nwhere = ['item=tea']\n";
    let run = |job: String| shop().with("j.toml", job).sh("joinscope run orders users --job j.toml");
    run(job.into()).gives("Ann\t0.10\nBo\t40.33\n");
    run(job.replace("measures", "mesures")).refuses("j.toml:4: unknown name `mesures`; did you mean `measures`?");
}
