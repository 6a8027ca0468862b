//! What each command does with its arguments, and what it says of the result.

mod diff;
mod fit;
mod generate;
mod impossible;
mod interpret;
mod rtl;
mod run;
mod search;
mod sweep;
pub(crate) mod system;
pub(crate) mod tiles;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use loom::hardware::{Form, print_mlir};
use loom::{
    Artifact, Certificate, CompileOptions, ConstraintSet, Error, Failure, LoopChoices, Options, Outcome, Place,
    Settings, Stop,
};
use loom_model::files::write_atomically;

use self::search::Searcher;
pub(crate) use self::sweep::work;
use crate::arguments::{
    Command, Compile, Constraints, Emit, Fabric, Flags, Keep, Manner, Resources, Search, Source, View,
};
use crate::paths::is_mlir;
use crate::report::Report;
use crate::summary;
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
        Command::Compile(arguments) => compile(arguments, terminal),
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
        Command::Constraints(arguments) => constraints(arguments, terminal),
        Command::Verify { file, constraints } => verify(file, constraints.as_deref(), terminal, report),
        Command::Fabric(arguments) => fabric(arguments, terminal, report),
        Command::Rtl(arguments) => rtl::rtl(arguments, terminal, report),
        Command::Image(arguments) => rtl::image(arguments, terminal, report),
        Command::Synth(arguments) => rtl::synth(arguments, stop, terminal, report),
        Command::View(View { file, before, output }) => {
            let page = match before {
                Some(before) => loom::view::of_changed_file(before, Path::new(file))?,
                None => loom::view::of_input(file)?,
            };
            deliver(&page, output.as_deref(), format!("drew {file}"), terminal)
        }
        Command::Diff { a, b } => done(diff::diff(a, b, terminal, report)?),
        Command::Generate { share } => {
            generate::generate(share).map_or_else(|it| Err(it.into()), |()| done("written".into()))
        }
        Command::Doctor => doctor(terminal, report),
    }
}

fn compile_options(Flags { include_dirs, defines, libraries }: &Flags) -> CompileOptions {
    CompileOptions { include_dirs: include_dirs.clone(), defines: defines.clone(), libraries: libraries.clone() }
}

fn options(source: &Source, inputs: &[PathBuf], fabric: Option<&str>) -> Result<Options, Error> {
    let mut options = Options::default();
    (options.compile, options.kernel) = (compile_options(&source.flags), source.kernel.clone());
    let loop_config = source.loop_config.clone().or_else(|| LoopChoices::find(inputs));
    options.choices = loop_config.as_deref().map(LoopChoices::read).transpose()?.unwrap_or_default();
    options.fabric = fabric.map(loom::read_fabric).transpose()?;
    Ok(options)
}

/// With 0, one for each core.
pub(crate) fn start_threads(count: u16) -> Result<(), Error> {
    // A sweep compiles on them, and one that waits within a search takes up another search.
    const STACK_BYTES: usize = 64 << 20;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.into()).stack_size(STACK_BYTES).build_global();
    pool.map_err(|cause| Error::invalid(format!("threads cannot be started: {cause}")))
}

/// Starts the threads, and the clock of the time limit.
fn start(Resources { threads, time_limit }: &Resources, stop: &Stop) -> Result<Stop, Error> {
    start_threads(threads.unwrap_or(0))?;
    Ok(Stop { deadline: time_limit.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds)), ..stop.clone() })
}

fn settings(&Manner { strategy, effort, seed, ref resources }: &Manner, stop: &Stop) -> Result<Settings, Error> {
    Ok(Settings { strategy, effort, seed, stop: start(resources, stop)? })
}

fn search_options(
    source: &Source,
    inputs: &[PathBuf],
    search: &Search,
    replayed: Option<&Path>,
    stop: &Stop,
) -> Result<Options, Error> {
    let mut options = options(source, inputs, search.fabric.as_deref())?;
    options.search = settings(&search.manner, stop)?;
    options.constraints = match (replayed, &search.constraints) {
        (Some(_), Some(path)) => {
            return Err(Error::invalid("a replay has one constraint set")
                .at(Place::file(path))
                .help("join the two files"));
        }
        (replayed, given) => read_constraints(replayed.or(given.as_deref()), &mut options.fabric)?,
    };
    Ok(options)
}

/// Those of the fabric, and those that the command adds.
fn faults(search: &Search, read: fn(&str) -> Result<Vec<String>, Error>) -> Result<Vec<String>, Error> {
    Ok([search.fabric.as_deref().map_or(Ok(Vec::new()), read)?, search.disable.clone()].concat())
}

/// A layout names its fabric, which is taken if there is none yet.
fn read_constraints(path: Option<&Path>, fabric: &mut Option<loom::Fabric>) -> Result<ConstraintSet, Error> {
    let Some(layout) = path.filter(|it| is_mlir(it)) else {
        return path.map_or(Ok(ConstraintSet::default()), ConstraintSet::read);
    };
    let (set, own) = loom::tiles::read_layout(layout, fabric.as_ref())?;
    *fabric = Some(own);
    Ok(set)
}

fn save_certificate(search: &Search, certificate: &Certificate) -> Result<(), Error> {
    search.certificate.as_ref().map_or(Ok(()), |path| write_atomically(path, &certificate.to_json()))
}

