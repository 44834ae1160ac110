//! The explorer with no terminal: keys in, text out.

use std::path::PathBuf;
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use joinscope::cli::command_line;
use joinscope::engine::{Origin, Request};
use joinscope::input::Sample;
use joinscope::job::{Changes, Pair};
use joinscope::tui::{App, Effect, History, Launch, Start, Subject, draw};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::support::Folder;

pub struct Explorer {
    pub app: App,
    pub size: Rect,
    /// What the terminal was asked to do.
    pub effects: Vec<Effect>,
}

pub fn launch(origin: Origin) -> Launch {
    let request = Request { origin, job: None, changes: Changes::default() };
    Launch {
        subject: Subject::Join(request.into()),
        job_name: None,
        start: Start::Step(0),
        has_colour: true,
        is_ascii: false,
        history: History::default(),
        command_line,
    }
}

pub fn changes(launch: &mut Launch) -> &mut Changes {
    let Subject::Join(request) = &mut launch.subject else { panic!("scripts have no job to change") };
    &mut request.changes
}

pub fn sample(name: &str) -> Launch {
    launch(Origin::Sample(Sample::named(name).unwrap()))
}

pub fn files(folder: &Folder, left: &str, right: &str) -> Launch {
    launch(Origin::Paths(Pair::<PathBuf>::new(folder.path(left), folder.path(right))))
}

impl Explorer {
    /// Each frame waits for all of its work, so what is drawn never depends on timing.
    pub fn open(launch: Launch) -> Self {
        let app = App::new(launch, Duration::from_secs(600), || {});
        let mut explorer = Self { app, size: Rect::new(0, 0, 80, 24), effects: Vec::new() };
        explorer.refresh();
        explorer
    }

    pub fn refresh(&mut self) -> &mut Self {
        self.app.refresh(self.size).unwrap();
        self
    }

    pub fn send(&mut self, event: &Event) -> &mut Self {
        self.effects.extend(self.app.handle(event));
        self.refresh()
    }

    /// Presses keys, named with spaces between.
    pub fn press(&mut self, names: &str) -> &mut Self {
        for name in names.split(' ') {
            self.send(&key(name));
        }
        self
    }

    /// Types into the open text box, and presses Enter.
    pub fn enter(&mut self, text: &str) -> &mut Self {
        self.press("Ctrl+u").send(&Event::Paste(text.into())).press("Enter")
    }

    pub fn buffer(&self) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(self.size.width, self.size.height)).unwrap();
        terminal.draw(|frame| draw(&self.app, frame)).unwrap().buffer.clone()
    }

    pub fn screen(&self) -> String {
        let line = |cells: &[ratatui::buffer::Cell]| {
            let mut text = String::new();
            let mut cells = cells.iter();
            while let Some(cell) = cells.next() {
                text += cell.symbol();
                // A wide character covers the next cell.
                (1..joinscope::text::width(cell.symbol())).for_each(|_| _ = cells.next());
            }
            format!("{}\n", text.trim_end())
        };
        self.buffer().content.chunks(usize::from(self.size.width).max(1)).map(line).collect()
    }

    /// The screen with single spaces, and no line breaks, between its words.
    fn words(&self) -> String {
        self.screen().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.words().contains(text), "no {text:?} in\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.words().contains(text), "{text:?} in\n{}", self.screen());
        self
    }
}

pub fn key(name: &str) -> Event {
    let (modifiers, name) =
        name.strip_prefix("Ctrl+").map_or((KeyModifiers::NONE, name), |name| (KeyModifiers::CONTROL, name));
    let code = match name {
        "Enter" => KeyCode::Enter,
        "Esc" => KeyCode::Esc,
        "Tab" => KeyCode::Tab,
        "BackTab" => KeyCode::BackTab,
        "Up" => KeyCode::Up,
        "Down" => KeyCode::Down,
        "Left" => KeyCode::Left,
        "Right" => KeyCode::Right,
        "PgUp" => KeyCode::PageUp,
        "PgDn" => KeyCode::PageDown,
        "Space" => KeyCode::Char(' '),
        letter => KeyCode::Char(letter.parse().unwrap()),
    };
    Event::Key(KeyEvent::new(code, modifiers))
}
