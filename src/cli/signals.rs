//! Leaving nothing half-written when the program is told to stop.

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::report::remove_unfinished_files;

/// From now on, a signal that ends the program first removes unfinished output files.
pub fn clean_up_on_signal() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            remove_unfinished_files();
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}
