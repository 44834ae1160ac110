//! Writing a table to a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use itertools::Itertools;

use crate::report::export;
use crate::table::{SharedTable, SortOrder};
use crate::text::counted;
use crate::tui::dialogs::{Dialogs, Prompt, Purpose};
use crate::tui::session::Loader;
use crate::tui::widgets::Pane;
use crate::tui::worker::{Memo, Work, Worker};

#[derive(Default)]
pub struct Exporter {
    current: Option<Export>,
    /// Whether the path exists, and then how many rows were written.
    checking: Memo<(), bool>,
    writing: Memo<(), u64>,
}

struct Export {
    table: SharedTable,
    order: Option<SortOrder>,
    path: PathBuf,
    /// The path as it was typed, until it has been checked.
    unchecked: Option<String>,
    /// The user has gone on to other things, so a question would take a key that was not meant for it.
    is_unattended: bool,
}

impl Exporter {
    pub fn is_running(&self) -> bool {
        self.current.is_some()
    }

    /// Asks for the file's name. `is_whole` says whether the pane's table covers all of the input.
    pub fn offer(&self, pane: &Pane, is_whole: bool, dialogs: &mut Dialogs) {
        match pane.table() {
            _ if self.is_running() => dialogs.say("An export is running already."),
            _ if !is_whole => dialogs.say("Only the start of the files is loaded, so an export would not be whole."),
            Some(_) => {
                let words = pane.title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
                let name = words.take(4).join("-").to_lowercase() + ".csv";
                let label = "Export the whole table to:";
                dialogs.prompt =
                    Some(Prompt::new(Purpose::Export, label, "a .csv, .json, .jsonl or .tsv file").holding(name));
            }
            None => dialogs.say("There is no table to export yet."),
        }
    }

    pub fn start(&mut self, pane: &Pane, typed: &str) {
        let in_home = typed.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or_else(|| typed.into());
        self.current = pane.whole_table().map(|(table, order)| Export {
            table,
            order,
            path,
            unchecked: Some(typed.into()),
            is_unattended: false,
        });
    }

    /// Starts on a path that has been checked, and whose file the user has agreed to replace.
    pub fn overwrite(&mut self, pane: &Pane, path: &Path) {
        self.current = pane.whole_table().map(|(table, order)| Export {
            table,
            order,
            path: path.into(),
            unchecked: None,
            is_unattended: false,
        });
    }

    /// Called at each of the user's actions.
    pub fn note_action(&mut self) {
        self.current.iter_mut().for_each(|export| export.is_unattended = true);
    }

    pub fn poll(&mut self, worker: &Worker, loader: &Loader, dialogs: &mut Dialogs) {
        if let Some(outcome) = self.advance(worker, loader, dialogs) {
            dialogs.report(outcome);
            self.current = None;
        }
    }

    /// Returns how the export ended, once it has.
    fn advance(&mut self, worker: &Worker, loader: &Loader, dialogs: &mut Dialogs) -> Option<Result<()>> {
        let Export { table, order, path, unchecked, is_unattended } = self.current.as_mut()?;
        if let Some(typed) = unchecked {
            let (guard, own) = (loader.output_guard(), path.clone());
            let outcome =
                self.checking.poll(worker, (), Work::of("exporting"), move |_| guard(&own).map(|()| own.exists()));
            match outcome? {
                Ok(false) => *unchecked = None,
                Ok(true) if *is_unattended => return Some(Err(anyhow!("{typed} exists, so nothing was exported."))),
                outcome => {
                    let question = format!("Replace {typed}?");
                    return Some(outcome.map(|_| dialogs.ask(Purpose::Overwrite(path.clone()), question, "y or n")));
                }
            }
        }
        let (own_table, order, own_path, work) =
            (Arc::clone(table), *order, path.clone(), Work::on_rows("exporting", table.row_count()));
        let outcome =
            self.writing.poll(worker, (), work, move |progress| export(&*own_table, order, &own_path, progress));
        Some(outcome?.map(|written| {
            let others = match table.row_count() - written {
                0 => String::new(),
                lines => format!(" Not among them: {} with no record.", counted(lines, "line")),
            };
            dialogs.say(format!("Wrote {} to {}.{others}", counted(written, "row"), path.display()));
        }))
    }
}
