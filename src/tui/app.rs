//! The explorer's state, and bringing what it shows up to date with it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use ratatui::layout::Rect;

use super::actions::{Export, Followed};
use super::console::Console;
use super::course::{Course, SetAside};
use super::jobs::{Cancelled, Jobs, Memo, Work};
use super::keys::{Action, key_for};
use super::loader::Loader;
use super::overlay::Overlay;
use super::prompt::{Prompt, Purpose};
use super::screens::{Context, Screen, Tab, View};
use super::theme::Theme;
use super::widgets::Areas;
use crate::explore::table::Tone;
use crate::explore::{Lesson, Position, RunningTotals, Standing, Timeline};
use crate::input::Staleness;
use crate::job::Job;
use crate::join::{KeyChoice, NoJobFits, Request};
use crate::query::History;

/// A folder may hold thousands of files, so they are not looked at on every key.
const STALENESS_INTERVAL: Duration = Duration::from_millis(500);

pub struct Launch {
    pub request: Request,
    /// `--job` as it was typed.
    pub job_name: Option<String>,
    pub start: Start,
    pub has_colour: bool,
    pub is_ascii: bool,
    pub history: History,
}

pub enum Start {
    Step(u64),
    Lesson(Lesson),
    LessonMenu,
}

/// What only the terminal can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Quit,
    Suspend,
    Edit(PathBuf, u64),
    Copy(String),
}

/// What is loaded.
pub(super) struct Stage {
    pub timeline: Arc<Timeline>,
    pub running: Arc<RunningTotals>,
    /// Counts loads, so that nothing made from one is shown for another.
    pub generation: u64,
}

pub struct App {
    pub(super) theme: Theme,
    pub(super) jobs: Jobs,
    pub(super) areas: Areas,

    pub(super) loader: Loader,
    pub(super) job_name: Option<String>,
    pub(super) stage: Option<Stage>,
    repartitioned: Memo<(u64, u32), Arc<Timeline>>,
    pub(super) key_choices: Memo<u64, Vec<KeyChoice>>,
    pub(super) wants_key_choices: bool,
    /// The user asked for the files to be read again, and is told when they have been.
    pub(super) is_reloading: bool,
    staleness: Option<(Instant, Option<String>)>,
    /// Why the explorer cannot go on.
    fatal: Option<anyhow::Error>,

    pub(super) position: Position,
    /// Where the timeline was when each of the first five tabs was left.
    pub(super) places: [Option<Position>; 5],
    /// A step to go to once everything is loaded.
    pub(super) goal: Option<u64>,
    /// While playing, when the next step is due.
    pub(super) next_step: Option<Instant>,
    pub(super) followed: Option<Followed>,

    pub(super) tab: Tab,
    pub(super) tabs: [View; 7],
    /// Opened from the tab, the newest last.
    pub(super) pages: Vec<View>,
    pub(super) standing: Standing,
    pub(super) console: Console,
    pub(super) course: Option<Course>,
    pub(super) before_lessons: Option<SetAside>,

    pub(super) overlay: Option<Overlay>,
    pub(super) prompt: Option<Prompt>,
    /// Replaces the sentence until the next key.
    pub(super) notice: Option<(String, Tone)>,
    pub(super) last_find: Option<String>,
    pub(super) export: Option<Export>,
}

