//! The explorer's parts, and bringing what they show up to date.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use ratatui::layout::Rect;

use super::course::{Course, SetAside, lesson_menu};
use super::dialogs::Dialogs;
use super::errands::{Exporter, ProblemSearch};
use super::launch::{CommandLine, Launch, Start, Subject};
use super::navigation::{Follower, Navigator, TableKeys};
use super::screens::{Context, ListingPage};
use super::session::{Load, Session};
use super::theme::Theme;
use super::widgets::Areas;
use super::worker::Worker;
use crate::input::without_file_access;
use crate::job::Job;
use crate::lesson::{Lesson, Scene, Show, what_if};
use crate::trace::{Position, RecordedTrace, SharedTrace};

/// While work runs, its progress is drawn this often.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub struct App {
    pub(super) theme: Theme,
    pub(super) areas: Areas,
    pub(super) worker: Worker,
    pub(super) command_line: CommandLine,

    pub(super) session: Session,
    pub(super) navigator: Navigator,
    pub(super) dialogs: Dialogs,
    pub(super) course: Option<Course>,
    pub(super) follower: Follower,
    pub(super) table_keys: TableKeys,
    pub(super) exporter: Exporter,
    pub(super) problem_search: ProblemSearch,
}

impl App {
    /// A frame waits up to `patience` for the work that it starts. `wake` is called when slower work ends.
    pub fn new(launch: Launch, patience: Duration, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let has_scripts = matches!(launch.subject, Subject::Scripts(_));
        let mut app = Self {
            theme: Theme::new(launch.has_colour, launch.is_ascii),
            areas: Areas::default(),
            worker: Worker::new(patience, wake),
            command_line: launch.command_line,
            session: Session::new(launch.subject, launch.job_name),
            navigator: Navigator::new(&launch.history),
            dialogs: Dialogs::default(),
            course: None,
            follower: Follower::default(),
            table_keys: TableKeys::default(),
            exporter: Exporter::default(),
            problem_search: ProblemSearch::default(),
        };
        app.navigator.choose_tabs(has_scripts);
        match launch.start {
            Start::FirstWrongStep => app.navigator.seeks_wrong_step = true,
            Start::Step(step) => app.navigator.goal = (step > 0).then_some(step),
            Start::Lesson(lesson) => app.start_lesson(lesson),
            Start::LessonMenu => app.dialogs.overlay = Some(lesson_menu(None)),
        }
        app
    }

    /// Collects finished work, and starts what the next frame needs. Fails if there is nothing to explore.
    pub fn refresh(&mut self, whole: Rect) -> Result<()> {
        without_file_access(|| {
            self.worker.start_frame();
            while let Some(load) = self.session.poll_load(&self.worker, &mut self.dialogs)? {
                self.adopt(load);
            }
            if let (Some(old), Some(new)) = (self.session.repartition(&self.worker), self.session.trace()) {
                self.navigator.move_onto(&new, &old);
                if new.scripts().is_ok() {
                    self.forget_old_trace(&new);
                }
            }
            self.session.poll_assessment(&self.worker, &mut self.dialogs);
            self.go_to_wrong_step();
            let card_rows = self.course.as_ref().map(|course| course.height(&self.theme, whole.width));
            self.areas = Areas::new(whole, card_rows.unwrap_or(2).min(whole.height / 2));
            self.session.trace().iter().for_each(|trace| self.refresh_screen(trace));
            self.session.poll_files(&self.worker, &mut self.dialogs);
            Ok(())
        })
    }

    /// When the screen should next be refreshed though nothing has happened.
    pub fn next_tick(&self) -> Option<Instant> {
        self.is_busy().then(|| Instant::now() + PROGRESS_INTERVAL).into_iter().chain(self.navigator.next_step).min()
    }

    pub fn is_busy(&self) -> bool {
        !self.worker.running().is_empty()
    }

    /// Whether work that started at `moment` or later is still running.
    pub fn is_busy_since(&self, moment: Instant) -> bool {
        self.worker.running().iter().any(|task| task.started >= moment)
    }

    /// The user's own job as it now stands, even during a lesson.
    pub fn job(&self) -> Option<Job> {
        self.course.as_ref().map_or_else(|| self.session.job(), |course| course.before.job.clone())
    }

    /// Called when the editor has ended, or failed to start.
    pub fn after_editing(&mut self, outcome: Result<()>) {
        self.dialogs.report(outcome.map(|()| self.session.loader.reload()));
    }

    pub(super) fn start_lesson(&mut self, lesson: Lesson) {
        let Some(request) = self.dialogs.report(lesson.cards[0].scene.request()) else { return };
        let before =
            self.course.take().map_or_else(|| SetAside::take_from(&mut self.session, request), |course| course.before);
        self.course = Some(Course::new(lesson, before));
        self.teach(Course::begin_card);
    }

