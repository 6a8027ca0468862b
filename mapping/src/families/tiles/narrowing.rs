//! The narrower problem that one way of sharing gives the search. It can find a mapping, and proves nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use loom_model::problem::{Condition, Fact, Fusion, NetId, Site, SiteId, TaskId};
use loom_model::tiles::{Design, Direction, Needs, Role, Tap, TileKind};
use loom_model::{Elastic, Id, IdVec, Problem, Solution};

use super::sharing::Sharing;

/// The problem in which each group is a convoy, the host's ends of a group are at one shim, and the buffers in a memory are sure to fit.
pub(super) fn narrowed(elastic: &Elastic, sharing: &Sharing) -> Problem {
    let (design, mut problem) = (sharing.design, sharing.with_convoys(&elastic.problem));
    let mut fused = BTreeSet::new();
    for (group, direction) in sharing.groups().flat_map(|group| Direction::BOTH.map(|it| (group, it))) {
        let ends = group.iter().flat_map(|&net| design.streams[net].terminals()).filter(|it| it.1 == direction);
        let hosts = ends.map(|it| it.0.actor).filter(|&actor| design.actors[actor].role == Role::Host);
        let tasks = &BTreeSet::from_iter(hosts.map(|actor| TaskId::new(actor.index()))) - &fused;
        if let Some(&first) = tasks.first().filter(|_| tasks.len() > 1) {
            fused.extend(&tasks);
            let (tasks, kind) = (Vec::from_iter(tasks), problem.tasks[first].kind);
            problem.fusions.push(Fusion { tasks, kind, inside: Vec::new() });
        }
    }
    problem.narrow_kinds(|tasks, fusion, _| (fusion.is_none() && fused.contains(&tasks[0])).then(Vec::new));
    spread_buffers(elastic, design, &mut problem);
    seat_hosts_by_channel(elastic, design, &mut problem);
    problem
}

/// Each memory takes as many as it has room and channels for of the largest, or else its share. Annealing would crowd the nearest.
fn spread_buffers(elastic: &Elastic, design: &Design, problem: &mut Problem) {
    let (Some(device), needs) = (&elastic.fabric.device, design.least_needs()) else { return };
    let mut parties = BTreeMap::<_, BTreeSet<NetId>>::new();
    for (net, stream) in design.streams.entries() {
        for (terminal, way) in stream.terminals().filter(|it| it.0.tap == Tap::Channel) {
            parties.entry((terminal.actor, way)).or_default().insert(problem.nets[net].convoy.unwrap_or(net));
        }
    }
    let mut tenants = IdVec::from(vec![Vec::new(); problem.sites.len()]);
    for (actor, _) in design.actors.entries().filter(|(_, it)| matches!(it.role, Role::Buffers | Role::Queue)) {
        problem.sites_of(TaskId::new(actor.index())).iter().for_each(|&site| tenants[site].push(actor));
    }
    let memories = tenants.iter().filter(|it| !it.is_empty()).count();
    for (site, tenants) in tenants.ids().zip(tenants.iter_mut()).filter(|(site, _)| elastic.tile(*site).1 > 0) {
        let kind = device.kind(elastic.tile(site));
        tenants.sort_by_key(|&it| Reverse(needs[it].bytes));
        let demands = Direction::BOTH.map(|way| {
            let mut counts = Vec::from_iter(tenants.iter().map(|&it| parties.get(&(it, way)).map_or(0, BTreeSet::len)));
            counts.sort_by_key(|&it| Reverse(it));
            counts
        });
        let fit = |&count: &usize| {
            let has_channels =
                |counts: &Vec<usize>| counts[..count].iter().sum::<usize>() <= device.provision(kind).channels.into();
            let sum = tenants[..count].iter().map(|&it| needs[it]).sum::<Needs>();
            demands.iter().all(has_channels) && sum.excess(device, kind).is_empty()
        };
        if let Some(most) = (1..=tenants.len()).take_while(fit).last() {
            let capacity = &mut problem.sites[site].capacity;
            *capacity = (*capacity).min(most.max(tenants.len().div_ceil(memories)) as u32);
        }
    }
}

/// A shim seats as many of the host's groups as it has channels, so that placing them spreads them out. Those that receive get a
/// twin of its site, which [`without_twins`] takes back.
fn seat_hosts_by_channel(elastic: &Elastic, design: &Design, problem: &mut Problem) {
    let Some(device) = &elastic.fabric.device else { return };
    let hosts =
        design.streams.iter().flat_map(|it| it.terminals()).filter(|it| design.actors[it.0.actor].role == Role::Host);
    let hosts = BTreeMap::from_iter(hosts.map(|(terminal, way)| (TaskId::new(terminal.actor.index()), way)));
    let mut twins = BTreeMap::new();
    for site in BTreeSet::from_iter(hosts.keys().flat_map(|&task| elastic.problem.sites_of(task)).copied()) {
        problem.sites[site].capacity = device.provision(TileKind::Shim).channels.into();
        let twin = Site { issuer: SiteId::new(problem.sites.len()), ..problem.sites[site].clone() };
        twins.insert(site, problem.sites.push(twin));
    }
    let receives = |task: &TaskId| hosts.get(task) == Some(&Direction::Receive);
    let twin = |site: SiteId| twins.get(&site).copied().unwrap_or(site);
    problem.narrow_kinds(|tasks, _, sites| receives(&tasks[0]).then(|| sites.iter().copied().map(twin).collect()));
    for rule in problem.rules.iter_mut() {
        rule.condition = rule.condition.substituted(&|fact, _| match fact {
            Fact::On(task, sites) if receives(task) => Condition::Is(Fact::On(*task, sites.map(twin))),
            other => Condition::Is(other.clone()),
        });
    }
}

/// A solution of a [`narrowed`] problem, on the sites of the whole one.
pub(super) fn without_twins(whole: &Problem, narrowed: &Problem, solution: Solution) -> Solution {
    let own = |site: SiteId| if whole.sites.get(site).is_some() { site } else { narrowed.sites[site].pe };
    Solution { placement: solution.placement.map(|site| site.map(own)), ..solution }
}
