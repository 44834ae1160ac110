//! Where bytes come from: files, folders, pipes, archives and the built-in samples.

mod archive;
mod binary;
mod bytes;
mod codec;
mod locate;
mod members;
mod samples;
mod snappy;
mod snapshot;
mod stream;
mod tables;
mod walk;

pub use archive::unpacked;
pub use binary::describe_binary;
pub use bytes::{Bytes, Source};
pub use codec::Codec;
pub use locate::{Sources, expand, link_chain, locate, locate_one, refuse_output_among};
pub use samples::{SAMPLES, Sample};
pub use snapshot::Staleness;
pub use walk::folders_matching;