impl App {
    /// A frame waits up to `patience` for the work that it starts. `wake` is called when slower work ends.
    pub fn new(launch: Launch, patience: Duration, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let mut app = Self {
            theme: Theme::new(launch.has_colour, launch.is_ascii),
            jobs: Jobs::new(patience, wake),
            areas: Areas::default(),
            loader: Loader::new(launch.request),
            job_name: launch.job_name,
            stage: None,
            repartitioned: Memo::default(),
            key_choices: Memo::default(),
            wants_key_choices: false,
            is_reloading: false,
            staleness: None,
            fatal: None,
            position: Position::Input,
            places: [None; 5],
            goal: None,
            next_step: None,
            followed: None,
            tab: Tab::Input,
            tabs: Tab::ALL.map(|tab| View::new(Screen::Tab(tab))),
            pages: Vec::new(),
            standing: Standing::Counted,
            console: Console::new(launch.history),
            course: None,
            before_lessons: None,
            overlay: None,
            prompt: None,
            notice: None,
            last_find: None,
            export: None,
        };
        match launch.start {
            Start::Step(step) => app.goal = (step > 0).then_some(step),
            Start::Lesson(lesson) => app.start_lesson(lesson),
            Start::LessonMenu => app.offer_lessons(),
        }
        app
    }

    /// Collects finished work, and starts what the next frame needs. Fails if there is nothing to explore.
    pub fn refresh(&mut self, whole: Rect) -> Result<()> {
        self.jobs.start_frame();
        while let Some(loaded) = self.loader.poll(&self.jobs, self.stage.is_none()) {
            match loaded {
                Ok(timeline) => self.adopt(timeline),
                Err(error) => self.fail_to_load(error),
            }
        }
        self.repartition();
        self.play();
        self.poll_export();
        self.poll_key_choices();
        self.areas = Areas::new(whole, self.sentence_rows(whole));
        self.arrange();
        if self.report_search() | self.return_to_mistake() {
            self.arrange();
        }
        self.check_files();
        self.fatal.take().map_or(Ok(()), Err)
    }

    fn arrange(&mut self) {
        let Some(stage) = &self.stage else { return };
        if self.tab == Tab::Query {
            self.console.refresh(&self.jobs, stage);
        }
        let cx = Context {
            jobs: &self.jobs,
            theme: &self.theme,
            stage,
            position: self.position,
            standing: self.standing,
            console: &self.console,
            typing: self.prompt.as_ref().filter(|prompt| prompt.purpose == Purpose::Sql),
        };
        self.pages.last_mut().unwrap_or(&mut self.tabs[self.tab as usize]).arrange(&cx, self.areas.body);
    }

    /// When the screen should next be refreshed though nothing has happened.
    pub fn next_tick(&self) -> Option<Instant> {
        let progress = self.is_busy().then(|| Instant::now() + Duration::from_millis(100));
        progress.into_iter().chain(self.next_step).min()
    }

    pub fn is_busy(&self) -> bool {
        !self.jobs.running().is_empty()
    }

    /// Whether work that started at `moment` or later is still running.
    pub fn is_busy_since(&self, moment: Instant) -> bool {
        self.jobs.running().iter().any(|job| job.started >= moment)
    }

    /// The job as it now stands, with any key and reducers chosen in the explorer.
    pub fn job(&self) -> Option<Job> {
        let on_show =
            || self.timeline().map(|timeline| Job { reducers: timeline.reducers, ..timeline.plan().job.clone() });
        self.before_lessons.as_ref().map_or_else(on_show, |before| before.job.clone())
    }

    pub(super) fn timeline(&self) -> Option<Arc<Timeline>> {
        self.stage.as_ref().map(|stage| Arc::clone(&stage.timeline))
    }

    pub(super) fn view(&self) -> &View {
        self.pages.last().unwrap_or(&self.tabs[self.tab as usize])
    }

    pub(super) fn view_mut(&mut self) -> &mut View {
        self.pages.last_mut().unwrap_or(&mut self.tabs[self.tab as usize])
    }

    pub(super) fn say(&mut self, text: impl Into<String>) {
        self.notice = Some((text.into(), Tone::Plain));
    }

    pub(super) fn complain(&mut self, error: &anyhow::Error) {
        self.notice = Some((format!("{error:#}"), if error.is::<Cancelled>() { Tone::Warning } else { Tone::Error }));
    }

