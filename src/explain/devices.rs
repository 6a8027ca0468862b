//! The ways out on a tile array, which cannot be edited: another device, or herds that are turned.

use loom_model::tiles::{Design, Herd, Role};

use super::WayOut;
use super::plans::Planner;
use crate::Job;

impl Planner<'_> {
    /// The device with the fewest cores that will do, the job's own family first; and the herds that do not fit, turned.
    pub(super) fn on_tile_arrays(&self) -> Vec<WayOut> {
        let (job, name) = (&self.job, &self.job.fabric.name);
        let Some((device, design)) = job.fabric.device.as_deref().zip(job.graph.design.as_deref()) else {
            return Vec::new();
        };
        if design.actors.iter().any(|it| matches!(it.role, Role::Tile(_))) {
            return Vec::new();
        }
        let way = |job: Job, steps| {
            let way = self.confirmed(job, WayOut { steps, is_minimal: true, ..WayOut::default() })?;
            way.mapping.is_some().then_some(WayOut { fabric: None, growth: 0.0, ..way })
        };
        let mut others = loom_fabric::device_names();
        others.retain(|other| other != name);
        others.sort_by_key(|other| other.split('_').next() != name.split('_').next());
        let larger = others.into_iter().find_map(|other| {
            let fabric = loom_fabric::elaborate(&other).ok()?;
            way(Job { fabric, ..job.clone() }, vec![format!("use --fabric {other}")])
        });

        let (mut turned, mut steps) = (Design::clone(design), Vec::new());
        for herd in turned.herds.iter_mut().filter(|herd| herd.origins(device).next().is_none()) {
            let (width, height) = herd.size();
            let columns = (0..height as usize).map(|row| herd.columns.iter().map(|it| it[row]).collect()).collect();
            steps.push(format!("make the herd `{}` {height}x{width}, instead of {width}x{height}", herd.name));
            *herd = Herd { name: herd.name.clone(), columns };
        }
        let graph = turned.into_graph(job.graph.name.clone()).ok().filter(|_| !steps.is_empty());
        larger.into_iter().chain(graph.and_then(|graph| way(Job { graph, ..job.clone() }, steps))).collect()
    }
}
