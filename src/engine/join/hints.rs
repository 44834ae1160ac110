//! What `run` points out when a result is complete but looks wrong.

use super::build::BuildSide;
use crate::engine::bind::BoundJob;
use crate::engine::keys::key;
use crate::engine::map::{Account, Ledger};
use crate::job::{Fold, Measure, Output, Pair, Side};
use crate::text::counted;

pub struct JoinFacts<'a> {
    pub bound: &'a BoundJob,
    pub build: &'a BuildSide,
    /// For each build key, how many probe lines matched it, up to 255.
    pub hits: &'a [u8],
    /// A probe key that matched nothing.
    pub miss: Option<&'a [u8]>,
    pub accounts: &'a Pair<Account>,
}

pub fn find(facts: &JoinFacts) -> Vec<String> {
    [nothing_kept, nothing_matched, multiplied, undecodable].iter().filter_map(|hint| hint(facts)).collect()
}

fn nothing_kept(JoinFacts { bound, accounts, .. }: &JoinFacts) -> Option<String> {
    let is_emptied = |total: Ledger| total.filtered > 0 && total.matched + total.unmatched == 0;
    let side = Side::BOTH.into_iter().find(|side| is_emptied(accounts[*side].total()))?;
    let own = &bound.plan.sides[side];
    let compares_text = own.filtered().any(|column| own.style(column).kind.is_text());
    let advice = if compares_text { "; text is compared as it is spelled" } else { "" };
    Some(format!("--where kept no line of {}{advice}", bound.inputs[side].title()))
}

fn nothing_matched(JoinFacts { bound, build, miss, accounts, .. }: &JoinFacts) -> Option<String> {
    let probe_side = bound.probe_side();
    let keys = Pair::facing(probe_side, (*miss)?, build.keys.keys().iter().next()?);
    (accounts[probe_side].total().matched == 0).then(|| {
        let [left, right] = Side::BOTH.map(|side| key::shown(keys[side]));
        format!("no line matched: left keys look like \"{left}\" and right keys like \"{right}\"; check --on")
    })
}

fn multiplied(JoinFacts { bound, build, hits, .. }: &JoinFacts) -> Option<String> {
    let Output::Totals { measures, .. } = &bound.plan.output else { return None };
    let right_is_build_side = bound.probe_side() == Side::Left;
    // Counting the rows of a large right side is what the user means to do; repeating a left amount is not.
    let is_multiplied = |measure: &Measure| {
        matches!(measure, Measure::Folded(Fold::Sum, Side::Left, _))
            || (*measure == Measure::Count && right_is_build_side)
    };
    if !bound.plan.how.keeps_right() || !measures.iter().any(is_multiplied) {
        return None;
    }
    let repeats = |id: &u32| {
        if right_is_build_side {
            hits[*id as usize] > 0 && build.partials.lines(*id) > 1
        } else {
            hits[*id as usize] > 1
        }
    };
    let mut repeated = (0..build.keys.len() as u32).filter(repeats);
    let example = key::shown(build.keys.get(repeated.next()?));
    Some(format!(
        "the right side repeats {}, such as \"{example}\", and each repeat counts the left lines again; --how semi counts them once",
        counted(repeated.count() + 1, "key")
    ))
}

fn undecodable(JoinFacts { bound, accounts, .. }: &JoinFacts) -> Option<String> {
    let side = Side::BOTH.into_iter().find(|side| accounts[*side].undecodable > 0)?;
    let (values, files) = (counted(accounts[side].undecodable, "value"), bound.inputs[side].title());
    Some(format!("{files} is not UTF-8 in {values}, kept as \\xNN; name its encoding, such as --encoding gbk"))
}
