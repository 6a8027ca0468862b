//! The clauses of placement and of the cover.

use std::collections::BTreeSet;

use loom_model::problem::{FusionId, KindId, NetId, SiteId, TaskId};
use loom_solvers::{Clauses, Lit};

use super::{Leak, Relaxed, Seat};
use crate::common::group;

impl Relaxed<'_> {
    pub(super) fn tasks_have_seats(&mut self, model: &mut impl Clauses) {
        let (problem, mut tenants) = (self.problem, Vec::new());
        for (id, task) in problem.tasks.entries() {
            self.add_seats(model, &[id], None, task.kind, &mut tenants);
        }
        for (id, fusion) in problem.fusions.entries().filter(|(_, fusion)| !fusion.tasks.is_empty()) {
            self.add_seats(model, &fusion.tasks, Some(id), fusion.kind, &mut tenants);
        }
        self.each_task_has_one_seat(model);
        for (site, tenants) in group(tenants) {
            model.at_most(problem.sites[site].capacity, &Vec::from_iter(tenants.iter().map(|&(_, lit)| lit)));
            for (position, &(kind, lit)) in tenants.iter().enumerate().filter(|_| !problem.rivals.is_empty()) {
                let rivals = tenants[..position].iter().filter(|other| problem.are_rivals(site, kind, other.0));
                rivals.for_each(|&(_, rival)| model.clause([!lit, !rival]));
            }
        }
    }

    fn add_seats(
        &mut self,
        model: &mut impl Clauses,
        tasks: &[TaskId],
        fusion: Option<FusionId>,
        kind: KindId,
        tenants: &mut Vec<(SiteId, (KindId, Lit))>,
    ) {
        let (problem, former) = (self.problem, &self.former.solution);
        let (able, open) = (&problem.kinds[kind].sites, tasks.iter().find(|task| self.scope.tasks.contains(task)));
        let old = tasks.iter().filter_map(|&task| former.placement[task]).filter(|it| able.binary_search(it).is_ok());
        let mut sites = BTreeSet::from_iter(old);
        if open.is_some() {
            sites.extend(able.iter().filter(|&&site| self.scope.zone[problem.sites[site].input(0)]));
        }
        let was_chosen = match fusion {
            Some(fusion) => former.cover.contains(&fusion),
            None => former.cover.iter().all(|&it| !problem.fusions[it].tasks.contains(&tasks[0])),
        };
        let leak = open.filter(|_| sites.len() < able.len()).map(|&task| Leak::Elsewhere(task));
        for site in sites.into_iter().map(Some).chain(leak.map(|_| None)) {
            let is_taken = model.variable(was_chosen && site.is_some() && site == former.placement[tasks[0]]);
            tasks.iter().for_each(|&task| self.seats[task].push(Seat { site, fusion, is_taken }));
            match site {
                Some(site) => tenants.push((site, (kind, is_taken))),
                None => self.seals.extend(leak.map(|leak| (!is_taken, leak))),
            }
        }
    }

    fn each_task_has_one_seat(&mut self, model: &mut impl Clauses) {
        for task in self.problem.tasks.ids() {
            let mut choices = Vec::from_iter(self.seats[task].iter().map(|seat| seat.is_taken));
            if !self.scope.tasks.contains(&task) {
                self.away[task] = model.variable(false);
                choices.push(self.away[task]);
            }
            model.at_most(1, &choices);
            model.clause(choices);
        }
    }

    /// Whether the net reaches the sink inside this seat's fusion.
    pub(super) fn serves(&self, seat: &Seat, net: NetId, sink: TaskId) -> bool {
        seat.fusion.is_some_and(|fusion| self.problem.fusions[fusion].inside.contains(&(net, sink)))
    }

    /// The literals by which a task is on a site that the model does not name.
    pub(super) fn whereabouts_unknown(&self, task: TaskId) -> impl Iterator<Item = Lit> {
        let elsewhere = self.seats[task].iter().filter(|seat| seat.site.is_none());
        elsewhere.map(|seat| seat.is_taken).chain([self.away[task]])
    }
}
