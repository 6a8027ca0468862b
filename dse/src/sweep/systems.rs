//! Points that are whole systems or tile arrays. How a program is shared out depends on the point, so each is compiled, mapped and run on
//! each, in this process. The journal keeps what was found.

use std::collections::HashSet;

use loom_mapping::{Limit, Progress};
use loom_model::Identity;
use rayon::prelude::*;

use super::{Cascade, Point};
use crate::folder::{Cache, Entry};
use crate::layout::Layout;
use crate::work::{Finding, Mapped, Origin, Stored, key_of};
use crate::{Halt, Miss, OnSystem};

/// So many runs are under way at once, and are then written to the journal.
const BATCH: usize = 8;

impl Cascade<'_> {
    pub(super) fn settle_systems(&mut self, mut points: Vec<Point>) -> Result<(), Halt> {
        let (plan, tools, space) = (self.sweep.plan, self.sweep.tools, self.space);
        let how = self.how(plan.settings.effort);
        let open = points.iter().enumerate().filter(|(_, point)| point.is_open());
        let units = open.flat_map(|(at, point)| {
            self.kernels.keys.iter().enumerate().map(move |(workload, key)| {
                (at, workload, key_of(&(key, &point.design, format!("{:?}", space.choices(&point.ranks)), how)))
            })
        });
        let units: Vec<(usize, usize, Identity)> = units.collect();
        // Two workloads, or two points, may come to the same run.
        let mut seen = HashSet::new();
        let missing =
            Vec::from_iter(units.iter().filter(|it| self.dispatcher.finding(it.2).is_none() && seen.insert(it.2)));
        for (number, batch) in missing.chunks(BATCH).enumerate() {
            (tools.on_progress)(Progress::new("sweep", number * BATCH, missing.len()));
            let cache = &self.dispatcher.folder.cache;
            let run = |&&(at, workload, key): &&(usize, usize, Identity)| {
                let (fabric, choices) = (points[at].design.build(cache)?, space.choices(&points[at].ranks));
                let finding =
                    finding(tools.compiler.run_on_system(&plan.workloads[workload], &choices, &fabric)?, cache)?;
                if plan.settings.stop.is_due() { Err(Halt::Stopped) } else { Ok(Entry { key, finding }) }
            };
            let found: Vec<Result<_, Halt>> = batch.par_iter().map(run).collect();
            found.into_iter().try_for_each(|entry| Ok::<_, Halt>(self.dispatcher.keep(entry?)?))?;
        }
        self.dispatcher.done += missing.len();
        for &(at, workload, key) in &units {
            let slot = &mut points[at].slots[workload];
            (slot.finding, slot.searched) = (self.dispatcher.finding(key).cloned(), Some(how.effort));
            self.dispatcher.asked.insert(key);
        }
        self.front = self.front_with(&points);
        self.settled.extend(points);
        Ok(())
    }
}

fn finding(ran: Result<OnSystem, Miss>, cache: &Cache) -> Result<Finding, Halt> {
    let OnSystem { mapping, cycles, explanation } = match ran {
        Ok(ran) => ran,
        Err(Miss::Infeasible { reason, .. }) => return Ok(Finding::Infeasible(reason)),
        Err(Miss::Incomplete(why)) => return Ok(why.into()),
        Err(Miss::Refused(error)) => return Ok(Finding::Incomplete(error.cause)),
    };
    let (elastic, decisions) = mapping.decisions();
    let stored = Stored { layout: cache.put(&Layout::new(&elastic, &decisions))?, graph: cache.put(&mapping.graph)? };
    Ok(Finding::Mapped(Box::new(Mapped {
        mapping: stored,
        origin: Origin::Searched,
        start: None,
        cycles: cycles as f64,
        activity: Default::default(),
        links: mapping.links(),
        ii: 0.0,
        ii_bound: 0.0,
        limit: Limit::Nothing,
        explanation,
    })))
}
