//! One run of a script: a process of its own, or a fork of a server that is kept for the next run.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use super::command::{Process, Script};
use super::fork_server::Channel;
use crate::input::lock;

pub struct Task<'s> {
    script: &'s Script,
    pub process: Process,
    /// If `process` is a fork server that is still of use.
    channel: Option<Channel>,
    status: Option<ExitStatus>,
}

impl Script {
    /// Starts a fork server ahead of the first run, if the script can have one.
    pub fn warm_up(&self, time: Duration) {
        let server = Task::server(self, time).ok().flatten();
        lock(&self.idle_servers).extend(server);
    }
}

impl<'s> Task<'s> {
    /// `ends` become the script's stdin, stdout and stderr. A server gets `time` to start.
    pub fn start(
        script: &'s Script,
        variables: &[(String, String)],
        ends: [OwnedFd; 3],
        time: Duration,
    ) -> io::Result<Self> {
        if let Some((process, mut channel)) = Self::server(script, time)?
            && channel.fork(&ends, variables).is_ok()
        {
            return Ok(Self { script, process, channel: Some(channel), status: None });
        }
        Ok(Self {
            script,
            process: script.spawn(&script.line, variables, ends.map(Stdio::from))?,
            channel: None,
            status: None,
        })
    }

    /// `None` if the script has no server, or it does not start; the script's own process will then show why.
    fn server(script: &Script, time: Duration) -> io::Result<Option<(Process, Channel)>> {
        let (idle, line) = (lock(&script.idle_servers).pop(), lock(&script.server_line).clone());
        let Some(line) = line.filter(|_| idle.is_none()) else { return Ok(idle) };
        let (mut channel, theirs) = Channel::new()?;
        // Python notes once whether its streams can seek, so the server's must be pipes, as a fork's will be.
        let (_, unread) = io::pipe()?;
        let process = script.spawn(&line, &[], [theirs.into(), unread.try_clone()?.into(), unread.into()])?;
        let is_ready = channel.is_ready(time);
        lock(&script.server_line).take_if(|_| !is_ready);
        Ok(is_ready.then_some((process, channel)))
    }

    pub fn has_ended(&mut self) -> io::Result<bool> {
        if let (Some(channel), None) = (&mut self.channel, self.status) {
            self.status = channel.status()?;
        }
        Ok(self.status.is_some() || self.process.group.has_ended()?)
    }

    /// Kills whatever the script has left running, and with it any server.
    pub fn kill(&mut self) {
        self.process.group.kill();
        self.channel = None;
    }

    /// How the script ended. Its server is kept, unless the next run would find files that this one made.
    pub fn finish(mut self) -> io::Result<ExitStatus> {
        let Some(status) = self.status else { return self.process.group.finish() };
        let channel = self.channel.filter(|_| self.process.has_clean_folder());
        lock(&self.script.idle_servers).extend(channel.map(|channel| (self.process, channel)));
        Ok(status)
    }
}
