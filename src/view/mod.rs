//! Drawing a fabric, a mapping, a change of mapping or a certificate as one self-contained HTML page. docs/view.md is
//! its manual.
//!
//! Rust says what there is, as JSON inside the page. The scripts in `web/` lay it out and draw it.
//!
//! ```
//! let page = loom::view::of_fabric(&loom::read_fabric("mesh:3x3,topology=torus")?);
//! assert!(page.starts_with("<!doctype html>"));
//! # Ok::<(), loom::Error>(())
//! ```

mod change;
mod html;
mod lookup;
mod netlist;
mod parts;
mod program;
mod report;
mod verdict;

use std::collections::BTreeSet;
use std::path::Path;

use loom_model::files::has_extension;
use loom_model::{Artifact, Certificate, Dataflow, Decisions, Elastic, Error, Fabric, Homes, Mapping, Place, Solution};
use serde::Serialize;

use self::change::{Change, Comparison, Side};
use self::lookup::{Lookup, Outage};
use self::netlist::Netlist;
use self::program::Program;
pub(crate) use self::report::of_sweep;
use self::verdict::Verdict;
use crate::artifacts::{read_artifact, read_hardware};
use crate::system::is_package;

/// A label and its value, as the page lists them.
type Fact = (&'static str, String);

/// All that the scripts know of one subject. A change has two. `web/page.d.ts` has the same types.
#[derive(Serialize)]
struct Page<'a> {
    #[serde(flatten)]
    verdict: Verdict,
    graph: Program<'a>,
    fabric: Netlist<'a>,
    outages: Vec<Outage>,
    change: Option<Change>,
    /// What the button that turns to it says, if it is one of a system and its modules.
    tab: Option<String>,
}

/// The page of a mapping or certificate file, or of any other fabric that [`read_fabric`](crate::read_fabric) takes.
#[doc(hidden)]
pub fn of_input(description: &str) -> Result<String, Error> {
    let path = Path::new(description);
    let is_other_file = path.is_file() && path.extension().is_some() && !has_extension(path, "mlir");
    if !has_extension(path, "json") && !is_other_file && !is_package(path) {
        let fabric = read_hardware(description)?;
        // A preset's name is that of its core too.
        let is_preset = !path.exists() && !description.contains(':');
        return Ok(of_hardware(&fabric, !is_preset));
    }
    Ok(match read_artifact(path)? {
        Artifact::Mapping(mapping) => of_mapping(&mapping),
        Artifact::Certificate(certificate) => of_certificate(&certificate),
    })
}

/// The page of a fabric with nothing on it.
pub fn of_fabric(fabric: &Fabric) -> String {
    of_hardware(fabric, true)
}

/// A system comes with each of its modules. The last subject is the one that is shown first.
fn of_hardware(fabric: &Fabric, opens_on_system: bool) -> String {
    let (graph, modules) = (Dataflow::default(), fabric.system.iter().flat_map(|system| system.modules.iter()));
    let mut subjects = Vec::from_iter(modules.chain([fabric]).map(|it| Elastic::new(&graph, it)));
    subjects.rotate_right(usize::from(!opens_on_system));
    let pages = subjects.iter().map(|elastic| {
        let name =
            if elastic.fabric.system.is_some() { "System".into() } else { format!("Core {}", elastic.fabric.name) };
        Page {
            tab: fabric.system.as_ref().map(|_| name),
            ..Page::new(elastic, &undecided(elastic), Verdict::of_fabric(elastic.fabric))
        }
    });
    html::DRAWING.around(&Vec::from_iter(pages))
}

/// The page of a mapping. One that is illegal or partial is drawn as far as its names resolve, with its violations.
pub fn of_mapping(mapping: &Mapping) -> String {
    let (elastic, decisions) = mapping.decisions();
    html::DRAWING.around(&[Page::of_mapping(mapping, &elastic, &decisions, None)])
}

/// The page of two mappings, which shows either with what differs marked. Their graphs and fabrics may differ too.
pub fn of_change(before: &Mapping, after: &Mapping) -> String {
    let ((old, old_decisions), (new, new_decisions)) = (before.decisions(), after.decisions());
    let comparison = Comparison::new(before, after, &new);
    html::DRAWING.around(&[
        Page::of_mapping(before, &old, &old_decisions, Some((&comparison, Side::Before))),
        Page::of_mapping(after, &new, &new_decisions, Some((&comparison, Side::After))),
    ])
}

/// The page of the change from one mapping file to another.
#[doc(hidden)]
pub fn of_changed_file(before: &Path, after: &Path) -> Result<String, Error> {
    let read = |path| match read_artifact(path)? {
        Artifact::Mapping(mapping) => Ok(mapping),
        Artifact::Certificate(_) => {
            Err(Error::invalid("this is a certificate, and a change is between two mappings").at(Place::file(path)))
        }
    };
    Ok(of_change(&read(before)?, &read(after)?))
}

/// The page of a certificate's graph and fabric, with what it proves or why it proves nothing.
pub fn of_certificate(certificate: &Certificate) -> String {
    let elastic = Elastic::new(&certificate.graph, &certificate.fabric);
    let verdict = Verdict::of_certificate(certificate, &elastic.problem);
    html::DRAWING.around(&[Page::new(&elastic, &undecided(&elastic), verdict)])
}

fn undecided(Elastic { graph, problem, .. }: &Elastic) -> Decisions {
    let (solution, contexts) = (Solution::empty(problem), graph.nodes.filled(None));
    Decisions {
        solution,
        contexts,
        ports: Default::default(),
        buffered: BTreeSet::new(),
        homes: Homes::default(),
        packets: Default::default(),
    }
}

impl<'a> Page<'a> {
    fn new(elastic: &'a Elastic, decisions: &Decisions, verdict: Verdict) -> Self {
        let fabric = Netlist::new(elastic, decisions);
        let circuit =
            (verdict.is_legal_mapping() && elastic.fabric.system.is_none() && elastic.fabric.device.is_none())
                .then(|| elastic.circuit(decisions).ok())
                .flatten();
        let graph = Program::new(elastic, decisions, &fabric, circuit.as_ref());
        Self { verdict, graph, fabric, outages: Vec::new(), change: None, tab: None }
    }

    fn of_mapping(
        mapping: &Mapping,
        elastic: &'a Elastic,
        decisions: &Decisions,
        change: Option<(&Comparison, Side)>,
    ) -> Self {
        let page = Self::new(elastic, decisions, Verdict::of_mapping(mapping));
        let lookup = Lookup::new(elastic, &page.fabric);
        let outages = mapping.disabled.iter().map(|name| lookup.outage(name)).collect();
        let change = change.map(|(comparison, side)| comparison.seen_from(side, &lookup));
        Self { outages, change, ..page }
    }
}
