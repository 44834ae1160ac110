//! Waiting for keys and finished work, and drawing once after each.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, Event};
use crossterm::terminal::{BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use crossterm::{execute, queue};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use signal_hook::consts::{SIGCONT, SIGTSTP};
use signal_hook::iterator::Signals;

use super::app::App;
use super::drawing::draw;
use super::launch::{Effect, Launch};
use super::terminal;
use crate::job::Job;

/// A quarter of a frame at 60 a second: work that ends within it appears with the key that caused it.
const PATIENCE: Duration = Duration::from_millis(4);
/// The longest that a key waits for what the one before it started.
const TYPE_AHEAD_WAIT: Duration = Duration::from_millis(150);

enum Message {
    Input(io::Result<Event>),
    WorkEnded,
    Stop,
    Resumed,
    HungUp,
}

/// Runs the explorer until the user quits, and returns the job as it then stood.
///
/// Without job control nothing would resume it, so it never suspends.
pub fn run(launch: Launch, has_job_control: bool) -> Result<Option<Job>> {
    let (sender, messages) = channel();
    let waker = sender.clone();
    let mut app = App::new(launch, PATIENCE, move || _ = waker.send(Message::WorkEnded));
    // An input that is refused at once should not make the screen flash.
    app.refresh(size()?)?;
    terminal::guard_against_panics();
    watch_signals(sender.clone(), has_job_control)?;
    watch_for_hang_up(sender.clone());
    let outcome = terminal::take().and_then(|()| drive(&mut app, &messages, &read_events(sender), has_job_control));
    terminal::restore();
    outcome.map(|()| app.job())
}

fn drive(app: &mut App, messages: &Receiver<Message>, next_event: &Sender<()>, has_job_control: bool) -> Result<()> {
    // This makes crossterm start listening for resizes, which must happen before the first frame is measured.
    event::poll(Duration::ZERO)?;
    let mut screen = new_screen()?;
    let (mut last_event, mut last_key, mut wants_event) = (Instant::now(), None, true);
    loop {
        app.refresh(size()?)?;
        queue!(screen.backend_mut(), BeginSynchronizedUpdate)?;
        screen.draw(|frame| draw(app, frame))?;
        execute!(screen.backend_mut(), EndSynchronizedUpdate)?;

        if std::mem::take(&mut wants_event) {
            next_event.send(())?;
        }
        let effect = match receive(messages, app) {
            Some(Message::Input(event)) => {
                let event = event?;
                if last_key.replace(event.clone()).is_none_or(|last| last != event) || !app.restarts_work(&event) {
                    catch_up(app, &event, last_event)?;
                }
                (last_event, wants_event) = (Instant::now(), true);
                terminal::stop_editing();
                // A window that shrank and grew back has the same size, and has lost its text.
                if event.is_resize() {
                    screen = new_screen()?;
                }
                app.handle(&event)
            }
            Some(Message::HungUp) => Some(Effect::Quit),
            Some(Message::Stop) => Some(Effect::Suspend),
            Some(Message::Resumed) => {
                screen = new_screen()?;
                None
            }
            Some(Message::WorkEnded) | None => None,
        };
        match effect {
            Some(Effect::Quit) => return Ok(()),
            Some(Effect::Suspend) if has_job_control => terminal::suspend()?,
            Some(Effect::Suspend) => app.dialogs.say("There is no shell to suspend to."),
            Some(Effect::Copy(text)) => execute!(screen.backend_mut(), CopyToClipboard::to_clipboard_from(text))?,
            Some(Effect::Edit(path, line)) => {
                app.after_editing(terminal::edit(&path, line));
                screen = new_screen()?;
            }
            None => {}
        }
    }
}

/// Lets the last event's work finish, so that a key typed ahead acts on the rows that it was meant for.
fn catch_up(app: &mut App, event: &Event, last_event: Instant) -> Result<()> {
    let deadline = last_event + TYPE_AHEAD_WAIT;
    while app.needs_rows(event) && app.is_busy_since(last_event) && Instant::now() < deadline {
        // A task unparks this thread when it ends.
        std::thread::park_timeout(PATIENCE);
        app.refresh(size()?)?;
    }
    Ok(())
}

/// The next message that calls for a frame; `None` when a frame is due without one.
fn receive(messages: &Receiver<Message>, app: &App) -> Option<Message> {
    let deadline = app.next_tick();
    let next = || {
        deadline.map_or_else(|| messages.recv().ok(), |deadline| messages.recv_timeout(deadline - Instant::now()).ok())
    };
    // Work that ended in time for its frame has been drawn already.
    std::iter::from_fn(next).find(|message| !matches!(message, Message::WorkEnded) || app.is_busy())
}

fn size() -> Result<Rect> {
    let (columns, rows) = crossterm::terminal::size()?;
    Ok(Rect::new(0, 0, columns, rows))
}

/// A screen that is known to be blank, so that the next frame is drawn whole.
fn new_screen() -> Result<Terminal<CrosstermBackend<FrameWriter>>> {
    let mut writer = FrameWriter(Vec::new());
    queue!(writer, Clear(ClearType::All))?;
    Ok(Terminal::new(CrosstermBackend::new(writer))?)
}

/// Sends a frame to the terminal in one piece.
struct FrameWriter(Vec<u8>);

impl Write for FrameWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        terminal::write_frame(&std::mem::take(&mut self.0))
    }
}

/// Reads one event each time it is told to, so that it never takes a key that is meant for an editor.
fn read_events(messages: Sender<Message>) -> Sender<()> {
    let (next_event, asked) = channel();
    std::thread::spawn(move || asked.iter().try_for_each(|()| messages.send(Message::Input(event::read()))));
    next_event
}

/// A closed terminal need not send us a signal, and crossterm would go on reading from it at full speed.
fn watch_for_hang_up(messages: Sender<Message>) {
    std::thread::spawn(move || {
        let stdout = io::stdout();
        let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
        if retry_on_intr(|| poll(&mut watched, None)).is_ok() && watched[0].revents().contains(PollFlags::HUP) {
            _ = messages.send(Message::HungUp);
        }
    });
}

fn watch_signals(messages: Sender<Message>, has_job_control: bool) -> Result<()> {
    // Without job control, SIGTSTP is ignored already or the kernel discards it.
    let mut signals = Signals::new(has_job_control.then_some(SIGTSTP).into_iter().chain([SIGCONT]))?;
    let pass_on = move |signal| match signal {
        SIGCONT => messages.send(Message::Resumed).ok(),
        _ if terminal::is_taken() => messages.send(Message::Stop).ok(),
        // An editor has been suspended, and the shell gets the terminal back only once we stop too.
        _ => signal_hook::low_level::emulate_default_handler(signal).ok(),
    };
    std::thread::spawn(move || signals.forever().try_for_each(pass_on));
    Ok(())
}
