//! What Ctrl-C and `kill` do.

use std::sync::Arc;
use std::time::{Duration, Instant};

use loom::{Outcome, Stop};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

/// Under `nohup`, a hangup is to stay ignored.
fn endings() -> Vec<i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    let hears_hangups = ignored.is_some_and(|mask| mask >> (SIGHUP - 1) & 1 == 0);
    [SIGINT, SIGTERM].into_iter().chain(hears_hangups.then_some(SIGHUP)).collect()
}

/// A signal asks for an orderly end. Another, a while later, does not wait for it: `timeout` sends two at once.
pub(crate) fn stop_on_signals() -> Stop {
    const GRACE: Duration = Duration::from_millis(500);
    let (stop, endings) = (Stop::default(), endings());
    for &signal in &endings {
        signal_hook::flag::register(signal, Arc::clone(&stop.interrupted)).expect("the signal can be handled");
    }
    let mut signals = Signals::new(endings).expect("the signals can be handled");
    std::thread::spawn(move || {
        let mut first = None;
        if signals.forever().any(|_| first.get_or_insert_with(Instant::now).elapsed() > GRACE) {
            std::process::exit(Outcome::Incomplete as i32);
        }
    });
    stop
}

/// A compiler dies of a signal at once, as `make` expects. Its temporary files are kept in one folder, which goes first.
pub(crate) fn tidy_on_signals() -> Option<TempDir> {
    let mut signals = Signals::new(endings()).expect("the signals can be handled");
    let scratch = loom_model::files::scratch().ok();
    let folder = scratch.as_ref().map(|it| it.path().to_owned());
    folder.iter().for_each(|folder| _ = tempfile::env::override_temp_dir(folder));
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // The build may add a file while the folder is being emptied.
        folder.iter().for_each(|folder| _ = (0..3).any(|_| std::fs::remove_dir_all(folder).is_ok()));
        signal_hook::low_level::emulate_default_handler(signal).ok();
    });
    scratch
}
