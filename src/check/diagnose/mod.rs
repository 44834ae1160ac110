//! Finding each fault by an experiment of its own.
//!
//! The `harness` runs an input and shrinks it. The `inquiry` first looks for the setup in which the scripts do best,
//! and then changes one thing at a time: a key's neighbours in `boundaries`, and Hadoop's choices in `variations`.
//! Each fault that is found stays masked in later trials, so that it hides no other. What is left is a `mistake`.

mod boundaries;
mod cures;
mod evidence;
mod harness;
mod inquiry;
mod kindest;
mod mistake;
mod variations;

pub use harness::{Against, Harness, Observation};
pub use inquiry::{Findings, Inquiry};
pub use variations::harshest;
