//! CSV that one thread writes while another reads it.

use std::fmt::Display;
use std::io::{self, BufRead, Cursor, Read, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use anyhow::Result;

const BLOCK_BYTES: usize = 128 << 10;

/// A block of text. An empty one ends it.
type Block = Result<Vec<u8>>;

pub struct CsvWriter {
    text: Vec<u8>,
    blocks: SyncSender<Block>,
}

impl CsvWriter {
    /// Empty text is a missing value. Other text is quoted, so that it is never taken for anything else.
    pub fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.plain(format_args!("\"{}\"", text.replace('"', "\"\"")));
        }
    }

    pub fn plain(&mut self, value: impl Display) {
        write!(self.text, "{value}").expect("a vector takes any write");
    }

    /// Fails once nobody reads the text.
    pub fn end_row(&mut self) -> Result<()> {
        self.text.push(b'\n');
        if self.text.len() >= BLOCK_BYTES { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<()> {
        Ok(self
            .blocks
            .send(Ok(std::mem::take(&mut self.text)))
            .map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe))?)
    }
}

struct Converted {
    /// `None` after the end.
    blocks: Option<Receiver<Block>>,
    block: Cursor<Vec<u8>>,
}

/// The text that `write` makes.
pub fn converted(write: impl FnOnce(&mut CsvWriter) -> Result<()> + Send + 'static) -> impl Read + Send {
    let (sender, blocks) = sync_channel(4);
    std::thread::spawn(move || {
        let mut out = CsvWriter { text: Vec::new(), blocks: sender };
        let ended = write(&mut out).and_then(|()| out.send());
        _ = out.blocks.send(ended.map(|()| Vec::new()));
    });
    Converted { blocks: Some(blocks), block: Cursor::default() }
}

impl Read for Converted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let (Some(blocks), []) = (&self.blocks, self.block.fill_buf()?) {
            let block = blocks.recv().map_err(|_| io::Error::other("it is damaged"))?;
            self.block = Cursor::new(block.map_err(|error| io::Error::other(format!("{error:#}")))?);
            self.blocks.take_if(|_| self.block.get_ref().is_empty());
        }
        self.block.read(buffer)
    }
}
