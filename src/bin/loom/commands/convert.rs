//! The commands that write their input in another form: `compile`, `fabric`, `constraints` and `view`.

use std::path::Path;

use loom::hardware::{Form, print_mlir};
use loom::{Error, Failure, Place};

use super::options::options;
use super::{Ending, deliver};
use crate::arguments::{Compile, Constraints, Emit, Fabric, Keep, View};
use crate::paths::is_mlir;
use crate::report::Report;
use crate::summary;
use crate::terminal::Terminal;

pub(super) fn compile(arguments: &Compile, terminal: &Terminal) -> Ending {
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

pub(super) fn fabric(arguments: &Fabric, terminal: &Terminal, report: &mut Report) -> Ending {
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

pub(super) fn constraints(Constraints { mapping: path, keep, output }: &Constraints, terminal: &Terminal) -> Ending {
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

pub(super) fn view(View { file, before, output }: &View, terminal: &Terminal) -> Ending {
    let page = match before {
        Some(before) => loom::view::of_changed_file(before, Path::new(file))?,
        None => loom::view::of_input(file)?,
    };
    deliver(&page, output.as_deref(), format!("drew {file}"), terminal)
}
