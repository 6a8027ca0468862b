//! Messages and progress, on standard error.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use loom::{Error, Failure, Observer, Outcome, Place, Progress};

/// A source line longer than this is not quoted.
const WIDEST_QUOTE: usize = 200;

pub(crate) struct Terminal {
    /// It draws only on a terminal.
    bar: Mutex<Option<ProgressBar>>,
    headers: Mutex<Vec<PathBuf>>,
    remarks: Mutex<Vec<String>>,
    warnings: Mutex<Vec<String>>,
    /// The failure that was shown last, so that one that is explained is not shown again.
    shown: Mutex<Option<Failure>>,
    verbosity: u32,
    started: Instant,
}

impl Terminal {
    pub(crate) fn new() -> Self {
        let verbosity = std::env::var("LOOM_VERBOSE_LEVEL").ok().and_then(|level| level.parse().ok()).unwrap_or(0);
        Self {
            bar: Mutex::default(),
            headers: Mutex::default(),
            remarks: Mutex::default(),
            warnings: Mutex::default(),
            shown: Mutex::default(),
            verbosity,
            started: Instant::now(),
        }
    }

    /// The headers that were compiled, for the report.
    pub(crate) fn headers(&self) -> Vec<PathBuf> {
        self.headers.lock().map(|headers| headers.clone()).unwrap_or_default()
    }

    pub(crate) fn remarks(&self) -> Vec<String> {
        self.remarks.lock().map(|remarks| remarks.clone()).unwrap_or_default()
    }

    /// A kernel may be compiled more than once.
    fn diagnose_once(&self, label: &str, earlier: &Mutex<Vec<String>>, error: &Error) {
        let (failure, Ok(mut earlier)) = (Failure::from(error.clone()), earlier.lock()) else { return };
        if !earlier.contains(&failure.to_string()) {
            earlier.push(failure.to_string());
            self.diagnose(label, &failure);
        }
    }

    pub(crate) fn say(&self, message: &str) {
        self.write(&format!("loom: {message}\n"));
    }

    /// Writes a command's product to standard output. A reader that has gone away is no error.
    pub(crate) fn print(&self, text: &str) -> Result<(), Error> {
        self.pause();
        match io::stdout().write_all(text.as_bytes()) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                Err(Error::invalid(format!("standard output cannot be written: {cause}")))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn failure(&self, failure: &Failure) {
        if self.shown.lock().is_ok_and(|mut shown| shown.replace(failure.clone()).as_ref() == Some(failure)) {
            return;
        }
        let label = if failure.outcome == Outcome::Invalid { "error".into() } else { failure.outcome.to_string() };
        self.diagnose(&label, failure);
    }

    fn diagnose(&self, label: &str, failure: &Failure) {
        let quote = failure.place.as_ref().and_then(quote).unwrap_or_default();
        let help = failure.help.as_ref().map(|help| format!("help: {help}\n")).unwrap_or_default();
        self.write(&format!("{label}: {failure}\n{quote}{help}"));
    }

    /// Names from users' files must not reach the terminal as control codes.
    pub(crate) fn write(&self, text: &str) {
        self.pause();
        let printable = text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}");
        io::stderr().write_all(printable.as_bytes()).ok();
    }
}

impl Observer for Terminal {
    fn progress(&self, Progress { stage, done, total, .. }: Progress) {
        let Ok(mut bar) = self.bar.lock() else { return };
        let bar = bar.get_or_insert_with(|| {
            let bar = ProgressBar::new(1);
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        if bar.message() != stage {
            // The stages of a search end whenever they succeed, so only a sweep knows how much is left.
            let rest = if stage == "sweep" { ", {percent}% done, about {eta} left" } else { "" };
            let style = ProgressStyle::with_template(&format!("{{spinner}} {{msg:16}} [{{bar:30}}] {{elapsed}}{rest}"));
            bar.set_style(style.expect("the template is valid").progress_chars("=> "));
        }
        if self.verbosity >= 2 || self.verbosity == 1 && bar.message() != stage {
            let seconds = self.started.elapsed().as_secs_f64();
            bar.suspend(|| writeln!(io::stderr(), "[{seconds:7.3} s] {stage} {done}/{total}").ok());
        }
        bar.set_message(stage);
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }

    fn pause(&self) {
        self.bar.lock().ok().and_then(|mut bar| bar.take()).inspect(|bar| bar.finish_and_clear());
    }

    fn included(&self, header: &Path) {
        self.headers.lock().map(|mut headers| headers.push(header.into())).ok();
    }

    fn warning(&self, warning: &Error) {
        self.diagnose_once("warning", &self.warnings, warning);
    }

    fn remark(&self, remark: &Error) {
        self.diagnose_once("remark", &self.remarks, remark);
    }
}

/// The line at `place`, with a caret under its column.
fn quote(Place { file, line, column }: &Place) -> Option<String> {
    let index = (*line as usize).checked_sub(1).filter(|_| file.is_file())?;
    let text = loom_model::files::read_text(file).ok()?;
    let source = text.lines().nth(index).filter(|source| source.len() <= WIDEST_QUOTE)?.replace('\t', " ");
    let caret = if *column > 0 {
        format!("      | {:>1$}\n", "^", (*column as usize).min(WIDEST_QUOTE))
    } else {
        String::new()
    };
    Some(format!("{line:>5} | {source}\n{caret}"))
}
