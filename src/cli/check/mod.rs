//! `joinscope check`

mod args;
mod class;
mod one;

pub use args::CheckArgs;

use super::signals;
use super::status::Status;
use crate::streaming::stop_all;

impl CheckArgs {
    pub fn execute(&self) -> anyhow::Result<Status> {
        signals::before_dying(stop_all)?;
        match &self.each {
            Some(pattern) => self.check_class(pattern),
            None => self.check_one(),
        }
    }
}
