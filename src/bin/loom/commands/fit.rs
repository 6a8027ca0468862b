//! `loom fit`.

use std::path::Path;

use loom::hardware::{Form, print_mlir};
use loom::{Error, Failure, FitOptions, Fitted, Intervals, Outcome, Stop};
use loom_model::files::{make_folder, write_atomically, write_together};
use loom_model::sample;
use serde_json::json;

use super::options::{options, read_constraints, settings};
use super::{Ending, done};
use crate::arguments::Fit;
use crate::paths::Neighbour;
use crate::report::Report;
use crate::summary::{self, listed};
use crate::terminal::Terminal;

pub(super) fn fit(arguments: &Fit, stop: &Stop, terminal: &Terminal, report: &mut Report) -> Ending {
    let (mut options, mut how) = (options(&arguments.source, &arguments.inputs, None)?, FitOptions::default());
    (options.search, options.constraints) =
        (settings(&arguments.manner, stop)?, read_constraints(arguments.constraints.as_deref(), &mut None)?);
    (how.ii, how.costs, how.require_mapped) = (arguments.ii, arguments.costs.clone(), arguments.require_mapped);
    let fitted = match loom::fit(&arguments.inputs, &arguments.fabric, &options, &how, terminal) {
        Ok(fitted) => fitted,
        Err(unfit) => {
            if let Some((path, certificate)) = arguments.certificate.as_ref().zip(unfit.certificate) {
                write_atomically(path, &certificate.to_json())?;
            }
            return Err(unfit.failure);
        }
    };
    let is_cut_short = options.search.stop.is_due();
    let output = match &arguments.output {
        Some(path) if is_cut_short => Neighbour::IncompleteFabric.of(path),
        path => path.clone(),
    };
    let message = summarise(&fitted, output.as_deref(), report)?;
    terminal.say(&message);
    match is_cut_short {
        true => Err(Failure::new(Outcome::Incomplete, "the search was stopped, by its time limit or a signal")),
        false => done(message),
    }
}

/// Writes the mappings, and then the fabric.
fn summarise(fitted: &Fitted, output: Option<&Path>, report: &mut Report) -> Result<String, Error> {
    let Fitted { fabric, mappings, area, area_by_repair, area_bound, area_before, envelope, additions, .. } = fitted;
    let folder = output.and_then(|path| Neighbour::Mappings.of(path));
    folder.as_deref().map_or(Ok(()), make_folder)?;
    let (mut kernels, mut intervals, mut files) = (Vec::new(), Vec::new(), Vec::new());
    let stems = loom_dse::file_stems(mappings.iter().map(|it| &*it.graph.name));
    for ((mapping, stem), is_searched) in mappings.iter().zip(stems).zip(&fitted.is_searched) {
        let (path, Intervals { ii, ii_bound, .. }) =
            (folder.as_ref().map(|it| it.join(format!("{stem}.json"))), Intervals::of(mapping));
        files.extend(path.clone().map(|path| (path, mapping.to_json())));
        let path = path.map(|path| path.display().to_string());
        kernels.push(json!({"name": mapping.graph.name, "ii": ii, "ii_bound": ii_bound, "links": mapping.links(), "mapping": path, "found_afresh": is_searched}));
        intervals.push(format!("{} {ii}", mapping.graph.name));
    }
    files.extend(output.map(|path| (path.into(), print_mlir(fabric, Form::Custom))));
    write_together(files)?;

    report.set_each(json!({
        "area": area, "area_by_repair": area_by_repair, "area_bound": area_bound, "area_before": area_before, "optimal": fitted.is_optimal, "envelope": envelope,
        "additions": additions, "proposals": fitted.proposals, "cuts": fitted.cuts, "kernels": kernels,
    }));
    let mut lines = vec![summary::of_fabric(fabric, report)];
    lines.extend((!additions.is_empty()).then(|| format!("additions:{}", listed(additions.iter().cloned()))));
    let proof = if fitted.is_optimal {
        "which is least".into()
    } else {
        format!("and at least {area_bound:.3} mm² is needed")
    };
    lines.push(format!("an estimated {area:.3} mm², {proof} within {envelope}; {area_before:.3} mm² before"));
    if area_by_repair < area {
        lines.push(format!("repair got down to {area_by_repair:.3} mm², where a search from nothing fails"));
    }
    lines.push(format!("verified mappings, with their II: {}", intervals.join(", ")));
    let repaired =
        Vec::from_iter(mappings.iter().zip(&fitted.is_searched).filter(|it| !it.1).map(|it| &it.0.graph.name));
    lines.extend(
        (!repaired.is_empty())
            .then(|| format!("only repair found those of {}: give them to `loom run --mapping`", sample(repaired))),
    );
    lines
        .extend(output.zip(folder).map(|(path, folder)| format!("wrote {} and {}/", path.display(), folder.display())));
    Ok(lines.join("\n").replace('\n', "\n  "))
}
