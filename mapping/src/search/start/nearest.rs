//! Seating a few tasks among others that stay: each in turn takes the free site nearest to its neighbours.

use loom_model::Solution;
use loom_model::problem::{SiteId, TaskId};
use rand::RngExt;

use crate::search::pace::Urgency;
use crate::search::stages::{Search, Seating};
use crate::settings::Random;

/// The cost of each hop beyond a limit.
const TOO_FAR: f64 = 20.0;

/// None if some task finds no site. Up to `daring` hops of noise are added to the cost of each.
pub(super) fn seat(
    Search { survey, pace, .. }: &Search,
    solution: &Solution,
    homeless: &[TaskId],
    daring: usize,
    random: &mut Random,
) -> Option<Seating> {
    let (problem, mut placement) = (survey.problem, solution.placement.clone());
    let urgencies = Urgency::new(pace, 1.0).of_sinks(problem);
    let (mut tenants, mut peers) = (problem.sites.filled(Vec::new()), problem.sites.filled(Vec::new()));
    for (task, site) in placement.entries().filter_map(|(task, &site)| Some((task, site?))) {
        tenants[site].push(task);
        peers[problem.sites[site].issuer].push(task);
    }
    let mut scarcest_first = homeless.to_vec();
    scarcest_first.sort_by_key(|&task| survey.domains.of(task).len());
    for task in scarcest_first {
        let is_free = |&site: &SiteId| {
            let is_rival =
                |&other: &TaskId| problem.are_rivals(site, problem.tasks[task].kind, problem.tasks[other].kind);
            tenants[site].len() < problem.sites[site].capacity as usize && !tenants[site].iter().any(is_rival)
        };
        let cost = |site: SiteId| {
            let site_of =
                |other| if other == task { Some(site) } else { placement[other] }.map(|it| &problem.sites[it]);
            let turns =
                peers[problem.sites[site].issuer].iter().map(|&it| pace.task_heat[task].min(pace.task_heat[it]));
            let mut cost: f64 = turns.sum();
            for (id, net) in survey.nets_of[task].iter().map(|&net| (net, &problem.nets[net])) {
                for (sink, urgency) in net.sinks.iter().zip(&urgencies[id]) {
                    let Some((from, to)) = site_of(net.source.task).zip(site_of(sink.task)) else { continue };
                    let (from, to) = (from.output(net.source.pin), to.input(sink.pin));
                    cost += f64::from(survey.distance(from, to)) / (net.sinks.len() as f64).sqrt();
                    let excess = survey.bans.most_hops[id]
                        .map_or(0, |most| u32::from(survey.distance(from, to)).saturating_sub(most));
                    cost += TOO_FAR * f64::from(excess);
                    cost += if *urgency > 0.0 { urgency * f64::from(survey.delay(from, to)) } else { 0.0 };
                }
            }
            cost
        };
        let free = survey.domains.of(task).iter().copied().filter(is_free);
        let priced = free.map(|site| (cost(site) + 2.0 * daring as f64 * random.random::<f64>(), site));
        let (_, site) = priced.min_by(|a, b| a.0.total_cmp(&b.0))?;
        placement[task] = Some(site);
        tenants[site].push(task);
        peers[problem.sites[site].issuer].push(task);
    }
    let is_within_capacity = problem.sites.entries().all(|(id, site)| tenants[id].len() <= site.capacity as usize);
    placement.iter().copied().collect::<Option<_>>().filter(|_| is_within_capacity)
}
