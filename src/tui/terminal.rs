//! Taking over the terminal, and always giving it back.

use std::io::{Write, stdout};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anyhow::{Context, Result, ensure};
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, style::Print};

/// Clicks and the wheel. crossterm's own command also reports every movement, which would wake us for nothing.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";

static IS_TAKEN: AtomicBool = AtomicBool::new(false);
static IS_EDITING: AtomicBool = AtomicBool::new(false);

pub fn take() -> Result<()> {
    IS_TAKEN.store(true, SeqCst);
    terminal::enable_raw_mode().context("cannot use this terminal")?;
    Ok(execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste, Print(MOUSE_ON))?)
}

/// Called at the first key after an editor has ended, since the signal that ended it may reach us later than the news.
pub fn stop_editing() {
    IS_EDITING.store(false, SeqCst);
}

/// Whether the terminal has been lent to an editor, for which Ctrl+C is then meant.
pub fn is_editing() -> bool {
    IS_EDITING.load(SeqCst)
}

pub fn is_taken() -> bool {
    IS_TAKEN.load(SeqCst)
}

/// Puts the terminal back as it was. Safe to call at any time, from any thread.
pub fn restore() {
    if IS_TAKEN.swap(false, SeqCst) {
        // Nothing more can be done for a terminal that has gone.
        _ = execute!(stdout(), Print(MOUSE_OFF), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        _ = terminal::disable_raw_mode();
    }
}

/// Writes a frame, unless another thread has just given the terminal back.
pub fn write_frame(frame: &[u8]) -> std::io::Result<()> {
    let mut stdout = stdout().lock();
    if is_taken() { stdout.write_all(frame).and_then(|()| stdout.flush()) } else { Ok(()) }
}

/// A panic on the drawing thread restores the terminal before it is reported. A task's is shown in its pane.
pub fn guard_against_panics() {
    let (report, drawing) = (std::panic::take_hook(), std::thread::current().id());
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == drawing {
            restore();
            report(panic);
        }
    }));
}

/// Stops the process until the shell resumes it.
pub fn suspend() -> Result<()> {
    restore();
    // The whole pipeline, as the terminal itself would.
    rustix::process::kill_current_process_group(rustix::process::Signal::STOP)?;
    take()
}

pub fn edit(path: &Path, line: u64) -> Result<()> {
    let editor = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|editor| !editor.trim().is_empty()));
    let words = shlex::split(editor.as_deref().unwrap_or("vi")).unwrap_or_default();
    let (program, options) = words.split_first().context("$EDITOR is not a command")?;
    // From the root, so that no file name can pass for an option or an editor's command.
    let path = std::path::absolute(path)?;
    let mut command = Command::new(program);
    match Path::new(program).file_name().and_then(|name| name.to_str()) {
        Some("code" | "codium" | "cursor") => {
            command.args(options).arg("--goto").arg(format!("{}:{line}", path.display()))
        }
        Some("subl" | "zed") => command.args(options).arg(format!("{}:{line}", path.display())),
        _ => command.args(options).arg(format!("+{line}")).arg(path),
    };
    // Our own stdin may be one of the logs.
    command.stdin(std::fs::File::open("/dev/tty").context("cannot open the terminal")?);
    restore();
    IS_EDITING.store(true, SeqCst);
    let status = command.status();
    take()?;
    ensure!(
        status.with_context(|| format!("cannot start {program}; set $EDITOR"))?.success(),
        "{program} failed; r reloads the files"
    );
    Ok(())
}
