//! The flags that limit what any command takes of the machine.

use anyhow::Result;
use bytesize::ByteSize;
use clap::{Args, value_parser};

use crate::resources::{limit_memory, limit_threads};

const LEAST_MEMORY: ByteSize = ByteSize::mb(50);

#[derive(Args)]
#[command(next_help_heading = "Resources")]
pub struct ResourceArgs {
    /// The most memory to use, such as 500MB or 4GB [default: what is free]
    #[arg(long, global = true, value_name = "SIZE", value_parser = memory_size)]
    memory: Option<u64>,
    /// How many threads share the work [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl ResourceArgs {
    pub fn apply(&self) -> Result<()> {
        self.memory.into_iter().for_each(limit_memory);
        self.threads.map_or(Ok(()), |threads| limit_threads(threads.into()))
    }
}

fn memory_size(text: &str) -> Result<u64, &'static str> {
    let size = text.parse().ok().filter(|size: &ByteSize| *size >= LEAST_MEMORY);
    size.map(|size| size.as_u64()).ok_or("expected a size of at least 50MB, such as 500MB or 4GB")
}
