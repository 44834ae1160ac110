//! The docs and pictures that are made from the product stay fresh. `UPDATE_DOCS=1 cargo test docs` remakes them.

use std::fmt::Write;
use std::path::Path;

use joinscope::engine::Origin;
use joinscope::text::width;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};

use crate::driver::{Explorer, launch, sample, sample_scripts};
use crate::one_input::access_log;
use crate::support::Folder;

const CELL: (usize, usize) = (9, 19);
const MARGIN: usize = 12;
const PAPER: &str = "#1b1d23";
const INK: &str = "#d8dae0";

fn keep_fresh(name: &str, update: impl FnOnce(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    let old = std::fs::read_to_string(&path).unwrap_or_default();
    let new = update(&old);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, new).unwrap();
    } else {
        assert!(old == new, "{name} is out of date; run UPDATE_DOCS=1 cargo test docs");
    }
}

#[test]
fn the_table_of_keys() {
    keep_fresh("docs/explorer.md", |page| {
        let (before, rest) = page.split_once("## Keys\n\n").unwrap();
        format!("{before}## Keys\n\n{}\n{}", joinscope::tui::keys_as_markdown(), rest.split_once("\n\n").unwrap().1)
    });
}

#[test]
fn the_pictures() {
    let folder = Folder::new();
    let folder = folder.with("access.log", access_log());
    folder.sh("joinscope generate . --scripts --lines 10 --keys 3").exits(0);
    for (name, launch, keys) in [
        ("reduce", sample("classroom"), "4 > > > > > . ."),
        ("result", sample("generated"), "5 Enter"),
        ("hours", launch(Origin::Path(folder.path("access.log"))), "K Enter p"),
        ("problems", sample("dirty"), "6 Enter"),
        ("script", sample_scripts(&folder, "campus", ["campus_mapper.py", "lucky_reducer.py"]), "e"),
    ] {
        let mut explorer = Explorer::open(launch);
        explorer.size = Rect::new(0, 0, 96, 24);
        keep_fresh(&format!("assets/pictures/{name}.svg"), |_| as_svg(&explorer.press(keys).buffer()));
    }
}

/// The xterm palette's colour cube and greys, which are all that the theme uses.
fn hex(colour: Color) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    match colour {
        Color::Indexed(grey @ 232..) => format!("#{0:02x}{0:02x}{0:02x}", 8 + 10 * (grey - 232)),
        Color::Indexed(cube @ 16..) => {
            format!("#{:02x}{:02x}{:02x}", level((cube - 16) / 36), level((cube - 16) / 6 % 6), level((cube - 16) % 6))
        }
        _ => INK.into(),
    }
}

/// Each word is placed on its cells, so the picture lines up in any font.
fn as_svg(buffer: &Buffer) -> String {
    let (columns, rows) = (usize::from(buffer.area.width), usize::from(buffer.area.height));
    let (full_width, full_height) = (columns * CELL.0 + 2 * MARGIN, rows * CELL.1 + 2 * MARGIN);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {full_width} {full_height}' font-size='15' shape-rendering='crispEdges' \
         font-family='DejaVu Sans Mono, Menlo, Consolas, monospace'>\n<rect width='100%' height='100%' rx='8' fill='{PAPER}'/>\n"
    );
    for (row, cells) in buffer.content.chunks(columns).enumerate() {
        let (mut column, y) = (0, MARGIN + row * CELL.1);
        for run in cells.chunk_by(|a, b| (a.fg, a.modifier) == (b.fg, b.modifier) || width(a.symbol()) > 1) {
            let x = |offset: usize| MARGIN + (column + offset) * CELL.0;
            let (mut ink, is_bold) = (hex(run[0].fg), run[0].modifier.contains(Modifier::BOLD));
            if run[0].modifier.contains(Modifier::REVERSED) {
                _ = write!(
                    svg,
                    "<rect x='{}' y='{y}' width='{}' height='{}' fill='{ink}'/>",
                    x(0),
                    run.len() * CELL.0,
                    CELL.1
                );
                ink = PAPER.into();
            }
            // The cell after a wide character is blank, so each of those is a word of its own.
            let (weight, mut offset) = (if is_bold { " font-weight='bold'" } else { "" }, 0);
            for word in run.split(|cell| cell.symbol() == " ") {
                let text: String = word.iter().map(|cell| cell.symbol()).collect();
                if !text.is_empty() {
                    let place = format!("x='{}' y='{}' textLength='{}'", x(offset), y + 14, width(&text) * CELL.0);
                    _ = write!(
                        svg,
                        "<text {place} fill='{ink}'{weight}>{}</text>",
                        text.replace('&', "&amp;").replace('<', "&lt;")
                    );
                }
                offset += word.len() + 1;
            }
            column += run.len();
        }
        svg.push('\n');
    }
    svg + "</svg>\n"
}
