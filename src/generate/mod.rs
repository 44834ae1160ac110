//! Seeded synthetic logs for the built-in jobs.

mod campus;
mod dirt;
mod recipe;
mod shop;
mod write;

pub use recipe::{Recipe, Scenario, UUID_LENGTH};
