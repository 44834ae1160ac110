//! Finding each fault by an experiment of its own.
//!
//! The `harness` runs an input and shrinks it. The `inquiry` first looks for the `kindest` setup, and then changes one
//! thing at a time: a key's neighbours in `edges` and `leaks`, and Hadoop's choices in `variations`. Each fault that is
//! found stays masked in later trials, so that it hides no other. What is left is a `mistake`.

mod cures;
mod edges;
mod evidence;
mod findings;
mod harness;
mod inquiry;
mod kindest;
mod leaks;
mod mistake;
mod variations;

pub use findings::Findings;
pub use harness::{Against, Harness, Observation};
pub use inquiry::Inquiry;
pub use variations::harshest;
