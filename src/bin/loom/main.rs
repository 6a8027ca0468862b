//! The `loom` command. It parses arguments and presents results; the library does the work.

mod arguments;
mod cc;
mod clashes;
mod commands;
mod expectations;
mod opt;
mod paths;
mod report;
mod signals;
mod summary;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use clap::Parser;
use loom::{Failure, Outcome};

use crate::arguments::{Arguments, Command};
use crate::report::Report;
use crate::terminal::Terminal;

fn main() -> ExitCode {
    let terminal = Terminal::new();
    let rest = || std::env::args_os().skip(2).collect();
    match std::env::args_os().nth(1).unwrap_or_default().to_str() {
        Some(name @ ("cc" | "c++")) => return cc::main(name == "c++", rest(), &terminal).into(),
        Some("opt") => return plainly(opt::main(rest(), &terminal), &terminal),
        _ => {}
    }
    let mut report = Report::new();
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(usage) if !usage.use_stderr() => usage.exit(),
        Err(usage) => {
            usage.print().ok();
            let text = usage.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            return finish(
                &terminal,
                report,
                Err(Failure::new(Outcome::Invalid, cause)),
                paths::report_path_in_spite_of_errors(),
            );
        }
    };
    if let Command::Work(work) = &arguments.command {
        // A signal ends it at once, which loses nothing.
        return plainly(commands::work(work).map_err(Failure::from), &terminal);
    }
    if let Err(clash) = arguments.check_outputs() {
        let failure = clash.into();
        terminal.failure(&failure);
        return finish(&terminal, report, Err(failure), arguments.harmless_report_path());
    }

    let stop = signals::stop_on_signals();
    if arguments.report.is_some() {
        report.record_arguments(&arguments);
    }
    let ending = commands::execute(&arguments.command, &stop, &terminal, &mut report).map_err(|failure| {
        // Ctrl-C reaches clang too, which then looks like a failed compilation.
        let is_interrupted = stop.interrupted.load(Ordering::Relaxed) && failure.outcome == Outcome::Invalid;
        if is_interrupted { Failure::new(Outcome::Incomplete, "interrupted") } else { failure }
    });
    terminal.headers().iter().for_each(|header| report.record_input(header));
    report.set("remarks", terminal.remarks());
    if let Err(failure) = &ending {
        terminal.failure(failure);
    }
    finish(&terminal, report, ending, arguments.report)
}

/// The end of a command that has no report.
fn plainly(ending: Result<(), Failure>, terminal: &Terminal) -> ExitCode {
    let ending = ending.inspect_err(|failure| terminal.failure(failure));
    ending.map_or_else(|failure| (failure.outcome as u8).into(), |()| ExitCode::SUCCESS)
}

fn finish(
    terminal: &Terminal,
    report: Report,
    ending: Result<commands::Success, Failure>,
    path: Option<PathBuf>,
) -> ExitCode {
    let (outcome, message, code) = match ending {
        Ok(success) => (Outcome::Ok, success.message, success.exit_code),
        Err(failure) => (failure.outcome, failure.to_string(), failure.outcome as u8),
    };
    match path.map_or(Ok(()), |path| report.write(&path, outcome, &message)) {
        Ok(()) => code.into(),
        Err(error) => {
            terminal.failure(&error.into());
            (Outcome::Invalid as u8).into()
        }
    }
}
