//! Binding a job to its files.

mod bound;
mod request;
mod settle;
mod suggest;

pub use bound::BoundJob;
pub use request::{Origin, Request};
pub use suggest::{KeyChoice, NoJobFits, key_choices};