    /// Goes back to the files that were open before.
    pub(super) fn leave_lesson(&mut self) {
        if let Some(course) = self.course.take() {
            course.before.restore(&mut self.session);
            self.navigator.go_to(Position::Input);
        }
    }

    /// Takes a step of the lesson, and shows any scene that it calls for.
    pub(super) fn teach(&mut self, step: impl FnOnce(&mut Course, &mut Dialogs) -> Result<Option<Scene>>) {
        let Some(course) = &mut self.course else { return };
        let outcome =
            step(course, &mut self.dialogs).and_then(|scene| scene.map_or(Ok(()), |scene| self.show_scene(&scene)));
        self.dialogs.report(outcome);
    }

    fn show_scene(&mut self, scene: &Scene) -> Result<()> {
        let trace = scene.trace()?;
        self.session.replace_loader(scene.request()?);
        self.adopt(Load::Join(Arc::clone(&trace)));
        let (trace, navigator): (SharedTrace, _) = (trace, &mut self.navigator);
        navigator.start_afresh();
        navigator.go_to(scene.position(&trace)?);
        match scene.show {
            Show::WholeLine => navigator.open_page(ListingPage::new(
                "With no tab, the whole line is the key",
                what_if::whole_line_keys(&trace)?,
            )),
            Show::Combined => {
                navigator.open_page(ListingPage::new("Map output after a combiner", what_if::combined(&trace)))
            }
            _ => {}
        }
        Ok(())
    }

    /// Shows newly loaded data, and keeps the place.
    fn adopt(&mut self, load: Load) {
        let old = self.session.trace();
        let new = self.session.adopt(load, &mut self.dialogs);
        self.navigator.choose_tabs(new.scripts().is_ok());
        old.iter().for_each(|old| self.navigator.move_onto(&new, old));
        if let (Ok(scripts), Some(step)) = (new.scripts(), self.navigator.goal.filter(|_| !new.outline().is_partial)) {
            let first_steps = RecordedTrace::first_steps(&scripts.recording);
            let job = first_steps.partition_point(|first| *first <= step) - 1;
            self.navigator.goal = Some(step - first_steps[job]);
            self.show_job(job, Position::Input);
        } else {
            self.forget_old_trace(&new);
        }
    }

    fn forget_old_trace(&mut self, new: &SharedTrace) {
        self.navigator.after_load(new);
        self.follower.stop();
        self.problem_search = ProblemSearch::default();
    }

    /// Goes to a position in another job of the chain, if it has been run.
    pub(super) fn show_job(&mut self, index: usize, position: Position) -> Option<SharedTrace> {
        let trace = self.session.show_job(index)?;
        self.navigator.go_to(position);
        self.navigator.start_afresh();
        self.forget_old_trace(&trace);
        Some(trace)
    }

    /// Goes to the first wrong step, if that has been asked for and is known by now.
    fn go_to_wrong_step(&mut self) -> Option<()> {
        let assessment = self.session.loaded.as_ref()?.assessment.clone()?;
        std::mem::take(&mut self.navigator.seeks_wrong_step).then_some(())?;
        let Some(parting) = &assessment.parting else {
            self.dialogs.say(match &assessment.standard {
                Some(standard) => format!("No step is wrong: the result equals {standard}."),
                None => "No script fails, and there is no right answer for these lines; --solution-mapper or --expected names one.".into(),
            });
            return None;
        };
        let is_on_show = parting.job == self.session.job_index();
        let trace = if is_on_show { self.session.trace() } else { self.show_job(parting.job, Position::Input) }?;
        self.navigator.go_to(trace.scripts().ok()?.position_of(trace.timeline(), parting.step));
        self.dialogs.notice = None;
        Some(())
    }

    fn refresh_screen(&mut self, trace: &SharedTrace) {
        self.navigator.play(trace);
        self.exporter.poll(&self.worker, &self.session.loader, &mut self.dialogs);
        if let Some(line) = self.problem_search.poll(&self.worker, trace, &mut self.dialogs) {
            self.navigator.show_line_at(Position::Input, line, trace);
        }
        self.arrange();
        // A search that has just ended may move the timeline, which the other panes follow.
        let before = self.navigator.position;
        self.table_keys.report(&mut self.navigator, trace, &mut self.dialogs);
        if self.navigator.position != before {
            self.arrange();
        }
    }

    fn arrange(&mut self) {
        let Some(loaded) = &self.session.loaded else { return };
        let (position, is_retrying) = (self.navigator.position, self.navigator.has_acted);
        let cx = Context {
            worker: &self.worker,
            theme: &self.theme,
            loaded,
            position,
            is_retrying,
            is_prompting: self.dialogs.prompt.is_some(),
        };
        self.navigator.arrange(&cx, self.areas.body);
    }
}
