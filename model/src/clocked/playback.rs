//! A second check of a schedule, which shares no reasoning with the first: the array is configured and run.
//!
//! A context knows nothing of nets or iterations. It says only what drives each resource and each operand in its slot.
//! Each result is labelled with its task and iteration, and each operand has to receive the right label.

use std::collections::HashMap;

use super::{Clocking, Passage, Read, Timetable};
use crate::problem::{Hop, JunctionId, NetId, ResourceId, SiteId, TaskId};
use crate::{IdVec, Problem, Solution, Violation};

/// The result of a task in an iteration.
type Value = (TaskId, i64);

#[derive(Clone, Copy)]
enum Driver {
    Results(SiteId),
    Resource(ResourceId),
    /// The entry that a site's register file has for a task.
    File(SiteId, TaskId),
}

#[derive(Clone, Default)]
struct Context {
    /// Each with its site and its first cycle.
    tasks: Vec<(TaskId, SiteId, i64)>,
    drivers: HashMap<ResourceId, Driver>,
    operands: Vec<(NetId, Read, Option<Driver>)>,
}

struct Array<'a> {
    clocking: &'a Clocking,
    results: IdVec<SiteId, Option<Value>>,
    files: HashMap<(SiteId, TaskId), Value>,
    registers: HashMap<ResourceId, Value>,
}

impl Problem {
    /// Runs a clocked solution until it is in its steady state, and then for one more iteration. Says which operands
    /// receive the wrong values in that one.
    pub fn play_back(&self, solution: &Solution) -> Vec<Violation> {
        let Some((clocking, timetable)) = self.timed(solution) else { return Vec::new() };
        let (contexts, ii) = (self.contexts(solution, clocking, timetable), i64::from(timetable.ii));
        let slowest = clocking.latencies.iter().max().map_or(0, |&it| i64::from(it));
        let warm = slowest + 2 * ii + solution.routes.iter().map(Vec::len).max().unwrap_or(0) as i64;
        let (files, registers) = Default::default();
        let mut array = Array { clocking, results: self.sites.filled(None), files, registers };
        let (mut under_way, mut found) = (HashMap::<i64, Vec<(SiteId, Value)>>::new(), Vec::new());
        for cycle in 0..warm + ii {
            let context = &contexts[timetable.slot(cycle) as usize];
            array.land(under_way.remove(&cycle).unwrap_or_default());
            for &(net, read, driver) in context.operands.iter().filter(|_| cycle >= warm) {
                let iteration = (cycle - timetable.cycle(read.task).unwrap_or(0)) / ii;
                let received = driver.and_then(|driver| array.value(context, driver));
                if received != Some((self.nets[net].source.task, iteration - i64::from(read.lag))) {
                    let received = received.map_or("nothing".into(), |(task, its)| {
                        format!("`{}` at distance {}", self.tasks[task].name, iteration - its)
                    });
                    let (net, sink) = (self.nets[net].name.clone(), self.tasks[read.task].name.clone());
                    found.push(Violation::WrongValue { net, sink, lag: read.lag, received });
                }
            }
            for &(task, site, first) in &context.tasks {
                let landing = under_way.entry(cycle + i64::from(clocking.latencies[site])).or_default();
                landing.push((site, (task, (cycle - first) / ii)));
            }
            array.latch(context);
        }
        found
    }

    fn contexts(&self, solution: &Solution, clocking: &Clocking, timetable: &Timetable) -> Vec<Context> {
        let mut contexts = vec![Context::default(); timetable.ii as usize];
        let seat = |task: TaskId| solution.placement[task].zip(timetable.cycle(task));
        for (task, (site, cycle)) in self.tasks.ids().filter_map(|task| Some((task, seat(task)?))) {
            contexts[timetable.slot(cycle) as usize].tasks.push((task, site, cycle));
        }
        for (id, net) in self.nets.entries() {
            let (route, Some((site, fired))) = (&solution.routes[id], seat(net.source.task)) else { continue };
            let as_driver = |hop: &Hop| match clocking.passages[hop.resource] {
                Passage::File(site) => Driver::File(site, net.source.task),
                Passage::Idle(site) => Driver::Results(site),
                _ => Driver::Resource(hop.resource),
            };
            let landing = (self.sites[site].output(0), i64::from(clocking.latencies[site]), Driver::Results(site));
            let ends = route.iter().map(|hop| {
                let age = hop.age() + i64::from(clocking.passages[hop.resource].delay());
                (self.resources[hop.resource].to, age, as_driver(hop))
            });
            let ends = Vec::from_iter([landing].into_iter().chain(ends));
            // What is there in the same slot is all that hardware can select, whatever its age.
            let driver_at = |junction: JunctionId, age: i64| {
                let there = ends.iter().filter(|it| it.0 == junction && timetable.slot(it.1 - age) == 0);
                there.min_by_key(|it| (it.1 - age).abs()).map(|it| it.2)
            };
            for hop in route {
                let holds = hop.tag.and_then(|age| age.checked_sub(1)).is_some_and(|age| {
                    clocking.passages[hop.resource] == Passage::Register
                        && route.contains(&Hop::aged(hop.resource, age))
                });
                let driver = holds.then(|| as_driver(hop)).or(driver_at(self.resources[hop.resource].from, hop.age()));
                contexts[timetable.slot(fired + hop.age()) as usize]
                    .drivers
                    .extend(driver.map(|it| (hop.resource, it)));
            }
            for (&read, (site, cycle)) in clocking.reads[id].iter().filter_map(|it| Some((it, seat(it.task)?))) {
                let age = timetable.age(net.source.task, read).unwrap_or(0);
                let driver = driver_at(self.sites[site].input(0), age);
                contexts[timetable.slot(cycle) as usize].operands.push((id, read, driver));
            }
        }
        contexts
    }
}

impl Array<'_> {
    fn land(&mut self, results: Vec<(SiteId, Value)>) {
        let Clocking { first, passages, .. } = self.clocking;
        for site in first.ids().filter(|&site| first[site].iter().all(|&it| passages[it] != Passage::Idle(site))) {
            self.results[site] = None;
        }
        for (site, value) in results {
            self.results[site] = Some(value);
            self.files.insert((site, value.0), value);
        }
    }

    /// Nothing comes over more links than a cycle allows, or round a ring of wires.
    fn value(&self, context: &Context, mut driver: Driver) -> Option<Value> {
        let mut links_left = self.clocking.links_per_cycle;
        for _ in 0..=context.drivers.len() {
            let resource = match driver {
                Driver::Results(site) => return self.results[site],
                Driver::File(site, task) => return self.files.get(&(site, task)).copied(),
                Driver::Resource(resource) => resource,
            };
            match self.clocking.passages[resource] {
                Passage::Register => return self.registers.get(&resource).copied(),
                passage => links_left = links_left.checked_sub(passage.is_link().into())?,
            }
            driver = *context.drivers.get(&resource)?;
        }
        None
    }

    fn latch(&mut self, context: &Context) {
        let written = context.drivers.iter().filter(|(it, _)| self.clocking.passages[**it] == Passage::Register);
        self.registers = written.filter_map(|(&it, &driver)| Some((it, self.value(context, driver)?))).collect();
    }
}
