//! Leaving nothing half-written when the program is told to stop.

use std::sync::Mutex;

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::input::lock;
use crate::report::remove_unfinished_files;
use crate::tui::is_editing;

type CleanUp = Box<dyn FnOnce() + Send>;

static CLEAN_UPS: Mutex<Vec<CleanUp>> = Mutex::new(Vec::new());

/// From now on, a signal that ends the program first removes unfinished output files.
pub fn clean_up_on_signal() -> Result<()> {
    before_dying(remove_unfinished_files)
}

/// From now on, a signal that ends the program first runs `clean_up`.
pub fn before_dying(clean_up: impl FnOnce() + Send + 'static) -> Result<()> {
    let mut clean_ups = lock(&CLEAN_UPS);
    if clean_ups.is_empty() {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
        std::thread::spawn(move || {
            if let Some(signal) = signals.forever().find(|signal| *signal != SIGINT || !is_editing()) {
                let mut clean_ups = lock(&CLEAN_UPS);
                clean_ups.drain(..).rev().for_each(|clean_up| clean_up());
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
    clean_ups.push(Box::new(clean_up));
    Ok(())
}
