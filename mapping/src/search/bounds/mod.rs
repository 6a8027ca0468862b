//! Counting bounds. They refute in milliseconds what would take SAT exponential time.

mod cuts;
mod flow;

use std::collections::{BTreeMap, BTreeSet};

use loom_encoders::{Bans, Domains};
use loom_model::problem::{End, KindId, NetId, Part, SiteId, TaskId};
use loom_model::{IdVec, Problem, Refutation};

use self::flow::{Flow, cut_among_pinned};

/// A count that holds under every cover, if one refutes the problem.
pub(crate) fn refute(problem: &Problem) -> Option<Refutation> {
    let domains = Domains::new(problem);
    // Of the tasks that might share a seat only one can be counted, and that with the fewest sites counts most.
    let (mut counted, mut absorbed) = (Vec::new(), BTreeSet::new());
    let mut tasks = by_scarcity(problem, &domains);
    tasks.sort_by_key(|&task| (domains.of(task).len(), problem.sites_of(task).is_empty()));
    for task in tasks {
        if !absorbed.contains(&task) {
            absorbed
                .extend(problem.fusions.iter().filter(|it| it.tasks.contains(&task)).flat_map(|it| it.tasks.clone()));
            counted.push(task);
        }
    }
    let met = match_tasks_to_sites(problem, &domains, &counted).err();
    met.map(|met| hall_set(problem, &domains, &counted, &met))
        .or_else(|| cuts::refute(problem))
        .or_else(|| narrow_cut(problem))
        .or_else(|| small_islands(problem))
        .or_else(|| cut_among_pinned(problem))
}

fn small_islands(problem: &Problem) -> Option<Refutation> {
    let largest = problem.joined_tasks().into_iter().max_by_key(Vec::len).filter(|tasks| tasks.len() > 1)?;
    Some(Refutation::Island { task: largest[0] }).filter(|it| problem.islands().len() > 1 && it.check(problem).is_ok())
}

/// Two tasks that a rule wants nearer than any of their sites are. A relaxation would need a wide zone to see it.
pub(crate) fn out_of_reach(problem: &Problem) -> Option<Part> {
    let bans = Bans::new(problem);
    let pes = |task| BTreeSet::from_iter(problem.sites_in_any_cover(task).into_iter().map(|it| problem.sites[it].pe));
    match bans.together.iter().find(|&&(a, b)| pes(a).is_disjoint(&pes(b))) {
        Some(&(a, b)) => Some(Part { tasks: [a, b].into(), connections: BTreeSet::new(), ..problem.demands() }),
        None => too_many_hops(problem, &bans),
    }
}

fn too_many_hops(problem: &Problem, bans: &Bans) -> Option<Part> {
    let leaving = problem.resources_by(|resource| resource.from);
    let fused = BTreeSet::from_iter(problem.fusions.iter().flat_map(|fusion| fusion.inside.iter().copied()));
    problem.nets.entries().find_map(|(id, net)| {
        let sites = |end: End| problem.sites_in_any_cover(end.task).into_iter().map(|site| &problem.sites[site]);
        let (limit, mut reached) = (bans.most_hops[id]?, problem.junctions.filled(false));
        let mut front = Vec::from_iter(sites(net.source).map(|site| site.output(net.source.pin)));
        for _ in 0..=limit.min(problem.junctions.len() as u32) {
            front.retain(|&junction| !std::mem::replace(&mut reached[junction], true));
            let exits = front.iter().flat_map(|&junction| &leaving[junction]);
            let open = exits.filter(|&&exit| problem.resources[exit].room() > 0 && !bans.bar(id, exit));
            front = open.map(|&exit| problem.resources[exit].to).collect();
        }
        let mut routed = net.sinks.iter().filter(|sink| !fused.contains(&(id, sink.task)));
        let sink = routed.find(|&&sink| sites(sink).all(|site| !reached[site.input(sink.pin)]))?.task;
        Some(Part { tasks: [net.source.task, sink].into(), connections: [(id, sink)].into(), ..problem.demands() })
    })
}

