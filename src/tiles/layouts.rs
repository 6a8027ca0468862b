//! A layout as a constraint set, and as a mapping to repair.

use std::path::Path;

use loom_frontend::tiles::Layout;
use loom_model::{Elastic, Homes, files};

use super::program::checked;
use crate::{ConstraintSet, Error, Fabric, Job, Mapped, Mapping, Place, Settings, Silent, read_fabric};

/// `given`, or else the fabric that the layout names.
pub(super) fn platform(layout: &Layout, given: Option<&Fabric>) -> Result<Fabric, Error> {
    let name = match layout.platform.as_str() {
        "vck190" | "versal" | "xilinx" => "xcvc1902",
        "vek280" => "xcve2802",
        other => other,
    };
    let unknown = |_| {
        let error = Error::invalid(format!("the platform \"{name}\" is no device, preset or template"));
        error.at(layout.place.clone()).help("name the fabric with --fabric")
    };
    given.cloned().map_or_else(|| loom_fabric::elaborate(name).and_then(|_| read_fabric(name)).map_err(unknown), Ok)
}

/// The clauses of the layout in a file, and the fabric that they are for.
pub fn read_layout(path: &Path, fabric: Option<&Fabric>) -> Result<(ConstraintSet, Fabric), Error> {
    let layout = checked(path, &files::read_text(path)?)?.layout();
    let layout = layout.ok_or_else(|| Error::invalid("the file has no `layout.platform`").at(Place::file(path)))?;
    let fabric = platform(&layout, fabric)?;
    Ok((ConstraintSet::parse(path, &layout.clauses(fabric.device.as_deref(), false)?)?, fabric))
}

/// A mapping that meets the job's clauses; or else the partial or illegal one that has each site and link which they name.
pub fn suggested(job: &Job, settings: &Settings) -> Result<Mapping, Error> {
    if let Ok(Mapped::Verified(completed)) = job.map(settings, &Silent) {
        return Ok(completed);
    }
    let lenient = Job { drops_stale_clauses: true, ..job.clone() };
    let elastic = lenient.constrain(Elastic::new(&job.graph, &job.fabric), &Silent)?;
    let solution = loom_mapping::suggested(&elastic.problem);
    Ok(Mapping::new(&elastic, &elastic.decide(solution, Homes::new())))
}
