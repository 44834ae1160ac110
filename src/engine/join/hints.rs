//! What `run` points out when a result is complete but looks wrong.

use super::findings::Findings;
use crate::engine::bind::BoundJob;
use crate::engine::keys::key;
use crate::engine::map::{Account, Ledger};
use crate::job::{Fold, Measure, Output, Pair, Side};
use crate::text::counted;

struct JoinFacts<'a> {
    bound: &'a BoundJob,
    accounts: &'a Pair<Account>,
    findings: &'a Findings,
}

pub fn hints(bound: &BoundJob, accounts: &Pair<Account>, findings: &Findings) -> Vec<String> {
    let facts = JoinFacts { bound, accounts, findings };
    [nothing_kept, nothing_matched, multiplied, undecodable].iter().filter_map(|hint| hint(&facts)).collect()
}

fn nothing_kept(JoinFacts { bound, accounts, .. }: &JoinFacts) -> Option<String> {
    let is_emptied = |total: Ledger| total.filtered > 0 && total.matched + total.unmatched + total.used == 0;
    let side = Side::BOTH.into_iter().find(|side| is_emptied(accounts[*side].total()))?;
    let own = &bound.plan.sides[side];
    let compares_text = own.filtered().any(|column| own.style(column).kind.is_text());
    let advice = if compares_text { "; text is compared as it is spelled" } else { "" };
    Some(format!("--where kept no line of {}{advice}", bound.inputs[side].title()))
}

fn nothing_matched(JoinFacts { accounts, .. }: &JoinFacts) -> Option<String> {
    let keys = Pair::new(accounts.left.first_key()?, accounts.right.first_key()?);
    (accounts.left.total().matched == 0).then(|| {
        let [left, right] = Side::BOTH.map(|side| key::shown(keys[side]));
        format!("no line matched: left keys look like \"{left}\" and right keys like \"{right}\"; check --on")
    })
}

fn multiplied(JoinFacts { bound, findings, .. }: &JoinFacts) -> Option<String> {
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
    let example = key::shown(findings.repeated_right_key.as_ref()?);
    Some(format!(
        "the right side repeats {}, such as \"{example}\", and each repeat counts the left lines again; --how semi counts them once",
        counted(findings.repeated_right_keys, "key")
    ))
}

fn undecodable(JoinFacts { bound, accounts, .. }: &JoinFacts) -> Option<String> {
    let side = Side::BOTH.into_iter().find(|side| accounts[*side].undecodable > 0)?;
    let (values, files) = (counted(accounts[side].undecodable, "value"), bound.inputs[side].title());
    Some(format!("{files} is not UTF-8 in {values}, kept as \\xNN; name its encoding, such as --encoding gbk"))
}