/// A site for each task of a problem whose cover is fixed, within capacities and port degrees, unless a count refutes it.
pub(crate) fn seat(problem: &Problem, domains: &Domains) -> Option<IdVec<TaskId, SiteId>> {
    let seating = match_tasks_to_sites(problem, domains, &by_scarcity(problem, domains)).ok()?;
    narrow_cut(problem).is_none().then(|| seating.iter().flatten().copied().collect())
}

fn by_scarcity(problem: &Problem, domains: &Domains) -> Vec<TaskId> {
    let mut tasks = Vec::from_iter(problem.tasks.ids());
    tasks.sort_by_key(|&task| domains.of(task).len());
    tasks
}

/// Augmenting paths. When none is left for a task, those that the search met form a Hall set.
fn match_tasks_to_sites(
    problem: &Problem,
    domains: &Domains,
    tasks: &[TaskId],
) -> Result<IdVec<TaskId, Option<SiteId>>, Vec<TaskId>> {
    let mut tenants = problem.sites.filled(Vec::<TaskId>::new());
    let mut seating = problem.tasks.filled(None::<SiteId>);
    for &newcomer in tasks {
        let mut claimant = problem.sites.filled(None::<TaskId>);
        let mut met = vec![newcomer];
        let mut next = 0;
        let mut vacancy = 'search: loop {
            let Some(&task) = met.get(next) else { return Err(met) };
            next += 1;
            for &site in domains.of(task) {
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
    Ok(seating)
}

/// Takes in every task that competes for the same sites, so that the count shows the whole shortage. A task that fits
/// nowhere is a cause by itself.
fn hall_set(problem: &Problem, domains: &Domains, counted: &[TaskId], met: &[TaskId]) -> Refutation {
    let sites: BTreeSet<_> = met.iter().flat_map(|&task| domains.of(task)).collect();
    let kind = |task: TaskId| problem.tasks[task].kind;
    let competes = |&task: &TaskId| match problem.sites_of(met[0]) {
        [] if sites.is_empty() => kind(task) == kind(met[0]) && domains.of(task).is_empty(),
        _ if sites.is_empty() => task == met[0],
        _ => domains.of(task).iter().all(|site| sites.contains(site)),
    };
    Refutation::Hall { tasks: BTreeSet::from_iter(counted.iter().copied().filter(competes)).into_iter().collect() }
}

/// For each two kinds of end, compares the nets from one to the other with the flow between their junctions. Tasks that
/// might fuse are left out.
fn narrow_cut(problem: &Problem) -> Option<Refutation> {
    let fusible = BTreeSet::from_iter(problem.fusions.iter().flat_map(|fusion| &fusion.tasks));
    let kind = |end: &End| (!fusible.contains(&end.task)).then_some((problem.tasks[end.task].kind, end.pin));
    let mut traffic = BTreeMap::<[(KindId, u8); 2], BTreeSet<NetId>>::new();
    for (id, net, source) in problem.nets.entries().filter_map(|(id, net)| Some((id, net, kind(&net.source)?))) {
        for sink in BTreeSet::from_iter(net.sinks.iter().filter_map(kind)) {
            traffic.entry([source, sink]).or_default().insert(problem.party(id));
        }
    }
    let sites = |kind: KindId| problem.kinds[kind].sites.iter().map(|&site| &problem.sites[site]);
    traffic.into_iter().find_map(|([(from, output), (to, input)], parties)| {
        let sources = BTreeSet::from_iter(sites(from).map(|site| site.output(output)));
        let sinks = BTreeSet::from_iter(sites(to).map(|site| site.input(input)));
        let mut flow = sources.is_disjoint(&sinks).then(|| Flow::new(problem))?;
        let junctions = parties.iter().find_map(|_| flow.push(&sources, &sinks).err())?;
        Some(Refutation::Cut { junctions })
    })
}
