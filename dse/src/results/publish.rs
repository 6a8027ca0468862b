//! Writing the results. All are drafted before any is replaced, and results.csv comes last.

use std::fs;
use std::path::Path;

use loom_fabric::mlir::{Form, print_mlir};
use loom_mapping::Progress;
use loom_model::files::{move_into_place, write_atomically, write_together};
use loom_model::{Artifact, Dataflow, Elastic, Error, Mapping};
use rayon::prelude::*;

use super::{KernelHeading, Results, Row, Tally};
use crate::Halt;
use crate::folder::{COSTS_USED, Cache, empty_folder, remove_folder};
use crate::layout::{Lanes, Layout};
use crate::sweep::{Cascade, Point};

const SO_FAR: &str = "results.incomplete.csv";

impl Cascade<'_> {
    pub(crate) fn publish(&self, page: &dyn Fn(&Results) -> String) -> Result<Tally, Halt> {
        self.kernels.warn_of_idle_axes();
        let mut results = self.results();
        let tally = self.write(&results, page)?;
        // The results are there already if synthesis fails, or is stopped.
        if let Some(tools) = self.sweep.synthesis {
            for row in results.points.iter_mut().filter(|row| row.pareto) {
                row.synthesised = Some(self.synthesise(row, tools)?);
            }
            self.write(&results, page)?;
        }
        Ok(tally)
    }

    fn write(&self, results: &Results, page: &dyn Fn(&Results) -> String) -> Result<Tally, Halt> {
        (self.sweep.tools.on_progress)(Progress::new("write", 0, 1));
        let folder = &self.dispatcher.folder.path;
        let front = Vec::from_iter(results.points.iter().filter(|row| row.pareto));
        let draft = folder.join("draft");
        let published =
            self.draft(&draft, results, &front, page).and_then(|names| Ok(move_into_place(&draft, folder, &names)?));
        published.and(remove_folder(&draft).map_err(Halt::from))?;
        fs::remove_file(folder.join(SO_FAR)).ok();

        let mut tally = Tally { points: results.points.len(), pareto: front.len(), ..Tally::default() };
        for row in &results.points {
            *tally.outcomes.entry(row.outcome.to_string()).or_default() += 1;
            tally.could_reach_front += usize::from(row.could_reach_front);
        }
        let units_done = self.dispatcher.done;
        Ok(Tally { units_done, units_reused: self.dispatcher.asked.len() - units_done, ..tally })
    }

    /// Gives the names of what it has written.
    fn draft(
        &self,
        draft: &Path,
        results: &Results,
        front: &[&Row],
        page: &dyn Fn(&Results) -> String,
    ) -> Result<Vec<&str>, Halt> {
        const FOLDERS: [&str; 2] = ["front", "kernels"];
        let [points, kernels] = FOLDERS.map(|name| draft.join(name));
        [draft, &points, &kernels].into_iter().try_for_each(empty_folder)?;
        let (settled, cache) = (&self.settled, &self.dispatcher.folder.cache);
        front.par_iter().try_for_each(|row| {
            let own = points.join(row.point.to_string());
            write_point(&own, &settled[row.settled], &results.kernels, cache)?;
            let synthesis = row.synthesised.iter().map(|it| (own.join("synthesis.json"), &it.report));
            Ok::<_, Halt>(write_together(synthesis)?)
        })?;
        for (at, kernel) in results.kernels.iter().enumerate() {
            write_atomically(&kernels.join(format!("{}.csv", kernel.file)), &results.kernel_table(at))?;
        }

        let mut sorted = front.to_vec();
        let figure = |row: &Row| row.figures[&results.objectives[0]].value;
        sorted.sort_by(|a, b| figure(a).total_cmp(&figure(b)));
        let files = [
            ("results.json", serde_json::to_string_pretty(results).expect("the results have only string keys") + "\n"),
            ("report.html", page(results)),
            (COSTS_USED, self.sweep.plan.costs.text.clone()),
            ("pareto.csv", results.table(sorted.into_iter())),
            ("results.csv", results.table(results.points.iter())),
        ];
        write_together(files.iter().map(|(name, text)| (draft.join(name), text)))?;
        Ok(FOLDERS.into_iter().chain(files.map(|it| it.0)).collect())
    }

    /// The rows of the waves that have ended, under a name that says so.
    pub(crate) fn publish_so_far(&self) -> Result<(), Error> {
        let results = self.results();
        write_atomically(&self.dispatcher.folder.path.join(SO_FAR), &results.table(results.points.iter()))
    }
}

/// Each mapping is verified from the text that is written.
fn write_point(folder: &Path, point: &Point, kernels: &[KernelHeading], cache: &Cache) -> Result<(), Halt> {
    let fabric = point.design.build(cache)?;
    empty_folder(folder)?;
    if fabric.device.is_none() {
        write_atomically(&folder.join("fabric.mlir"), &print_mlir(&fabric, Form::Custom))?;
    }
    for (mapped, kernel) in point.slots.iter().filter_map(|slot| slot.mapped()).zip(kernels) {
        let (graph, layout): (Dataflow, Layout) = (cache.get(mapped.mapping.graph)?, cache.get(mapped.mapping.layout)?);
        let (elastic, path) = (Elastic::new(&graph, &fabric), folder.join(format!("{}.json", kernel.file)));
        let text = Mapping::new(&elastic, &layout.lay(&elastic, &Lanes::of(&elastic.problem)).decisions).to_json();
        match Artifact::parse(&path, &text)? {
            Artifact::Mapping(read) if read.violations().is_empty() => write_atomically(&path, &text)?,
            _ => {
                return Err(Halt::Failed(format!(
                    "the stored mapping of `{}` on {} is illegal",
                    kernel.name, fabric.name
                )));
            }
        }
    }
    Ok(())
}
