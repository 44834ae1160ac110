//! The flags that limit what any command takes of the machine.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;
use bytesize::ByteSize;
use clap::{Args, value_parser};

use crate::resources::{has_address_limit, limit_memory, limit_threads};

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
        self.restart_with_limits();
        self.memory.into_iter().for_each(limit_memory);
        self.threads.map_or(Ok(()), |threads| limit_threads(threads.into()))
    }

    /// polars and glibc take their limits from the environment that the process starts with.
    fn restart_with_limits(&self) {
        // glibc reserves 64 MB of addresses for each thread's arena, which can leave none for the work.
        let arenas = has_address_limit().then(|| ("MALLOC_ARENA_MAX", "1".into()));
        let threads = self.threads.map(|threads| ("POLARS_MAX_THREADS", threads.to_string()));
        let is_unset = |(name, _): &(&str, String)| std::env::var_os(name).is_none();
        let unset: Vec<_> = arenas.into_iter().chain(threads).filter(is_unset).collect();
        if let (false, Ok(program)) = (unset.is_empty(), std::env::current_exe()) {
            let mut words = std::env::args_os();
            // If that fails, this process can still do the work.
            _ = Command::new(program).arg0(words.next().unwrap_or_default()).args(words).envs(unset).exec();
        }
    }
}

fn memory_size(text: &str) -> Result<u64, &'static str> {
    let size = text.parse().ok().filter(|size: &ByteSize| *size >= LEAST_MEMORY);
    size.map(|size| size.as_u64()).ok_or("expected a size of at least 50MB, such as 500MB or 4GB")
}
