//! What each command does with its arguments, and what it says of the result.

mod convert;
mod diff;
mod doctor;
mod fit;
mod generate;
mod impossible;
mod interpret;
mod options;
mod rtl;
mod run;
mod search;
mod sweep;
pub(crate) mod system;
pub(crate) mod tiles;
mod verify;

use std::path::Path;

use loom::{Failure, Stop};
use loom_model::files::write_atomically;

use self::options::search_options;
pub(crate) use self::options::start_threads;
use self::search::Searcher;
pub(crate) use self::sweep::work;
use crate::arguments::Command;
use crate::report::Report;
use crate::terminal::Terminal;

pub(crate) struct Success {
    pub(crate) message: String,
    pub(crate) exit_code: u8,
}

type Ending = Result<Success, Failure>;

fn done(message: String) -> Ending {
    Ok(Success { message, exit_code: 0 })
}

pub(crate) fn execute(command: &Command, stop: &Stop, terminal: &Terminal, report: &mut Report) -> Ending {
    match command {
        Command::Run(it) => {
            run::run(it, &search_options(&it.source, &it.sources, &it.search, None, stop)?, terminal, report)
        }
        Command::Capture(arguments) => run::capture(arguments, stop, terminal, report),
        Command::SystemRun(arguments) => system::run(arguments, stop, terminal, report),
        Command::Interpret(arguments) => interpret::interpret(arguments, stop, terminal, report),
        Command::Compile(arguments) => convert::compile(arguments, terminal),
        Command::Map(it) | Command::Replay { map: it, .. } => {
            let replayed = if let Command::Replay { set, .. } = command { Some(set.as_path()) } else { None };
            let options = &search_options(&it.source, &it.inputs, &it.search, replayed, stop)?;
            let (output, package) = (it.output.as_ref(), command.package());
            Searcher { sources: &it.inputs, search: &it.search, output, package, options, terminal, report }.map(it)
        }
        Command::Repair(it) => {
            let options = &search_options(&it.source, &it.inputs, &it.search, None, stop)?;
            let (output, package) = (it.output.as_ref(), command.package());
            Searcher { sources: &it.inputs, search: &it.search, output, package, options, terminal, report }.repair(it)
        }
        Command::Sweep(arguments) => sweep::sweep(arguments, stop, terminal, report),
        Command::Fit(arguments) => fit::fit(arguments, stop, terminal, report),
        Command::Work(_) => unreachable!("a worker is started before signals are caught"),
        Command::Constraints(arguments) => convert::constraints(arguments, terminal),
        Command::Verify { file, constraints } => verify::verify(file, constraints.as_deref(), terminal, report),
        Command::Fabric(arguments) => convert::fabric(arguments, terminal, report),
        Command::Rtl(arguments) => rtl::rtl(arguments, terminal, report),
        Command::Image(arguments) => rtl::image(arguments, terminal, report),
        Command::Synth(arguments) => rtl::synth(arguments, stop, terminal, report),
        Command::View(arguments) => convert::view(arguments, terminal),
        Command::Diff { a, b } => done(diff::diff(a, b, terminal, report)?),
        Command::Generate { share } => {
            generate::generate(share).map_or_else(|it| Err(it.into()), |()| done("written".into()))
        }
        Command::Doctor => doctor::doctor(terminal, report),
    }
}

/// Writes a command's product to its file, or else to standard output.
fn deliver(text: &str, output: Option<&Path>, message: String, terminal: &Terminal) -> Ending {
    match output {
        Some(path) => write_atomically(path, text).map(|()| terminal.say(&message))?,
        None => terminal.print(text)?,
    }
    done(message)
}
