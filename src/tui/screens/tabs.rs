//! The tabs, in order. Their numbers, labels and lines of help all follow from this list.

use super::input::INPUT_TAB;
use super::map::MAP_TAB;
use super::problems::PROBLEMS_TAB;
use super::reduce::REDUCE_TAB;
use super::result::RESULT_TAB;
use super::shuffle::SHUFFLE_TAB;
use super::tab::Tab;

pub const TABS: &[Tab] = &[
    INPUT_TAB,
    MAP_TAB,
    SHUFFLE_TAB,
    REDUCE_TAB,
    RESULT_TAB,
    PROBLEMS_TAB,
    #[cfg(feature = "sql")]
    super::query::QUERY_TAB,
];

const _: () = assert!(TABS.len() <= 9, "each tab needs a digit");
