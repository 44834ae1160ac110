//! Recording the user's scripts in the background: on a large input its first lines, and then a sample.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::input::{Progress, Source, refuse_output_among};
use crate::streaming::{Coverage, Excerpt, Recording, ScriptInput};
use crate::tui::launch::{ScriptOrigin, ScriptRequest};
use crate::tui::worker::{Memo, Work, Worker};

pub struct ScriptLoader {
    pub request: ScriptRequest,
    phase: RecordingPhase,
    excerpt: Memo<(), Excerpt>,
    recording: Memo<(), Arc<Recording>>,
    /// The inputs and scripts that were last recorded.
    files: Vec<Arc<Source>>,
}

enum RecordingPhase {
    Reading,
    Sampling(Excerpt),
    Recording(Excerpt),
    Idle,
}

impl ScriptLoader {
    pub fn new(request: ScriptRequest) -> Self {
        let (excerpt, recording, files) = Default::default();
        Self { request, phase: RecordingPhase::Reading, excerpt, recording, files }
    }

    /// Starts again, with the scripts and the files as they are now.
    pub fn reload(&mut self) {
        self.phase = RecordingPhase::Reading;
        self.excerpt.clear();
        self.recording.clear();
    }

    /// A check, for another thread, that writing to a path would harm no input and no script.
    pub fn output_guard(&self) -> impl FnOnce(&Path) -> Result<()> + Send + use<> {
        let (arguments, files) = (self.request.origin.paths(), self.files.clone());
        move |path| refuse_output_among(path, &arguments, &files)
    }

    /// The next recording that has been made, if any has.
    pub fn poll(&mut self, worker: &Worker, wants_preview: bool) -> Option<Result<Arc<Recording>>> {
        let outcome = self.advance(worker, wants_preview)?;
        match &outcome {
            Ok(recording) => self.files = recording.files(),
            Err(_) => self.phase = RecordingPhase::Idle,
        }
        Some(outcome)
    }

    fn advance(&mut self, worker: &Worker, wants_preview: bool) -> Option<Result<Arc<Recording>>> {
        loop {
            let (chain, origin) = (self.request.chain.clone(), &self.request.origin);
            let excerpt = match &self.phase {
                RecordingPhase::Reading => {
                    let origin = origin.clone();
                    self.excerpt.poll(worker, (), Work::loading(None), move |_| match origin {
                        ScriptOrigin::Arguments(all) => {
                            Excerpt::read(ScriptInput::all_of(&all)?, chain.jobs[0].streaming.maps)
                        }
                        ScriptOrigin::Evidence(excerpt) => Ok(excerpt),
                    })?
                }
                RecordingPhase::Sampling(preview) => {
                    let files = preview.inputs.iter().flat_map(|input| &input.files);
                    let work = Work { doing: "sampling", ..Work::loading(files.map(|it| it.source.size()).sum()) };
                    let preview = preview.clone();
                    self.excerpt.poll(worker, (), work, move |progress| preview.sampled(&chain, progress))?
                }
                RecordingPhase::Recording(excerpt) => {
                    let (own, work) = (excerpt.clone(), Work { doing: "running the scripts", ..Work::loading(None) });
                    let record = move |progress: &Arc<Progress>| Recording::new(chain, own, progress).map(Arc::new);
                    let recording = self.recording.poll(worker, (), work, record)?;
                    self.phase = match excerpt.coverage {
                        Coverage::Preview => RecordingPhase::Sampling(excerpt.clone()),
                        _ => RecordingPhase::Idle,
                    };
                    return Some(recording);
                }
                RecordingPhase::Idle => return None,
            };
            self.phase = match excerpt {
                Ok(preview @ Excerpt { coverage: Coverage::Preview, .. }) if !wants_preview => {
                    RecordingPhase::Sampling(preview)
                }
                Ok(excerpt) => RecordingPhase::Recording(excerpt),
                Err(error) => return Some(Err(error)),
            };
        }
    }
}
