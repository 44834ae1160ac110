//! Making a failing input as small as it will go.

use anyhow::Result;
use hashbrown::HashSet;

use super::case::{Case, CaseLine, keys, only};

/// Drops whole keys from `case`, and then lines, for as long as it `fails`.
pub fn shrink(case: Case, mut fails: impl FnMut(&[CaseLine]) -> Result<bool>) -> Result<Case> {
    let with_keys = |kept: &[&_]| {
        let kept: HashSet<_> = kept.iter().copied().collect();
        only(&case, |line| kept.contains(&line.key))
    };
    let kept = fewest(keys(&case), |kept| fails(&with_keys(kept)))?;
    fewest(with_keys(&kept), fails)
}

/// Drops halves, then quarters and so on, until no one item can go. At least one stays.
pub fn fewest<T: Clone>(mut items: Vec<T>, mut fails: impl FnMut(&[T]) -> Result<bool>) -> Result<Vec<T>> {
    let mut size = items.len().div_ceil(2);
    while items.len() > 1 {
        let (mut end, before) = (items.len(), items.len());
        // From the end, so that the lines that stay are the first ones of their files.
        while end > 0 {
            let start = end.saturating_sub(size);
            let rest = [&items[..start], &items[end..]].concat();
            if !rest.is_empty() && fails(&rest)? {
                items = rest;
            }
            end = start;
        }
        if size == 1 && items.len() == before {
            break;
        }
        size = size.min(items.len()).div_ceil(2);
    }
    Ok(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_culprits_among_thousands_take_few_trials() {
        let mut trials = 0;
        let fails = |items: &[u32]| {
            trials += 1;
            Ok(items.contains(&77) && items.contains(&3001))
        };
        assert_eq!(fewest((0..4000).collect(), fails).unwrap(), [77, 3001]);
        assert!(trials < 60, "{trials}");
    }
}
