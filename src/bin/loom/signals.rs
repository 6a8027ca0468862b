//! What Ctrl-C and `kill` do.

use std::sync::Arc;
use std::time::{Duration, Instant};

use loom::{Outcome, Stop};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

/// A signal asks for an orderly end. Another, a while later, does not wait for it: `timeout` sends two at once.
pub(crate) fn stop_on_signals() -> Stop {
    const GRACE: Duration = Duration::from_millis(500);
    let stop = Stop::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&stop.interrupted)).expect("the signal can be handled");
    }
    let mut signals = Signals::new([SIGINT, SIGTERM]).expect("the signals can be handled");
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
    let mut signals = Signals::new([SIGINT, SIGTERM]).expect("the signals can be handled");
    let scratch = tempfile::Builder::new().prefix("loom-").tempdir().ok();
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
