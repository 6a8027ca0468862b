//! Taking needless changes back, by CP-SAT over a region around each, where no relaxation has shown the least.

use std::collections::BTreeSet;

use loom_encoders::{Freedom, Joint, Region};
use loom_model::Solution;
use loom_model::problem::{Covered, JunctionId, NetId, TaskId};
use loom_solvers::{Clauses, cp};

use super::Mender;
use crate::search::stages::Search;

const REGIONS: usize = 24;
/// The size of a region, and the work for solving it.
const RADIUS: u8 = 3;
const TASKS: usize = 6;
const FREEDOM: Freedom = Freedom { stride: 6, span: 4, detour: 4, tags: 4 };
const WORK: usize = 3_000;
/// In hops.
const MOVE: u32 = 2_000;
const REROUTE: u32 = 50;

impl Mender<'_> {
    pub(super) fn polish(&mut self) {
        let (ground, settings) = (self.ground, self.ground.solver.settings);
        let Some(best) = self.best.as_ref().filter(|_| !self.is_done()) else { return };
        let cover = best.solution.cover.clone();
        self.put_routes_back();
        if !settings.has_solvers() {
            return;
        }
        ground.under(&cover, |covered, search| {
            let mut visited = BTreeSet::new();
            while !self.is_done() && !settings.stop.is_due() && visited.len() < settings.scaled(REGIONS) {
                let Some(best) = &self.best else { return };
                let Some(centre) = self.changed_places(&best.solution).find(|&it| visited.insert(it)) else { return };
                search.report("polish", visited.len(), settings.scaled(REGIONS));
                if let Some(proposal) = self.propose(covered, search, &covered.cover(&best.solution), centre) {
                    self.offer(covered.uncover(&proposal));
                    self.put_routes_back();
                }
            }
        });
    }

    fn put_routes_back(&mut self) {
        for net in self.ground.problem.nets.ids() {
            let changed = self.best.as_ref().filter(|best| !self.former.is_kept(net, &best.solution));
            if let Some(mut solution) = changed.map(|best| best.solution.clone())
                && self.put_back(self.ground.problem, &mut solution, net)
            {
                self.offer(solution);
            }
        }
    }

    /// Where tasks have left, and then where the nets begin that need not have been rerouted for their ends' sake.
    fn changed_places<'s>(&'s self, solution: &'s Solution) -> impl Iterator<Item = JunctionId> + 's {
        let (problem, former) = (self.ground.problem, self.former);
        let seats = former.solution.placement.iter().zip(solution.placement.iter());
        let left =
            seats.filter_map(|(&old, &new)| old.filter(|&old| Some(old) != new && problem.sites[old].capacity > 0));
        let displaced = problem
            .nets
            .ids()
            .filter(|&it| !former.is_kept(it, solution) && former.still_serves(problem, it, solution));
        let middle = |net: NetId| former.solution.routes[net].get(former.solution.routes[net].len() / 2);
        left.map(|site| problem.sites[site].input(0))
            .chain(displaced.filter_map(middle).map(|it| problem.resources[it.resource].from))
    }

    fn propose(&self, covered: &Covered, search: &Search, current: &Solution, centre: JunctionId) -> Option<Solution> {
        let (survey, problem, former) = (search.survey, &covered.problem, self.former);
        let homes = covered.cover(&former.solution).placement;
        let window = Region::around(survey, current, centre, RADIUS, FREEDOM);
        let remoteness = |task: TaskId| {
            let sites = [homes[task], current.placement[task]].into_iter().flatten();
            sites.map(|site| survey.distance(centre, problem.sites[site].input(0))).min()
        };
        let is_astray = |&task: &TaskId| homes[task] != current.placement[task] && remoteness(task) <= Some(RADIUS);
        let mut tasks = Vec::from_iter(problem.tasks.ids().filter(is_astray));
        tasks.sort_by_key(|&task| remoteness(task));
        tasks.truncate(TASKS);
        let mut region = window.freeing(survey, tasks);
        let crosses =
            |net: NetId| current.routes[net].iter().any(|hop| region.window[problem.resources[hop.resource].from]);
        let rerouted = problem.nets.ids().filter(|&net| !former.is_kept(net, current) && crosses(net));
        region.nets = BTreeSet::from_iter(rerouted.chain(region.nets.iter().copied())).into_iter().collect();

        let mut model = cp::Model::default();
        let joint = Joint::encode(&mut model, survey, current, &region);
        let mut costs = Vec::from_iter(joint.hops().map(|(.., uses)| (uses, 1)));
        costs.extend(region.tasks.iter().filter_map(|&task| Some((!joint.puts(task, homes[task]?)?, MOVE))));
        for &net in &region.nets {
            let old = &former.solution.routes[net];
            let is_old = |&(other, resource, _): &_| other == net && old.iter().any(|hop| hop.resource == resource);
            let hops = Vec::from_iter(joint.hops().filter(is_old).map(|(.., uses)| uses));
            if hops.len() == old.len() {
                let is_kept = model.variable(former.is_kept(net, current));
                hops.into_iter().for_each(|uses| model.clause([!is_kept, uses]));
                costs.push((!is_kept, REROUTE));
            }
        }
        model.minimise(&costs, search.settings.budget(WORK)).solution().map(|assignment| joint.decode(&assignment))
    }
}
