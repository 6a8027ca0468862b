//! `loom verify`.

use std::path::Path;

use loom::{Artifact, Certificate, Error, Failure, Mapping, Outcome, Place};

use super::options::read_constraints;
use super::{Ending, done, tiles};
use crate::report::Report;
use crate::summary;
use crate::terminal::Terminal;

pub(super) fn verify(file: &Path, constraints: Option<&Path>, terminal: &Terminal, report: &mut Report) -> Ending {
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
        Artifact::Mapping(mapping) => check_mapping(&mapping, file, constraints, terminal, report)?,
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

/// Describes the mapping, if it is legal and meets the constraints.
fn check_mapping(
    mapping: &Mapping,
    file: &Path,
    constraints: Option<&Path>,
    terminal: &Terminal,
    report: &mut Report,
) -> Result<String, Failure> {
    let set = read_constraints(constraints, &mut Some(mapping.fabric.clone()))?;
    if let Err(error) = set.check_kernels(&[&mapping.graph.name]) {
        loom::Observer::warning(terminal, &error.reworded(|cause| format!("{cause}, so its clauses are not checked")));
    }
    let loom::Compliance { violations, unmet, .. } = loom::check(mapping, &set)?;
    let entry = |it: &loom::Violation| serde_json::json!({"rule": it.rule(), "message": it.to_string()});
    report.set("violations", Vec::from_iter(violations.iter().map(entry)));
    if violations.iter().any(|it| matches!(it, loom::Violation::Deadlock(_))) {
        report.set("progress", "refuted");
    }
    if !violations.is_empty() {
        return Err(Failure::illegal(Place::file(file), &violations));
    }
    Ok(summary::of_mapping(mapping, report) + &summary::of_wishes(&unmet, report))
}
