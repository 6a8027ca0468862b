//! `loom doctor`.

use loom::{Failure, Outcome};

use super::{Ending, done};
use crate::report::Report;
use crate::terminal::Terminal;

pub(super) fn doctor(terminal: &Terminal, report: &mut Report) -> Ending {
    let checks = loom::check_installation();
    report.set("checks", &checks);
    for check in &checks {
        terminal.print(&format!(
            "{:<8}{:<11}{}\n",
            if check.ok { "ok" } else { "FAILED" },
            check.name,
            check.detail
        ))?;
    }
    match Vec::from_iter(checks.iter().filter(|check| !check.ok).map(|check| check.name)) {
        failed if failed.is_empty() => done("the installation works".into()),
        failed => Err(Failure::new(Outcome::Failed, format!("not working: {}", failed.join(", ")))),
    }
}