fn compile(arguments: &Compile, terminal: &Terminal) -> Ending {
    let (sources, options) =
        (&arguments.sources, options(&arguments.source, &arguments.sources, arguments.fabric.as_deref())?);
    let (text, message) = match arguments.emit {
        Emit::Structured => (loom::read_structured(sources, &options, terminal)?, "wrote structured MLIR".into()),
        Emit::Dataflow => {
            let graph = loom::read_graph(sources, &options, terminal)?;
            if graph.is_bare() || graph.design.is_some() {
                let noun = if graph.design.is_some() { "a program for a tile array" } else { "a bare graph" };
                let error = Error::invalid(format!("{noun} has nothing to compile")).at(Place::file(&sources[0]));
                return Err(error.help("give it to `loom map`").into());
            }
            (loom::print_dataflow(&graph), format!("{}: {} ops", graph.name, graph.nodes.len()))
        }
    };
    deliver(&text, arguments.output.as_deref(), message, terminal)
}

/// Writes a command's product to its file, or else to standard output.
fn deliver(text: &str, output: Option<&Path>, message: String, terminal: &Terminal) -> Ending {
    match output {
        Some(path) => write_atomically(path, text).map(|()| terminal.say(&message))?,
        None => terminal.print(text)?,
    }
    done(message)
}

fn fabric(arguments: &Fabric, terminal: &Terminal, report: &mut Report) -> Ending {
    let fabric = loom::read_hardware(&arguments.fabric)?;
    if fabric.device.is_some() {
        let formless = || Error::unsupported(format!("{} is a tile array, which has no Fabric MLIR", fabric.name));
        arguments.output.as_ref().map_or(Ok(()), |_| Err(formless().help("give its name to --fabric")))?;
        let message = summary::of_fabric(&fabric, report);
        return deliver(&format!("{message}\n"), None, message, terminal);
    }
    let text = print_mlir(&fabric, if arguments.generic { Form::Generic } else { Form::Custom });
    deliver(&text, arguments.output.as_deref(), summary::of_fabric(&fabric, report), terminal)
}

fn constraints(Constraints { mapping: path, keep, output }: &Constraints, terminal: &Terminal) -> Ending {
    let mapping = loom::read_mapping(path)?;
    let violations = mapping.violations();
    if *keep == Keep::All && !violations.is_empty() {
        let mut failure = Failure::illegal(Place::file(path), &violations);
        failure.help = Some("`loom repair` makes it legal, and --keep placement takes it as it is".into());
        return Err(failure);
    }
    let (keep, what) = match keep {
        Keep::All => (loom::Keep::All, "every decision"),
        Keep::Placement => (loom::Keep::Placement, "the placement"),
    };
    let is_layout = output.as_deref().is_some_and(is_mlir);
    let text = if is_layout { loom::tiles::print_layout(&mapping, keep) } else { mapping.constraints(keep) };
    deliver(&text, output.as_deref(), format!("{}: wrote {what}", mapping.graph.name), terminal)
}

fn verify(file: &Path, constraints: Option<&Path>, terminal: &Terminal, report: &mut Report) -> Ending {
    if let Some(program) = loom::tiles::Program::read(&[file.into()])? {
        let unchecked = || Error::invalid("constraints are checked against a mapping file").at(Place::file(file));
        constraints.map_or(Ok(()), |_| Err(unchecked()))?;
        return tiles::verify(&program, terminal, report);
    }
    let artifact = if loom::system::is_package(file) {
        let package = loom::system::Deployment::open(file)?;
        package.verify()?;
        Artifact::Mapping(package.mapping().clone())
    } else {
        Artifact::read(file)?
    };
    let message = match artifact {
        Artifact::Certificate(_) if constraints.is_some() => {
            return Err(Error::invalid("a certificate holds its own constraints").at(Place::file(file)).into());
        }
        Artifact::Mapping(mapping) => {
            let set = read_constraints(constraints, &mut Some(mapping.fabric.clone()))?;
            if let Err(error) = set.check_kernels(&[&mapping.graph.name]) {
                loom::Observer::warning(
                    terminal,
                    &Error { cause: format!("{}, so its clauses are not checked", error.cause), ..error },
                );
            }
            let loom::Compliance { violations, unmet, .. } = loom::check(&mapping, &set)?;
            let entry = |it: &loom::Violation| serde_json::json!({"rule": it.rule(), "message": it.to_string()});
            report.set("violations", Vec::from_iter(violations.iter().map(entry)));
            if violations.iter().any(|it| matches!(it, loom::Violation::Deadlock(_))) {
                report.set("progress", "refuted");
            }
            if !violations.is_empty() {
                return Err(Failure::illegal(Place::file(file), &violations));
            }
            summary::of_mapping(&mapping, report) + &summary::of_wishes(&unmet, report)
        }
        Artifact::Certificate(certificate) => {
            let refuted = |flaw| {
                Failure::new(Outcome::Failed, format!("{}: the certificate proves nothing: {flaw}", file.display()))
            };
            let (reason, Certificate { graph, fabric, .. }) = (certificate.check().map_err(refuted)?, &certificate);
            format!("the certificate is valid: `{}` cannot be mapped on {}: {reason}", graph.name, fabric.name)
        }
    };
    terminal.print(&format!("{message}\n"))?;
    done(message)
}

fn doctor(terminal: &Terminal, report: &mut Report) -> Ending {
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
