//! Clicks on campus news, and the list of active students. The names are made up from common characters.

use std::io::{self, Write};

use fastrand::Rng;

use super::recipe::{Id, Recipe, pick};

const FAMILY_NAMES: [&str; 24] = [
    "王", "李", "张", "刘", "陈", "杨", "黄", "赵", "吴", "周", "徐", "孙", "马", "朱", "胡", "郭", "何", "林", "罗",
    "高", "郑", "梁", "谢", "唐",
];
const GIVEN_NAMES: [&str; 24] = [
    "明", "红", "华", "强", "伟", "芳", "静", "磊", "洋", "艳", "杰", "娟", "涛", "敏", "晨", "雪", "宇", "欣", "怡",
    "浩", "然", "思", "文", "婷",
];
const KEYWORDS: [&str; 20] = [
    "食堂",
    "考研",
    "学费",
    "选课",
    "宿舍",
    "评优",
    "奖学金",
    "讲座",
    "实习",
    "期末考试",
    "图书馆",
    "社团",
    "校车",
    "招聘",
    "军训",
    "放假",
    "运动会",
    "空调安装",
    "留学",
    "毕业",
];

struct Student {
    id: Id,
    name: [&'static str; 3],
    age: u32,
    /// The OS of the student's usual phone, then the other OS.
    phones: [&'static str; 2],
    is_active: bool,
}

fn student(recipe: &Recipe, key: u64) -> Student {
    let facts = &mut recipe.facts_of(key);
    let last = if facts.bool() { pick(facts, &GIVEN_NAMES) } else { "" };
    Student {
        id: recipe.id(key, 20_170_001 + key),
        name: [pick(facts, &FAMILY_NAMES), pick(facts, &GIVEN_NAMES), last],
        age: facts.u32(17..25),
        phones: if facts.u32(..5) < 3 { ["android", "ios"] } else { ["ios", "android"] },
        is_active: facts.u32(..4) == 0,
    }
}

pub fn click(recipe: &Recipe, key: u64, random: &mut Rng, out: &mut Vec<u8>) -> io::Result<()> {
    let Student { id, name: [family, middle, last], phones, .. } = student(recipe, key);
    // One student in twenty also uses a second phone now and then.
    let os = phones[usize::from(key % 20 == 7 && random.u32(..4) == 0)];
    let keyword = KEYWORDS[recipe.skewed(random, KEYWORDS.len() as u64) as usize];
    writeln!(out, "{id}\t{family}{middle}{last}\t{os}\t{}\t{keyword}", random.u32(100..10_000))
}

pub fn active_lines(recipe: &Recipe, key: u64, _: &mut Rng, out: &mut Vec<u8>) -> io::Result<()> {
    let Student { id, name: [family, middle, last], age, phones: [os, _], is_active } = student(recipe, key);
    if is_active { writeln!(out, "{id}\t{family}{middle}{last}\t{age}\t{os}") } else { Ok(()) }
}