    /// Does something that may fail, and says so if it does.
    pub(super) fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = work(self) {
            self.complain(&error);
        }
    }

    pub(super) fn sentence(&self) -> (String, Tone) {
        let stale = self.staleness.as_ref().and_then(|(_, message)| message.clone());
        match (&self.notice, stale) {
            (Some(notice), _) => notice.clone(),
            (None, Some(stale)) => (stale, Tone::Warning),
            (None, None) => self.view().sentence.clone(),
        }
    }

    fn sentence_rows(&self, whole: Rect) -> u16 {
        let rows = self.course.as_ref().map(|course| course.lines(&self.theme, whole.width).len() as u16 + 2);
        rows.unwrap_or(2).min(whole.height / 2)
    }

    /// Shows newly loaded data, and keeps the place.
    pub(super) fn adopt(&mut self, timeline: Arc<Timeline>) {
        let generation = self.stage.as_ref().map_or(0, |stage| stage.generation + 1);
        self.move_onto(&timeline, generation);
        self.pages.retain(|page| page.screen.outlives_a_load());
        self.tabs.iter_mut().chain(&mut self.pages).for_each(View::forget);
        (self.followed, self.staleness) = (None, None);
        if std::mem::take(&mut self.is_reloading) {
            self.say("Reloaded.");
        }
        if let (false, Err(ambiguity)) = (timeline.index().is_partial, timeline.exploration.require_few_near_misses()) {
            self.offer_readings(&ambiguity);
        }
        if let Some(step) = self.goal.take_if(|_| !timeline.index().is_partial) {
            self.go_to(timeline.position_at(step));
        }
    }

    fn move_onto(&mut self, timeline: &Arc<Timeline>, generation: u64) {
        if let Some(old) = self.timeline() {
            for position in self.places.iter_mut().flatten().chain([&mut self.position]) {
                *position = timeline.like(&old, *position);
            }
        }
        let running = Arc::new(RunningTotals::new(Arc::clone(timeline)));
        self.stage = Some(Stage { timeline: Arc::clone(timeline), running, generation });
    }

    fn fail_to_load(&mut self, error: anyhow::Error) {
        match error.downcast_ref::<NoJobFits>() {
            Some(no_job) => self.offer_first_key(no_job),
            None if let Some(ambiguity) = error.downcast_ref() => self.offer_readings(ambiguity),
            None if self.withdraw_key_choice(&error) => {}
            None if error.is::<Cancelled>() => {
                self.say(format!("Loading was cancelled. {} starts it again.", key_for(Action::Reload)))
            }
            // A start that was read without fault does not make a cut archive a result.
            None if self.timeline().is_none_or(|timeline| timeline.index().is_partial) => self.fatal = Some(error),
            None => self.complain(&error),
        }
    }

    /// Spreads the keys over as many reducers as were last asked for.
    fn repartition(&mut self) {
        let (Some(stage), Some(reducers)) = (&self.stage, self.loader.request.changes.reducers) else { return };
        if reducers != stage.timeline.reducers {
            let (exploration, generation) = (Arc::clone(&stage.timeline.exploration), stage.generation);
            self.repartitioned.get(&self.jobs, (generation, reducers), Work("shuffling", None), move |_| {
                Ok(Timeline::new(exploration, reducers))
            });
            match self.repartitioned.take() {
                Some(Ok(timeline)) => self.move_onto(&timeline, generation),
                Some(Err(_)) => self.loader.request.changes.reducers = Some(stage.timeline.reducers),
                None => {}
            }
        }
    }

    fn check_files(&mut self) {
        let is_due = self.staleness.as_ref().is_none_or(|(checked, _)| checked.elapsed() > STALENESS_INTERVAL);
        if let Some(timeline) = self.timeline().filter(|_| is_due) {
            let changed = timeline.index().task.sources().find(|source| source.staleness() == Some(Staleness::Changed));
            let message = changed.map(|source| {
                format!("{} has changed since it was read. {} reloads it.", source.name, key_for(Action::Reload))
            });
            self.staleness = Some((Instant::now(), message));
        }
    }
}
