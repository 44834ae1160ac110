//! A class: the same exercise for the scripts in each of many folders.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::verdict::Verdict;
use crate::input::{folders_matching, lock};
use crate::streaming::{Chain, Script, Site};

/// What stands for a student's folder in a path.
const FOLDER_MARK: &str = "{}";
const SCRIPT_ENDINGS: [&str; 12] = ["py", "awk", "sh", "bash", "pl", "rb", "js", "php", "r", "lua", "sed", "jar"];

pub struct Class {
    pub students: Vec<Student>,
    /// The words of the commands that name a student's file.
    scripts: Vec<String>,
    /// If scripts are confined, what they must not read.
    secrets: Option<Vec<PathBuf>>,
    scratch: PathBuf,
}

pub struct Student {
    /// As the user's pattern spells it.
    pub folder: PathBuf,
    canonical: PathBuf,
}

pub enum Grade {
    Judged(Box<Verdict>),
    /// With the reason.
    NotRun(String),
}

impl Grade {
    pub fn has_passed(&self) -> bool {
        matches!(self, Self::Judged(verdict) if verdict.faults.is_empty())
    }
}

impl Class {
    /// With `secrets`, scripts are confined, and cannot read those files or their folders even if they lie among
    /// programs.
    pub fn new(pattern: &Path, chain: &Chain, scratch: &Path, secrets: Option<Vec<PathBuf>>) -> Result<Self> {
        let student = |folder: PathBuf| Ok(Student { canonical: folder.canonicalize()?, folder });
        let students: Vec<Student> = folders_matching(pattern)?.into_iter().map(student).collect::<Result<_>>()?;
        ensure!(!students.is_empty(), "no folder matches {}", pattern.display());

        let mut scripts = Vec::new();
        for words in chain.commands().map(Script::words_of) {
            for (index, word) in words.into_iter().enumerate().filter(|(_, word)| !word.starts_with('/')) {
                let ending = Path::new(&word).extension().filter(|_| !word.contains(char::is_whitespace));
                let is_script =
                    ending.is_some_and(|ending| SCRIPT_ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it)));
                ensure!(
                    !is_script || !word.starts_with(".."),
                    "{word} is outside a student's folder; give its full path"
                );
                let is_program = index == 0 && !word.contains('/') && which::which(&word).is_ok();
                if is_script || (!is_program && students.iter().any(|student| student.folder.join(&word).is_file())) {
                    scripts.push(word);
                } else if index == 0 && !is_program && word.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c)) {
                    bail!(
                        "{word} is not a program on PATH, nor in any folder that {} matches; --each takes a pattern such as 'class/*'",
                        pattern.display()
                    );
                }
            }
        }
        let secrets = secrets.map(|files| {
            let files = files.iter().flat_map(std::fs::canonicalize).collect_vec();
            let own = [std::env::current_dir().ok(), std::env::home_dir()]
                .into_iter()
                .flatten()
                .flat_map(std::fs::canonicalize);
            let folders =
                files.iter().filter_map(|file| file.parent()).filter(|it| !it.ends_with("bin")).map(Path::to_owned);
            let all = folders.chain(own).chain(students.iter().map(|student| student.canonical.clone())).collect_vec();
            [all, files].concat()
        });
        Ok(Self { students, scripts, secrets, scratch: scratch.into() })
    }

    /// Whether the commands name a file of this name.
    pub fn runs(&self, name: &Path) -> bool {
        self.scripts.iter().any(|script| Path::new(script).file_name() == Some(name.as_os_str()))
    }

    /// Where a student's scripts run. They may read `shared` too. Fails if one is missing.
    pub fn site(&self, student: &Student, shared: Vec<PathBuf>) -> Result<Site> {
        for script in &self.scripts {
            ensure!(student.folder.join(script).is_file(), "{script} is missing");
            student.require_inside(&student.folder.join(script))?;
        }
        Ok(Site {
            folder: Some(student.canonical.clone()),
            scratch_parent: self.scratch.clone(),
            shared,
            secrets: self.secrets.clone(),
            ..Site::default()
        })
    }

    /// Grades each student with `judge`, on all cores, and returns the grades in the students' order.
    pub fn grade(
        &self,
        judge: impl Fn(&Student) -> Result<Verdict> + Sync,
        done: impl Fn(&Student, &Grade) + Sync,
    ) -> Result<Vec<Grade>> {
        let cores = crate::resources::threads();
        // Each student has threads of their own, so that a script which hangs keeps no one else waiting. The one
        // worker more keeps every core busy meanwhile.
        let (workers, queue) = (self.students.len().min(cores + 1), Mutex::new(self.students.iter().enumerate()));
        let work = || -> Result<Vec<(usize, Grade)>> {
            let pool = rayon::ThreadPoolBuilder::new().num_threads((cores / workers).max(1)).build()?;
            let graded = std::iter::from_fn(|| lock(&queue).next()).map(|(index, student)| {
                let verdict = pool.install(|| judge(student));
                let grade = verdict
                    .map_or_else(|error| Grade::NotRun(format!("{error:#}")), |verdict| Grade::Judged(verdict.into()));
                done(student, &grade);
                (index, grade)
            });
            Ok(graded.collect())
        };
        let graded: Vec<Vec<_>> = std::thread::scope(|scope| {
            let threads = (0..workers).map(|_| scope.spawn(work)).collect_vec();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .try_collect()
        })?;
        Ok(graded.into_iter().flatten().sorted_by_key(|(index, _)| *index).map(|(_, grade)| grade).collect())
    }
}

impl Student {
    pub fn is_named_in(path: &Path) -> bool {
        path.to_string_lossy().contains(FOLDER_MARK)
    }

    /// `path`, with the student's folder for `{}`.
    pub fn own(&self, path: &Path) -> PathBuf {
        match Self::is_named_in(path) {
            true => path.to_string_lossy().replace(FOLDER_MARK, &self.folder.to_string_lossy()).into(),
            false => path.into(),
        }
    }

    /// Fails if `path` is in the student's folder and leads out of it, since the report would show what it leads to; or
    /// is a pipe, which might never end.
    pub fn require_inside(&self, path: &Path) -> Result<()> {
        let leads_out =
            path.starts_with(&self.folder) && path.canonicalize().is_ok_and(|it| !it.starts_with(&self.canonical));
        let is_special = path.starts_with(&self.folder) && path.exists() && !path.is_file() && !path.is_dir();
        ensure!(!is_special, "{} is not an ordinary file", path.display());
        ensure!(!leads_out, "{} is a link out of the student's folder", path.display());
        Ok(())
    }
}
