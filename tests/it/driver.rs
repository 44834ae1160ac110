//! The explorer with no terminal: keys in, text out.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use joinscope::check::{Brief, Exercise, placeholder_job};
use joinscope::cli::command_line;
use joinscope::engine::{BoundJob, Origin, Request};
use joinscope::input::{Sample, locate_one};
use joinscope::job::{Changes, Pair};
use joinscope::streaming::{Chain, InputArgument, ScriptJob, Site, Streaming};
use joinscope::tui::{App, Effect, History, Launch, ScriptOrigin, ScriptRequest, Start, Subject, draw};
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
    launch_of(Subject::Join(request(origin).into()))
}

fn request(origin: Origin) -> Request {
    Request { origin, job: None, changes: Changes::default() }
}

fn launch_of(subject: Subject) -> Launch {
    Launch {
        subject,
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

/// Jobs whose mappers and reducers are in `folder`.
fn chain(folder: &Folder, jobs: &[[&str; 2]]) -> Chain {
    let job = |[mapper, reducer]: &[&str; 2]| ScriptJob {
        mapper: mapper.to_string(),
        combiner: None,
        reducer: Some(reducer.to_string()),
        streaming: Streaming::new(&[], None).unwrap(),
    };
    let site = Site { folder: Some(folder.path("")), scratch_parent: std::env::temp_dir(), ..Site::default() };
    Chain { jobs: jobs.iter().map(job).collect(), site, timeout: None }
}

fn recording(chain: Chain, arguments: Vec<InputArgument>, answer: Option<(BoundJob, Option<Chain>)>) -> Launch {
    let exercise = answer.map(|(bound, solution)| {
        let (streaming, has_job, inputs) = (chain.jobs[0].streaming.clone(), solution.is_none(), arguments.len());
        let (expected, reducers, takes_any_column_order, is_quick) = Default::default();
        let brief =
            Brief { bound, has_job, inputs, solution, expected, streaming, reducers, takes_any_column_order, is_quick };
        Arc::new(Exercise::new(brief).unwrap())
    });
    let (origin, exercise) = (ScriptOrigin::Arguments(arguments), Arc::new(move || Ok(exercise.clone())));
    launch_of(Subject::Scripts(
        ScriptRequest { chain, origin, exercise, command_line: Box::new(|_, _| String::new()) }.into(),
    ))
}

/// A mapper and a reducer on a sample, whose job knows the right answer.
pub fn sample_scripts(folder: &Folder, name: &str, pair: [&str; 2]) -> Launch {
    let sample = Sample::named(name).unwrap();
    let copy = |(name, text)| InputArgument::copy_of(name, text, &folder.path("")).unwrap();
    let bound = request(Origin::Sample(sample)).open().unwrap();
    recording(chain(folder, &[pair]), [sample.files.left, sample.files.right].map(copy).into(), Some((bound, None)))
}

pub fn scripts(folder: &Folder, input: &str, jobs: &[[&str; 2]], solution: Option<[&str; 2]>) -> Launch {
    let answer = solution.map(|pair| {
        let sources = locate_one(&folder.path(input), &Default::default()).unwrap();
        (placeholder_job(&[sources], &Pair::default()).unwrap(), Some(chain(folder, &[pair])))
    });
    recording(chain(folder, jobs), vec![InputArgument::typed(&folder.path(input), &folder.path("")).unwrap()], answer)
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
