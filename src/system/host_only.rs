//! The host-only build of a package: what it prints, and the instructions that it takes between its kernels and in them.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::Duration;

use command_fds::{CommandFdExt, FdMapping};
use loom_simulation::F32_TOLERANCE;
use regex_lite::{Captures, Regex};

use crate::Stop;

const JOURNAL_DESCRIPTOR: i32 = 198;

#[derive(Default)]
pub(super) struct HostWork {
    /// For each launch: its kernel, the instructions since the launch before, and its own.
    pub(super) launches: Vec<(usize, u64, u64)>,
    /// Those after the last.
    pub(super) tail: u64,
}

pub(super) struct HostOnly {
    pub(super) status: ExitStatus,
    pub(super) output: Vec<u8>,
    /// False if the emulator never got as far as the program.
    pub(super) has_started: bool,
    pub(super) work: HostWork,
}

/// None if it was stopped.
pub(super) fn run(mut command: Command, input: &[u8], stop: &Stop) -> io::Result<Option<HostOnly>> {
    let [mut given, output, journal] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    given.write_all(input).and_then(|()| given.rewind())?;
    let descriptor = FdMapping { parent_fd: journal.try_clone()?.into(), child_fd: JOURNAL_DESCRIPTOR };
    command.stdin(given).stdout(output.try_clone()?).stderr(std::process::Stdio::null());
    command
        .env("LOOM_WORK_FD", JOURNAL_DESCRIPTOR.to_string())
        .fd_mappings(vec![descriptor])
        .map_err(io::Error::other)?;
    let mut child = command.spawn()?;
    let status = loop {
        match child.try_wait()? {
            _ if stop.is_due() => return child.kill().and_then(|()| child.wait()).map(|_| None),
            Some(status) => break status,
            None => std::thread::sleep(Duration::from_millis(2)),
        }
    };
    let whole = |mut file: std::fs::File| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
    };
    let journal = whole(journal)?;
    Ok(Some(HostOnly {
        status,
        output: whole(output)?,
        has_started: !journal.is_empty(),
        work: HostWork::read(&journal),
    }))
}

impl HostWork {
    /// From what loom_count.c writes.
    fn read(journal: &[u8]) -> Self {
        let (mut work, mut before, mut is_inside) = (Self::default(), 0, false);
        for &[event, count] in journal.as_chunks::<8>().0.as_chunks::<2>().0 {
            let (event, count) = (u64::from_le_bytes(event), u64::from_le_bytes(count));
            let since = count.saturating_sub(std::mem::replace(&mut before, count));
            match (event.checked_sub(1), work.launches.last_mut()) {
                (Some(kernel), _) => work.launches.push((kernel as usize, since, 0)),
                (None, Some(launch)) if is_inside => launch.2 = since,
                (None, _) => work.tail += since,
            }
            is_inside = event > 0;
        }
        work
    }
}

/// The first line in which two outputs differ, in words. Unless it `is_exact`, near numbers count as equal.
pub(super) fn difference(deployed: &[u8], host_only: &[u8], is_exact: bool) -> Option<String> {
    let [ours, theirs] = [deployed, host_only].map(|it| Vec::from_iter(it.split(|&byte| byte == b'\n')));
    let is_equal =
        |a: &[u8], b: &[u8]| a == b || !is_exact && is_near(&String::from_utf8_lossy(a), &String::from_utf8_lossy(b));
    let at = (0..ours.len().max(theirs.len()))
        .find(|&at| !ours.get(at).zip(theirs.get(at)).is_some_and(|(a, b)| is_equal(a, b)))?;
    let [ours, theirs] = [ours, theirs].map(|lines| {
        lines
            .get(at)
            .map_or("nothing".into(), |line| format!("{:?}", String::from_utf8_lossy(&line[..line.len().min(100)])))
    });
    Some(format!("line {} of its output is {ours}, and the host-only build's is {theirs}", at + 1))
}

/// Numbers with a point may differ by the tolerance, and by the rounding of their last digits. A whole one may be a count.
fn is_near(a: &str, b: &str) -> bool {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[-+]?\d+\.(\d+)(?:[eE]([-+]?\d+))?").expect("it is well formed"));
    let is_near = |(a, b): (Captures, Captures)| {
        let (Ok(x), Ok(y)) = (a[0].parse::<f64>(), b[0].parse::<f64>()) else { return false };
        let exponent = a.get(2).and_then(|it| it.as_str().parse().ok()).unwrap_or(0.0);
        let last_digit = 10_f64.powf(exponent - a[1].len() as f64);
        a[0] == b[0] || (x - y).abs() <= F32_TOLERANCE * x.abs().max(y.abs()) + 1.001 * last_digit
    };
    NUMBER.split(a).eq(NUMBER.split(b)) && NUMBER.captures_iter(a).zip(NUMBER.captures_iter(b)).all(is_near)
}
