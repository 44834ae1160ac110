//! Running the real binary on files in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_joinscope");

/// Student 11 clicks four times on android; 12 is active on ios only; 13 and 14 are not active; 15 never clicks.
pub const CLICKS: &str = "\
11\tlin\tandroid\t501\t学费
12\tmei\tios\t502\t食堂
11\tlin\tandroid\t503\t考研
13\tbo\tandroid\t504\t评优
11\tlin\tandroid\t505\t学费
14\tyun\tios\t506\t考试
11\tlin\tandroid\t507\t讲座
12\tmei\tandroid\t508\t食堂
";
pub const ACTIVE: &str = "11\tlin\t20\tandroid\n12\tmei\t19\tios\n15\ttao\t21\tios\n";
pub const TOTALS: &str = "{\"android\": 4, \"ios\": 1}\n";

/// A temporary folder that starts with `clicks.log` and `active.log`.
pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub out: String,
    pub err: String,
    pub code: i32,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap()).with("clicks.log", CLICKS).with("active.log", ACTIVE)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a bash script in the folder, with `joinscope` on the path.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Ran {
        let output = Command::new("bash")
            .args(["-c", script])
            .current_dir(self.0.path())
            .env("PATH", search_path())
            .env("XDG_STATE_HOME", self.path(".state"))
            .output()
            .unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Ran { out: text(output.stdout), err: text(output.stderr), code: output.status.code().unwrap_or(-1) }
    }
}

/// A folder that also has `text`, scripts that count its words, and a mapper that turns counts into keys.
pub fn word_count() -> Folder {
    let add = "import sys
last, count = None, 0
for line in sys.stdin:
    word, n = line.split()
    if word != last and last is not None:
        print(last, count, sep='\\t')
        count = 0
    last, count = word, count + int(n)
if last is not None:
    print(last, count, sep='\\t')
";
    Folder::new()
        .with("text", "to be or\nnot to be\n")
        .with(
            "words.py",
            "import sys\nfor line in sys.stdin:\n    for word in line.split():\n        print(word, 1, sep='\\t')\n",
        )
        .with("add.py", add)
        .with("flip.awk", "{ print $2 \"\\t1\" }\n")
}

pub fn search_path() -> String {
    format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap())
}

impl Ran {
    /// Asserts a complete result.
    #[track_caller]
    pub fn gives(self, out: &str) -> Self {
        self.exits(0).prints(out)
    }

    #[track_caller]
    pub fn prints(self, out: &str) -> Self {
        assert_eq!(self.out, out, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    /// Asserts that stdout or stderr holds `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.out.contains(words) || self.err.contains(words), "no {words:?} in\n{}\n{}", self.out, self.err);
        self
    }

    /// Asserts no result, and a message that holds `words`.
    #[track_caller]
    pub fn refuses(self, words: &str) -> Self {
        self.exits(2).prints("").says(words)
    }
}
