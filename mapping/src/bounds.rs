//! Counting bounds. They refute in milliseconds what would take SAT exponential time.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use loom_encoders::Survey;
use loom_model::problem::{JunctionId, KindId, ResourceId, Site, SiteId, TaskId};
use loom_model::{IdVec, Problem, Refutation};

/// Gives a site for each task that respects capacities and port degrees, or a refutation.
pub(crate) fn check(survey: &Survey) -> Result<IdVec<TaskId, SiteId>, Refutation> {
    let seating = match_tasks_to_sites(survey)?;
    narrow_cut(survey.problem).map_or(Ok(seating), Err)
}

/// Augmenting paths. When none is left for a task, those that the search met form a Hall set.
fn match_tasks_to_sites(survey: &Survey) -> Result<IdVec<TaskId, SiteId>, Refutation> {
    let problem = survey.problem;
    let mut tenants = problem.sites.filled(Vec::<TaskId>::new());
    let mut seating = problem.tasks.filled(None::<SiteId>);
    let mut order = Vec::from_iter(problem.tasks.ids());
    order.sort_by_key(|&task| survey.domain(task).len());

    for newcomer in order {
        let mut claimant = problem.sites.filled(None::<TaskId>);
        let mut met = vec![newcomer];
        let mut next = 0;
        let mut vacancy = 'search: loop {
            let Some(&task) = met.get(next) else { return Err(hall_set(survey, &met)) };
            next += 1;
            for &site in survey.domain(task) {
                if claimant[site].is_none() {
                    claimant[site] = Some(task);
                    if tenants[site].len() < problem.sites[site].capacity as usize {
                        break 'search Some(site);
                    }
                    met.extend(&tenants[site]);
                }
            }
        };
        while let Some((site, task)) = vacancy.and_then(|site| Some((site, claimant[site]?))) {
            tenants[site].push(task);
            vacancy = seating[task].replace(site);
            vacancy.inspect(|&left| tenants[left].retain(|&tenant| tenant != task));
        }
    }
    Ok(seating.iter().flatten().copied().collect())
}

/// Takes in every task that competes for the same sites, so that the count shows the whole shortage. A task that fits
/// nowhere is a cause by itself.
fn hall_set(survey: &Survey, met: &[TaskId]) -> Refutation {
    let sites: BTreeSet<_> = met.iter().flat_map(|&task| survey.domain(task)).collect();
    let kind = |task: TaskId| survey.problem.tasks[task].kind;
    let competes = |&task: &TaskId| match survey.problem.sites_of(met[0]) {
        [] => kind(task) == kind(met[0]),
        _ if sites.is_empty() => task == met[0],
        _ => survey.domain(task).iter().all(|site| sites.contains(site)),
    };
    Refutation::Hall { tasks: survey.problem.tasks.ids().filter(competes).collect() }
}

/// For each two kinds of task, compares the nets from one to the other with the flow between their sites.
fn narrow_cut(problem: &Problem) -> Option<Refutation> {
    let mut traffic = BTreeMap::<(KindId, KindId), usize>::new();
    for net in problem.nets.iter() {
        for sink_kind in BTreeSet::from_iter(net.sinks.iter().map(|&sink| problem.tasks[sink].kind)) {
            *traffic.entry((problem.tasks[net.source].kind, sink_kind)).or_default() += 1;
        }
    }
    let junctions = |kind: KindId, end: fn(&Site) -> JunctionId| {
        BTreeSet::from_iter(problem.kinds[kind].sites.iter().map(|&site| end(&problem.sites[site])))
    };
    traffic.into_iter().find_map(|((from, to), nets)| {
        let (sources, sinks) = (junctions(from, |site| site.output), junctions(to, |site| site.input));
        let junctions = sources.is_disjoint(&sinks).then(|| cut_below(problem, &sources, &sinks, nets))??;
        Some(Refutation::Cut { junctions })
    })
}

/// The source side of a cut that carries fewer than `demand` nets, if there is one.
fn cut_below(
    problem: &Problem,
    sources: &BTreeSet<JunctionId>,
    sinks: &BTreeSet<JunctionId>,
    demand: usize,
) -> Option<Vec<JunctionId>> {
    let (leaving, entering) = (problem.resources_by(|r| r.from), problem.resources_by(|r| r.to));
    let mut flow = problem.resources.filled(0);
    for _ in 0..demand {
        let mut reached_by: BTreeMap<_, Option<ResourceId>> = sources.iter().map(|&source| (source, None)).collect();
        let mut queue = VecDeque::from_iter(sources.iter().copied());
        let mut end = loop {
            let Some(junction) = queue.pop_front() else { return Some(reached_by.into_keys().collect()) };
            if sinks.contains(&junction) {
                break junction;
            }
            let forward = leaving[junction].iter().filter(|&&r| flow[r] < problem.resources[r].room());
            let backward = entering[junction].iter().filter(|&&r| flow[r] > 0);
            let steps =
                forward.map(|&r| (r, problem.resources[r].to)).chain(backward.map(|&r| (r, problem.resources[r].from)));
            for (resource, next) in steps {
                reached_by.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    Some(resource)
                });
            }
        };
        while let Some(id) = reached_by[&end] {
            let resource = &problem.resources[id];
            (flow[id], end) =
                if resource.to == end { (flow[id] + 1, resource.from) } else { (flow[id] - 1, resource.to) };
        }
    }
    None
}
