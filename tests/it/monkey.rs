//! Thousands of seeded random keys, clicks and resizes.

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use fastrand::Rng;
use joinscope::job::{How, MeasureSpec};
use joinscope::tui::Launch;
use ratatui::layout::Rect;

use crate::driver::{Explorer, changes, files, key, sample, scripts};
use crate::support::{Folder, word_count};

/// Every key but `x`, which would write files wherever the test runs.
const KEYS: &str = "1 2 3 4 5 6 7 . . , > < Space f f : + - c J Tab Tab BackTab Up Down Down PgUp PgDn g G Left Right \
                    Enter Enter Enter Enter Esc Esc Esc / n N & [ ] F y w i s e E o r ! ? q Ctrl+c";
const TEXTS: [&str; 9] =
    ["1", "0", "99999999999999999999", "step 7", "os=ios", "学", "\x1b[2J", "select * from joined", "2=2"];
const EVENTS: usize = 1200;

fn random_event(random: &mut Rng, size: &mut Rect) -> Event {
    let (column, row) = (random.u16(..=size.width), random.u16(..=size.height));
    let mouse = |kind| Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE });
    match random.u32(..100) {
        0 => {
            *size = Rect::new(0, 0, random.u16(1..50), random.u16(1..16));
            Event::Resize(size.width, size.height)
        }
        1..=3 => {
            *size = Rect::new(0, 0, random.u16(30..130), random.u16(12..36));
            Event::Resize(size.width, size.height)
        }
        4..=11 => mouse(MouseEventKind::Down(MouseButton::Left)),
        12..=13 => mouse(MouseEventKind::ScrollDown),
        14..=21 => Event::Paste(TEXTS[random.usize(..TEXTS.len())].into()),
        _ => key(random.choice(KEYS.split_whitespace().collect::<Vec<_>>()).unwrap()),
    }
}

fn hammer(launch: Launch, seed: u64, first_keys: &str) {
    let (mut explorer, mut random) = (Explorer::open(launch), Rng::with_seed(seed));
    explorer.press(first_keys);
    for count in 0..EVENTS {
        let event = random_event(&mut random, &mut explorer.size);
        let screen = explorer.send(&event).screen();
        let is_sound = !screen.contains("internal error") && !screen.contains(|c: char| c.is_control() && c != '\n');
        assert!(is_sound, "after event {count}, {event:?}:\n{screen}");
    }
}

#[test]
fn on_the_samples() {
    for (seed, name) in (0..).zip(["campus", "shop", "dirty"]) {
        hammer(sample(name), seed, "1");
    }
}

#[test]
fn in_a_lesson() {
    hammer(sample("campus"), 3, "L j j j Enter");
}

#[test]
fn on_scripts_that_chain_fail_or_print_nothing() {
    let folder = word_count().with("text", "to \x1b[2J or\n\nnot 学 to\n").with("empty", "");
    let count = ["python3 words.py", "python3 add.py"];
    hammer(scripts(&folder, "text", &[count, ["awk -f flip.awk", "cat"]], Some(count)), 8, "1");
    hammer(scripts(&folder, "text", &[["cat", count[1]]], None), 9, "1");
    hammer(scripts(&folder, "text", &[[count[1], "cat"]], None), 10, "1");
    hammer(scripts(&folder, "empty", &[count], None), 11, "L j Enter L G Enter");
}

#[test]
fn on_empty_inputs() {
    let folder = Folder::new().with("empty", "").with("blank", "\n\n");
    hammer(files(&folder, "empty", "blank"), 4, "1");
    hammer(files(&folder, "clicks.log", "empty"), 5, "1");
}

#[test]
fn on_hostile_text_in_any_join() {
    let left = "id,\x1b]0;x\x07note,qty\n1,\"two\nlines\",2\n\x1b[31m,\u{202e}é\u{301},x\n,👩‍👩‍👧,3\n1,\"\t\",4.5\n2\n";
    let folder = Folder::new()
        .with("l/a.csv", left)
        .with("l/\x1b[b.csv", left)
        .with("r.csv", b"id,town\n1,\xff\x9b\n1,b\n3,c\n");
    for (seed, how, measures) in [(6, How::Full, vec![]), (7, How::Left, vec![MeasureSpec::Sum("qty".into())])] {
        let mut launch = files(&folder, "l", "r.csv");
        let changes = changes(&mut launch);
        changes.group_by.extend(measures.iter().flat_map(|_| ["town".into(), "_file".into()]));
        (changes.on, changes.how, changes.measures) = (Some("id".into()), Some(how), measures);
        hammer(launch, seed, "1");
    }
}
