//! `--verify-diagnostics`: the comments of a file say which lines get an error, a warning or a remark.
//!
//! Their wording is not compared, since files are shared with tools that word things otherwise.

use std::path::Path;
use std::sync::Mutex;

use loom::{Error, Failure, Observer, Outcome, Place};

const SEVERITIES: [&str; 3] = ["error", "warning", "remark"];

/// The severity and the line of each diagnostic.
#[derive(Default)]
pub(crate) struct Heard(Mutex<Vec<(&'static str, u32)>>);

impl Heard {
    fn add(&self, severity: &'static str, place: Option<&Place>) {
        self.0.lock().expect("no holder panics").push((severity, place.map_or(0, |it| it.line)));
    }

    /// Gives the text of a run that did as expected, which is empty after an error.
    pub(crate) fn check(self, path: &Path, text: &str, ending: Result<String, Failure>) -> Result<String, Failure> {
        let expected = expectations(text);
        if let Err(failure) = &ending {
            // Further faults are listed under the first, each after its place.
            let listed = failure.cause.lines().filter_map(|it| {
                it.trim_start().strip_prefix(&*path.to_string_lossy())?.split(':').nth(1)?.parse().ok()
            });
            for line in listed.chain([failure.place.as_ref().map_or(0, |it| it.line)]) {
                if !expected.contains(&("error", line)) {
                    return ending;
                }
                self.add("error", Some(&Place { line, ..Place::file(path) }));
            }
        }
        let heard = self.0.into_inner().expect("no holder panics");
        let Some(&(severity, line)) = expected.iter().find(|it| !heard.contains(it)) else {
            return Ok(ending.unwrap_or_default());
        };
        let mut failure = Failure::new(Outcome::Failed, format!("the expected {severity} did not come"));
        failure.place = Some(Place { line, ..Place::file(path) });
        Err(failure)
    }
}

impl Observer for Heard {
    fn warning(&self, warning: &Error) {
        self.add("warning", warning.place.as_ref());
    }

    fn remark(&self, remark: &Error) {
        self.add("remark", remark.place.as_ref());
    }
}

fn expectations(text: &str) -> Vec<(&'static str, u32)> {
    let lines = Vec::from_iter(text.lines());
    let is_plain = |at: &usize| !lines[*at].contains("expected-");
    let of_line = |(at, line): (usize, &&str)| {
        let rest = line.split_once("//")?.1.split_once("expected-")?.1;
        let severity = SEVERITIES.into_iter().find(|it| rest.starts_with(it))?;
        let target = rest[severity.len()..].trim_start_matches("-re").trim_start().strip_prefix('@');
        let index = match target.and_then(|it| it.split([' ', '{']).next()) {
            None => at,
            Some("below") => (at..lines.len()).find(is_plain)?,
            Some("above") => (0..at).rfind(is_plain)?,
            Some(offset) => at.checked_add_signed(offset.parse().ok()?)?,
        };
        Some((severity, index as u32 + 1))
    };
    lines.iter().enumerate().filter_map(of_line).collect()
}
