//! Running a query where it can neither hold up its caller nor write to the terminal.

use std::sync::Once;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::Result;
use polars::prelude::PolarsError;

use super::error::{QueryError, gist};
use crate::input::Progress;

/// polars' own threads have names that start like this too.
const THREAD_NAME: &str = "polars-query";
/// Planning recurses as deep as the query's longest chain of operators.
const STACK_BYTES: usize = 64 << 20;
const CANCEL_CHECK: Duration = Duration::from_millis(20);

/// Returns at once when cancelled. The work stops at its next check, since polars cannot be interrupted.
pub fn run<T: Send + 'static>(progress: &Progress, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    silence_polars();
    let (sender, receiver) = channel();
    let thread = std::thread::Builder::new().name(THREAD_NAME.into()).stack_size(STACK_BYTES);
    thread.spawn(move || _ = sender.send(work()))?;
    loop {
        let outcome = receiver.recv_timeout(CANCEL_CHECK);
        progress.check()?;
        let message = match outcome {
            Ok(Err(error)) => error.downcast::<PolarsError>().map(|error| gist(&error))?,
            Ok(done) => return done,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => "polars cannot run this query; try writing it another way".into(),
        };
        return Err(QueryError::new(message, None).into());
    }
}

/// polars prints its warnings, and panics on some types that it does not expect.
fn silence_polars() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        polars::error::set_warning_function(|_, _| {});
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !std::thread::current().name().is_some_and(|name| name.starts_with("polars-")) {
                report(panic);
            }
        }));
    });
}
