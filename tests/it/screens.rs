//! What each screen looks like at 80x24. `INSTA_UPDATE=always cargo test screens` accepts a change.

use itertools::Itertools;
use joinscope::tui::Launch;
use ratatui::style::{Color, Modifier};

use crate::driver::{Explorer, sample};

fn screens(sample_name: &str, walks: &[&str]) -> String {
    walks
        .iter()
        .map(|keys| format!("keys: {keys}\n{}", Explorer::open(sample(sample_name)).press(keys).screen()))
        .join("\n")
}

#[test]
fn campus() {
    insta::assert_snapshot!(screens(
        "campus",
        &["1", ". . . .", "3 + .", "4 > . . .", "4 + > > > >", "5", "5 Enter Enter", "7 Enter", "c", "?"]
    ));
}

#[test]
fn shop() {
    insta::assert_snapshot!(screens("shop", &["1", "2 G", "3", "4 > > >", "5", "5 s", "6"]));
}

#[test]
fn dirty() {
    insta::assert_snapshot!(screens("dirty", &["e", "2 j j j", "6", "6 j j Enter j", "6 G"]));
}

#[test]
fn without_colour_the_selection_still_shows() {
    let mut explorer = Explorer::open(Launch { has_colour: false, ..sample("dirty") });
    let buffer = explorer.press("e").shows("▸✗ 4").buffer();
    assert!(buffer.content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    assert!(buffer[(10, 7)].modifier.contains(Modifier::REVERSED));
}

#[test]
fn in_ascii_only_the_data_is_anything_else() {
    for keys in ["1", "2", "3 +", "4 >", "5 Enter Enter", "6", "7 Enter", "?", "L", "]"] {
        let screen = Explorer::open(Launch { is_ascii: true, ..sample("campus") }).press(keys).screen();
        assert!(screen.chars().all(|c| c.is_ascii() || ('一'..='龥').contains(&c)), "{screen}");
    }
}
