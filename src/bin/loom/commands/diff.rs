//! `loom diff`.

use std::path::Path;

use loom::{Artifact, Difference, Error, Fabric, Mapping};

use crate::paths::is_json;
use crate::report::Report;
use crate::terminal::Terminal;

enum Side {
    Mapping(Box<Mapping>),
    Fabric(Fabric),
}

impl Side {
    fn read(description: &str) -> Result<Self, Error> {
        let path = Path::new(description);
        if !is_json(path) && !loom::system::is_package(path) {
            return loom::read_hardware(description).map(Self::Fabric);
        }
        Ok(match loom::read_artifact(path)? {
            Artifact::Mapping(mapping) => Self::Mapping(Box::new(mapping)),
            other => Self::Fabric(other.subject().1.clone()),
        })
    }

    fn fabric(&self) -> &Fabric {
        match self {
            Self::Mapping(mapping) => &mapping.fabric,
            Self::Fabric(fabric) => fabric,
        }
    }
}

/// Prints the difference, and gives the report's message.
pub(super) fn diff(a: &str, b: &str, terminal: &Terminal, report: &mut Report) -> Result<String, Error> {
    ["same", "difference"].into_iter().for_each(|key| report.set(key, ()));
    let (subjects, difference) = match (Side::read(a)?, Side::read(b)?) {
        (Side::Mapping(before), Side::Mapping(after)) => ("mappings", Difference::of_mappings(&before, &after)),
        (before, after) => ("fabrics", Difference::of_fabrics(before.fabric(), after.fabric())),
    };
    report.set("same", difference.is_empty());
    report.set("difference", &difference);
    let message = format!("the {subjects} {}", if difference.is_empty() { "are the same" } else { "differ" });
    terminal.print(&if difference.is_empty() { format!("{message}\n") } else { format!("{difference}\n") })?;
    Ok(message)
}
