//! What follows the verdict `infeasible`: the certificate, then the causes, then the ways out.

use std::path::{Path, PathBuf};

use loom::hardware::{Form, print_mlir};
use loom::{Cause, Certificate, Conflict, Error, Explanation, Failure, SoftwareWay, WayOut};
use loom_model::files::{make_folder, read_text, write_atomically, write_together};
use loom_model::sample;
use serde_json::json;

use super::search::Searcher;
use crate::arguments::{Explain, Search};
use crate::paths::Neighbour;
use crate::summary::listed;

/// Gives the failure back, or another if a file cannot be written.
pub(super) fn explain(searcher: &mut Searcher, certificate: &Certificate, failure: Failure) -> Failure {
    tell(searcher, certificate, &failure).map_or_else(Failure::from, |()| failure)
}

pub(super) fn save_certificate(search: &Search, certificate: &Certificate) -> Result<(), Error> {
    search.certificate.as_ref().map_or(Ok(()), |path| write_atomically(path, &certificate.to_json()))
}

fn tell(
    Searcher { sources, search, output, options, terminal, report, .. }: &mut Searcher,
    certificate: &Certificate,
    verdict: &Failure,
) -> Result<(), Error> {
    save_certificate(search, certificate)?;
    terminal.failure(verdict);
    report.set("verdict_seconds", report.seconds());
    if search.explain == Explain::Verdict {
        return Ok(());
    }
    let explanation = Explanation::of(certificate, &options.search)?;
    report.set("conflicts", &explanation.conflicts);
    (1..).zip(&explanation.conflicts).for_each(|(number, it)| terminal.write(&of_conflict(number, it)));
    if search.explain == Explain::Causes {
        return Ok(());
    }

    let beside = output.or(search.certificate.as_ref()).and_then(|path| Neighbour::WaysOut.of(path));
    let (folder, mut entries) = (search.ways_out.clone().or(beside), Vec::new());
    for (number, way) in (1..).zip(explanation.ways_out(certificate, &options.constraints, &options.search)?) {
        let files = folder.as_deref().map(|folder| save(&way, folder, number)).transpose()?.unwrap_or_default();
        terminal.write(&of_way(number, &way, &files));
        let [constraints, fabric, mapping] = files;
        entries.push(json!({
            "steps": way.steps, "confirmed": way.mapping.is_some(), "minimal": way.is_minimal, "estimated_growth": way.growth,
            "enable": way.enabled, "constraints": constraints, "fabric": fabric, "mapping": mapping,
        }));
    }
    let in_software = loom::software_ways_out(sources, certificate, options)?;
    for SoftwareWay { steps, cycles, cycles_before, .. } in &in_software {
        let steps = listed(steps.iter().cloned());
        terminal.write(&format!("way out in software, confirmed, an estimated {cycles:.0} cycles against at least {cycles_before:.0}{steps}\n"));
    }
    report.set("software_ways_out", &in_software);
    if entries.is_empty() && in_software.is_empty() {
        terminal.write("no way out was found within the budget\n");
    }
    report.set("ways_out", entries);
    Ok(())
}

fn mark(is_confirmed: bool) -> &'static str {
    if is_confirmed { "confirmed" } else { "not confirmed" }
}

fn of_conflict(number: usize, Conflict { causes, reason, resources, confirmed, .. }: &Conflict) -> String {
    let name = |cause: &Cause| if let Cause::Disabled { resource, .. } = cause { Some(resource.clone()) } else { None };
    let (faults, others): (Vec<_>, Vec<_>) = causes.iter().partition(|cause| name(cause).is_some());
    let disabled = (!faults.is_empty()).then(|| format!("disabled: {}", sample(faults.into_iter().filter_map(name))));
    let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let sites =
        if resources.is_empty() { String::new() } else { format!("\n  the sites for them: {}", sample(resources)) };
    format!(
        "conflict {number}, {}{reason}{}{sites}\n",
        mark(*confirmed),
        listed(others.iter().map(ToString::to_string).chain(disabled))
    )
}

fn of_way(number: usize, way: &WayOut, [constraints, fabric, mapping]: &[Option<PathBuf>; 3]) -> String {
    let growth = way.fabric.as_ref().map(|_| format!(", an estimated {:+.2}% of hardware", 100.0 * way.growth));
    let growth = Some(growth.unwrap_or_default() + if way.is_minimal { "" } else { "; fewer steps may do" });
    let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let flags = [("--constraints", constraints), ("--fabric", fabric)].into_iter();
    let flags = flags.filter_map(|(flag, path)| Some(format!("{flag} {}", quoted(&path.as_ref()?.to_string_lossy()))));
    let flags = Vec::from_iter(flags.chain(way.enabled.iter().map(|name| format!("--enable {}", quoted(name)))));
    let usage = (!flags.is_empty()).then(|| format!("\n  with: {}", flags.join(" ")));
    let proof = mapping.as_ref().map(|path| format!("\n  mapped in: {}", path.display()));
    let [growth, usage, proof] = [growth, usage, proof].map(Option::unwrap_or_default);
    format!(
        "way out {number}, {}{growth}{}{usage}{proof}\n",
        mark(way.mapping.is_some()),
        listed(way.steps.iter().cloned())
    )
}

/// Writes its constraints, fabric and mapping, under the first name from `number` on that would replace nothing else.
fn save(way: &WayOut, folder: &Path, number: usize) -> Result<[Option<PathBuf>; 3], Error> {
    make_folder(folder)?;
    let contents = [
        ("toml", way.constraints.as_ref().map(|set| set.text().to_owned())),
        ("mlir", way.fabric.as_ref().map(|fabric| print_mlir(fabric, Form::Custom))),
        ("json", way.mapping.as_ref().map(|mapping| mapping.to_json())),
    ];
    let path = |again: usize, extension| match again {
        1 => folder.join(format!("{number}.{extension}")),
        _ => folder.join(format!("{number}-{again}.{extension}")),
    };
    let is_free = |&again: &usize| {
        contents.iter().all(|(extension, text)| {
            !path(again, extension).exists() || read_text(&path(again, extension)).ok() == *text
        })
    };
    let again = (1..).find(is_free).unwrap_or(1);
    write_together(contents.iter().filter_map(|(extension, text)| Some((path(again, extension), text.as_ref()?))))?;
    Ok(contents.each_ref().map(|(extension, text)| text.as_ref().map(|_| path(again, extension))))
}
