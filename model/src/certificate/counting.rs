//! Counting arguments: more of something is needed than there is.

use std::collections::{BTreeMap, BTreeSet};

use super::Flaw;
use crate::problem::{End, JunctionId, Net, NetId, Ports, Problem, SiteId, TaskId};
use crate::{Id, IdVec, sample};

pub(super) fn check_hall_set(problem: &Problem, tasks: &[TaskId]) -> Result<String, Flaw> {
    let tasks = distinct(tasks, &problem.tasks)?;
    if problem.fusions.iter().any(|fusion| fusion.tasks.iter().filter(|task| tasks.contains(task)).count() > 1) {
        return Err(Flaw::Fusible);
    }
    let ports = Ports::new(problem);
    let available = room(problem, tasks.iter().flat_map(|&task| ports.sites_of(task)).collect());
    let needed = shortage(tasks.len(), available)?;

    let able = room_whatever_the_links(problem, &tasks);
    let kinds: BTreeSet<_> = tasks.iter().map(|&task| problem.kinds[problem.tasks[task].kind].name.as_str()).collect();
    let ops = format!("{} {}", Vec::from_iter(kinds).join(" or "), if needed == 1 { "op" } else { "ops" });
    let demand =
        format!("{needed} {} ({})", ops.trim_start(), sample(tasks.iter().map(|&task| &problem.tasks[task].name)));
    let supply = if problem.rules.is_empty() { "the fabric has" } else { "the constraints leave" };
    Ok(match tasks.first() {
        _ if able < needed => format!("the graph has {demand}, and {supply} room for {able}"),
        Some(&task) if needed == 1 => {
            let (name, (received, sent)) = (&problem.tasks[task].name, ports.degree(task));
            format!(
                "`{name}` receives {received} nets and sends {sent}, and no PE that can run it has the links for them"
            )
        }
        _ => format!("the graph has {demand} with many nets, and the PEs with enough links have room for {available}"),
    })
}

pub(super) fn room_whatever_the_links<'a>(problem: &Problem, tasks: impl IntoIterator<Item = &'a TaskId>) -> u64 {
    room(problem, tasks.into_iter().flat_map(|&task| problem.sites_in_any_cover(task)).collect())
}

fn room(problem: &Problem, sites: BTreeSet<SiteId>) -> u64 {
    sites.iter().map(|&site| u64::from(problem.sites[site].capacity)).sum()
}

pub(super) fn check_cut(problem: &Problem, junctions: &[JunctionId]) -> Result<String, Flaw> {
    let inside = distinct(junctions, &problem.junctions)?;
    let sites = |end: End| problem.sites_in_any_cover(end.task).into_iter().map(|site| &problem.sites[site]);
    let may_be_inside = BTreeSet::from_iter(problem.fusions.iter().flat_map(|fusion| fusion.inside.iter().copied()));
    let must_cross = |&(id, net): &(NetId, &Net)| {
        let is_outside = |&sink: &End| {
            !may_be_inside.contains(&(id, sink.task)) && sites(sink).all(|site| !inside.contains(&site.input(sink.pin)))
        };
        sites(net.source).all(|site| inside.contains(&site.output(net.source.pin))) && net.sinks.iter().any(is_outside)
    };
    let parties =
        BTreeMap::from_iter(problem.nets.entries().filter(must_cross).map(|(id, net)| (problem.party(id), net)));
    let nets = Vec::from_iter(parties.values().map(|net| &net.name));
    let exits = problem.resources.iter().filter(|exit| inside.contains(&exit.from) && !inside.contains(&exit.to));
    let available = exits.map(|exit| u64::from(exit.room())).sum();
    let needed = shortage(nets.len(), available)?;
    let region = sample(inside.iter().map(|&junction| &problem.junctions[junction].name));
    let noun = if needed == 1 { "net" } else { "nets" };
    Ok(format!("{needed} {noun} ({}) must leave {region}, and the links out carry {available}", sample(nets)))
}

pub(super) fn distinct<I: Id + Ord, T>(ids: &[I], table: &IdVec<I, T>) -> Result<BTreeSet<I>, Flaw> {
    ids.iter().map(|&id| table.get(id).map(|_| id).ok_or(Flaw::UnknownId)).collect()
}

fn shortage(needed: usize, available: u64) -> Result<u64, Flaw> {
    let needed = needed as u64;
    if needed > available { Ok(needed) } else { Err(Flaw::NoShortage { needed, available }) }
}
