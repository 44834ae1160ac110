//! Running a Python script in a fork of an interpreter that has already started.
//!
//! A check runs each script dozens of times on a few lines, and starting Python takes ten times as long as such a run.
//! `assets/python/fork_server.py` is the other end, and describes the messages.

use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use itertools::Itertools;
use rustix::io::ioctl_fionread;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

const SERVER: &str = include_str!("../../../assets/python/fork_server.py");
/// Python's options that work in a fork as they do in a new process.
const OPTIONS: [&str; 4] = ["-u", "-B", "-O", "-tt"];
const DIGITS: usize = 8;
/// Modules that are slow to import, and keep no state that a fork must not share.
const PRELOADED: [&str; 9] =
    ["collections", "csv", "datetime", "decimal", "fileinput", "json", "re", "string", "typing"];

/// Our end of the socket that is the server's stdin.
#[derive(Debug)]
pub struct Channel(UnixStream);

pub fn is_python(program: &str) -> bool {
    let version = program.rsplit('/').next().and_then(|name| name.strip_prefix("python"));
    version.is_some_and(|version| version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
}

/// The shell command that starts a server, if `line` only has Python run a script. `source` reads a script.
pub fn server_line(line: &str, shebang: &[&str], source: impl Fn(&str) -> Option<String>) -> Option<String> {
    let words = shlex::split(line).filter(|_| !line.contains(|c| "|&;<>()$`*?[~#\n".contains(c)))?;
    let words = shebang.iter().copied().chain(words.iter().map(String::as_str)).collect_vec();
    let [python, rest @ ..] = (match &words[..] {
        [env, rest @ ..] if env.ends_with("/env") => rest,
        words => words,
    }) else {
        return None;
    };
    let (options, [script, arguments @ ..]) =
        rest.split_at(rest.iter().take_while(|word| OPTIONS.contains(word)).count())
    else {
        return None;
    };
    let source = source(script).filter(|_| is_python(python))?;
    let imports = source.lines().filter(|line| line.starts_with("import ") || line.starts_with("from "));
    let modules =
        imports.flat_map(|line| line.split([' ', ',', '.'])).filter(|word| PRELOADED.contains(word)).join(" ");
    shlex::try_join([&["exec", python], options, &["-c", SERVER, &modules, script], arguments].concat()).ok()
}

impl Channel {
    /// Also returns the server's end.
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        UnixStream::pair().map(|(ours, theirs)| (Self(ours), theirs.into()))
    }

    /// Waits for the server to be ready. From then on, no message may take longer than `time` either.
    pub fn is_ready(&mut self, time: Duration) -> bool {
        self.0.set_read_timeout(Some(time)).and(self.0.set_write_timeout(Some(time))).is_ok() && self.reply().is_ok()
    }

    /// Starts a run with these as its stdin, stdout and stderr.
    pub fn fork(&mut self, ends: &[OwnedFd; 3], variables: &[(String, String)]) -> io::Result<()> {
        for end in ends {
            let (mut space, passed) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [end.as_fd()]);
            let mut ancillary = SendAncillaryBuffer::new(&mut space);
            ancillary.push(SendAncillaryMessage::ScmRights(&passed));
            sendmsg(&self.0, &[IoSlice::new(b"0")], &mut ancillary, SendFlags::empty())?;
        }
        let variables: String = variables.iter().map(|(name, value)| format!("{name}={value}\0")).collect();
        self.0.write_all(format!("{:0DIGITS$}{variables}", variables.len()).as_bytes())
    }

    /// How the run ended, if it has.
    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        let has_come = ioctl_fionread(&self.0)? >= DIGITS as u64;
        has_come.then(|| self.reply().map(ExitStatus::from_raw)).transpose()
    }

    fn reply(&mut self) -> io::Result<i32> {
        let mut digits = [0; DIGITS];
        self.0.read_exact(&mut digits)?;
        String::from_utf8_lossy(&digits).parse().map_err(io::Error::other)
    }
}
