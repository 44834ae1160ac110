//! Actions that touch files: export, edit and reload.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::explore::LineId;
use crate::explore::table::SharedTable;
use crate::report::export;
use crate::text::{byte_size, counted};
use crate::tui::jobs::{Memo, Work};
use crate::tui::prompt::{Prompt, Purpose};
use crate::tui::screens::Tab;
use crate::tui::{App, Effect};

/// Many editors load the whole file, and stall beyond this.
const HUGE_FILE_BYTES: u64 = 100_000_000;

pub struct Export {
    table: SharedTable,
    path: PathBuf,
    job: Memo<(), u64>,
}

impl App {
    pub(super) fn offer_export(&mut self) {
        let pane = self.view().pane();
        let words = pane.title.split(" · ").next().unwrap_or_default().split(|c: char| !c.is_alphanumeric());
        let name = words.filter(|word| !word.is_empty()).take(4).collect::<Vec<_>>().join("-").to_lowercase();
        match pane.table() {
            _ if self.export.is_some() => self.say("An export is running already."),
            _ if self.timeline().is_some_and(|timeline| timeline.index().is_partial) && self.tab != Tab::Query => {
                self.say("Only the start of the files is loaded, so an export would not be whole.");
            }
            Some(_) => {
                let label =
                    if pane.is_cut() { "Export only the top million rows to:" } else { "Export the whole table to:" };
                self.prompt = Some(
                    Prompt::new(Purpose::Export, label, "a .csv, .json, .jsonl or .tsv file").holding(name + ".csv"),
                );
            }
            None => self.say("There is no table to export yet."),
        }
    }

    pub(super) fn export_to_typed(&mut self, typed: &str) -> Result<()> {
        let in_home = typed.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or_else(|| typed.into());
        self.loader.refuse_output(&path)?;
        if path.exists() {
            self.prompt = Some(Prompt::new(Purpose::Overwrite(path), format!("Replace {typed}?"), "y or n"));
        } else {
            self.start_export(path);
        }
        Ok(())
    }

    pub(super) fn start_export(&mut self, path: PathBuf) {
        self.export = self.view().pane().table().map(|table| Export { table, path, job: Memo::default() });
    }

    pub(in crate::tui) fn poll_export(&mut self) {
        let Some(Export { table, path, job }) = &mut self.export else { return };
        let (own_table, own_path) = (Arc::clone(table), path.clone());
        job.get(&self.jobs, (), Work("exporting", Some(table.row_count())), move |progress| {
            export(&*own_table, &own_path, progress)
        });
        let Some(outcome) = job.take() else { return };
        let report = outcome.map(|written| {
            let others = table.row_count() - written;
            let others = if others > 0 {
                format!(" Not among them: {} with no record.", counted(others, "line"))
            } else {
                String::new()
            };
            format!("Wrote {} to {}.{others}", counted(written, "row"), path.display())
        });
        self.export = None;
        self.attempt(|app| report.map(|report| app.say(report)));
    }

    pub(super) fn edit_selected_line(&mut self) -> Option<Effect> {
        let Some((line, timeline)) = self.selected_line().zip(self.timeline()) else {
            self.say("Select a line to edit.");
            return None;
        };
        let source = &timeline.index().task.inputs[line.side].files[timeline.index().location(line).0].source;
        match source.size().filter(|size| *size > HUGE_FILE_BYTES && source.path().is_some()) {
            Some(size) => {
                self.prompt = Some(Prompt::new(
                    Purpose::EditHugeFile(line),
                    format!("The file is {}. Open it all the same?", byte_size(size)),
                    "y or n",
                ));
                None
            }
            None => self.edit(line),
        }
    }

    pub(super) fn edit(&mut self, line: LineId) -> Option<Effect> {
        let timeline = self.timeline()?;
        let (file, number) = timeline.index().location(line);
        let source = &timeline.index().task.inputs[line.side].files[file].source;
        let path = source
            .path()
            .with_context(|| format!("{} is a sample or a pipe, so there is no file to edit.", source.name));
        path.inspect_err(|error| self.complain(error)).ok().map(|path| Effect::Edit(path.into(), number))
    }

    /// Called when the editor has ended, or failed to start.
    pub fn after_editing(&mut self, outcome: Result<()>) {
        self.attempt(|app| outcome.map(|()| app.loader.reload()));
    }

    pub(super) fn reload(&mut self) {
        self.loader.reload();
        self.is_reloading = true;
    }
}
