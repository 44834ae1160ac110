//! What `run` points out when a result is complete but looks wrong.

use super::held::Held;
use super::{Account, Ledger, Task, key};
use crate::job::{Measure, Output, Pair, Side};
use crate::text::counted;

pub struct Evidence<'a> {
    pub task: &'a Task,
    pub held: &'a Held,
    /// For each held key, how many streamed lines matched it, up to 255.
    pub hits: &'a [u8],
    /// A streamed key that matched nothing.
    pub miss: Option<&'a [u8]>,
    pub accounts: &'a Pair<Account>,
}

pub fn find(evidence: &Evidence) -> Vec<String> {
    [nothing_kept, nothing_matched, multiplied, undecodable].iter().filter_map(|hint| hint(evidence)).collect()
}

fn nothing_kept(Evidence { task, accounts, .. }: &Evidence) -> Option<String> {
    let is_emptied = |total: Ledger| total.filtered > 0 && total.matched + total.unmatched == 0;
    let side = Side::BOTH.into_iter().find(|side| is_emptied(accounts[*side].total()))?;
    let own = &task.plan.sides[side];
    let compares_text = own.filtered().any(|column| own.style(column).kind.is_text());
    let advice = if compares_text { "; text is compared as it is spelled" } else { "" };
    Some(format!("--where kept no line of {}{advice}", task.inputs[side].title()))
}

fn nothing_matched(Evidence { task, held, miss, accounts, .. }: &Evidence) -> Option<String> {
    let streamed = task.streamed_side();
    let keys = Pair::facing(streamed, (*miss)?, held.keys.keys().iter().next()?);
    (accounts[streamed].total().matched == 0).then(|| {
        let [left, right] = Side::BOTH.map(|side| key::shown(keys[side]));
        format!("no line matched: left keys look like \"{left}\" and right keys like \"{right}\"; check --on")
    })
}

fn multiplied(Evidence { task, held, hits, .. }: &Evidence) -> Option<String> {
    let Output::Totals { measures, .. } = &task.plan.output else { return None };
    let right_is_held = task.streamed_side() == Side::Left;
    // Counting the rows of a large right side is what the user means to do; repeating a left amount is not.
    let is_multiplied = |measure: &Measure| {
        matches!(measure, Measure::Sum(Side::Left, _)) || (*measure == Measure::Count && right_is_held)
    };
    if !task.plan.how.keeps_right() || !measures.iter().any(is_multiplied) {
        return None;
    }
    let repeats = |id: &u32| {
        if right_is_held { hits[*id as usize] > 0 && held.cells.lines(*id) > 1 } else { hits[*id as usize] > 1 }
    };
    let mut repeated = (0..held.keys.len() as u32).filter(repeats);
    let example = key::shown(held.keys.get(repeated.next()?));
    Some(format!(
        "the right side repeats {}, such as \"{example}\", and each repeat counts the left lines again; --how semi counts them once",
        counted(repeated.count() + 1, "key")
    ))
}

fn undecodable(Evidence { task, accounts, .. }: &Evidence) -> Option<String> {
    let side = Side::BOTH.into_iter().find(|side| accounts[*side].undecodable > 0)?;
    let (values, files) = (counted(accounts[side].undecodable, "value"), task.inputs[side].title());
    Some(format!("{files} is not UTF-8 in {values}, kept as \\xNN; name its encoding, such as --encoding gbk"))
}
