//! Running the scripts for `run`, and recording them for `trace`.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use bstr::io::BufReadExt;
use itertools::Itertools;

use super::scratch::scratch_folder;
use crate::cli::args::{OutputArgs, WorkArgs};
use crate::cli::status::{Status, tell};
use crate::engine::RowSink;
use crate::input::{Progress, escaped, refuse_output_among};
use crate::job::PlainForm;
use crate::report::{Format, Printer};
use crate::streaming::{Chain, Coverage, Excerpt, Recording, ScriptInput};
use crate::text::escape_controls;

/// Prints the last job's lines as the scripts printed them, or in a format with columns, as keys and values.
pub fn run(work: &WorkArgs, output: &OutputArgs) -> Result<Status> {
    let scratch = scratch_folder()?;
    let (chain, inputs) = prepare(work, scratch.path(), output.output.as_deref())?;
    let (mut destination, format) = output.open()?;
    let files = inputs.into_iter().flat_map(|input| input.files).map(|file| file.path).collect();
    let parts =
        chain.run(files, scratch.path(), &|line| tell([escaped(line)].iter().filter(|_| !output.report.quiet)))?;
    let for_each_line = |take: &mut dyn FnMut(&[u8]) -> Result<()>| -> Result<()> {
        for part in &parts {
            let mut taken = Ok(());
            BufReader::new(File::open(part)?).for_byte_line(|line| {
                taken = take(line);
                Ok(taken.is_ok())
            })?;
            taken?;
        }
        Ok(())
    };
    if format == Format::Plain || (format == Format::Table && output.format.is_none()) {
        let as_text =
            |line: &[u8]| line.split_str("\t").map(|it| escape_controls(&escaped(it)).into_owned()).join("\t");
        for_each_line(&mut |line| {
            if destination.is_terminal() { destination.put(as_text(line).as_bytes()) } else { destination.put(line) }?;
            destination.put(b"\n")
        })?;
        destination.finish()?;
    } else {
        let printer =
            Printer::new(destination, format, PlainForm::Tabs, vec!["key".into(), "value".into()], vec![false; 2]);
        let (last, mut encoded) = (&chain.jobs[chain.jobs.len() - 1], Vec::new());
        for_each_line(&mut |line| {
            let record = last.output_cut().record(line);
            encoded.clear();
            printer.encode([Some(record.key), Some(record.value)].into_iter(), &mut encoded);
            printer.write(&encoded)
        })?;
        printer.finish()?;
    }
    Ok(Status::Complete)
}

/// Of a large input, a sample is recorded. `output` is a file that the command will write.
pub fn record(work: &WorkArgs, output: Option<&Path>) -> Result<Recording> {
    let (scratch, progress) = (scratch_folder()?, Progress::default());
    let (chain, inputs) = prepare(work, scratch.path(), output)?;
    let excerpt = match Excerpt::read(inputs, chain.jobs[0].streaming.maps)? {
        preview @ Excerpt { coverage: Coverage::Preview, .. } => preview.sampled(&chain, &progress)?,
        whole => whole,
    };
    Recording::new(chain, excerpt, &progress)
}

fn prepare(work: &WorkArgs, scratch: &Path, output: Option<&Path>) -> Result<(Chain, Vec<ScriptInput>)> {
    work.refuse_join_flags()?;
    let (chain, arguments) = (work.chain()?, work.script_inputs(scratch)?);
    let inputs = ScriptInput::all_of(&arguments)?;
    if let Some(output) = output {
        let files = inputs.iter().flat_map(|input| &input.files).map(|file| file.source.clone()).chain(chain.files());
        refuse_output_among(output, &arguments.into_iter().map(|it| it.path).collect_vec(), &files.collect_vec())?;
    }
    Ok((chain, inputs))
}
