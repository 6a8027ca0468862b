//! The steps that might mend a conflict. Each remedy is generous, and is cut down once it is seen to work.

use std::collections::{BTreeSet, HashSet, VecDeque};

use loom_fabric::edits::{self, Edit};
use loom_mapping::{Cause, Conflict};
use loom_model::constraints::ClauseId;
use loom_model::fabric::{Body, ComponentId};
use loom_model::problem::{JunctionId, RuleId, SiteId, TaskId};
use loom_model::{Elastic, Id, IdVec, Problem, Refutation};

use super::node;

/// The clauses of a conflict that are each offered for dropping.
const CLAUSES: usize = 4;
/// The sites that are looked at for the most central.
const CENTRES: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Drop(ClauseId),
    Enable(String),
    Add(Edit),
}

impl Step {
    /// The step that takes a rule away.
    pub(super) fn dropping(elastic: &Elastic, rule: RuleId) -> Option<Self> {
        let clause = elastic.problem.rules[rule].clause?;
        Some(match clause.index().checked_sub(elastic.constraints.len()) {
            Some(position) => Self::Enable(elastic.disabled.get(position)?.clone()),
            None => Self::Drop(clause),
        })
    }
}

/// Remedies in a fixed order of kinds, each empty if its kind cannot help. The latest clauses come first.
pub(super) fn remedies(elastic: &Elastic, conflict: &Conflict) -> Vec<Vec<Step>> {
    let rules =
        conflict.causes.iter().rev().filter_map(|it| if let Cause::Rule(rule) = it { Some(*rule) } else { None });
    let mut all =
        Vec::from_iter(rules.filter_map(|rule| Step::dropping(elastic, rule)).take(CLAUSES).map(|it| vec![it]));
    all.resize(CLAUSES, Vec::new());
    let has_routes = !conflict.part.connections.is_empty();
    let hardware = match &conflict.proof {
        _ if elastic.fabric.system.is_some() || elastic.fabric.device.is_some() => Default::default(),
        Some((Refutation::Interval { .. } | Refutation::Period, _)) => Default::default(),
        Some((Refutation::Hall { tasks }, _)) if !has_routes => more_seats(elastic, tasks, &conflict.sites),
        _ => more_ways(elastic, conflict),
    };
    all.into_iter().chain(hardware.map(|edits| edits.into_iter().map(Step::Add).collect())).collect()
}

fn name(elastic: &Elastic, component: ComponentId) -> String {
    elastic.fabric.components[component].name.clone()
}

/// Rows, units or copies, twice as many as there are tasks too many.
fn more_seats(elastic: &Elastic, tasks: &[TaskId], sites: &[SiteId]) -> [Vec<Edit>; 4] {
    let (problem, fabric) = (&elastic.problem, elastic.fabric);
    let room: usize = sites.iter().map(|&site| problem.sites[site].capacity as usize).sum();
    let wanted = 2 * tasks.len().saturating_sub(room).max(1);
    let able = Vec::from_iter(match sites {
        [] => tasks.iter().flat_map(|&task| problem.sites_in_any_cover(task)).collect(),
        _ => BTreeSet::from_iter(sites.iter().copied()),
    });
    let enough =
        |sites: Vec<SiteId>| sites.into_iter().map(|site| name(elastic, elastic.component(site))).cycle().take(wanted);
    let temporal = able.iter().copied().filter(|&site| elastic.rows(site).is_some()).collect();
    let copyable = able.iter().copied().filter(|&site| *fabric.body(elastic.component(site)) != Body::Host).collect();

    // The PEs with the most units are the likeliest to have the ports for another.
    let units =
        |&site: &SiteId| if let Body::Pe(pe) = fabric.body(elastic.component(site)) { pe.units.len() } else { 0 };
    let mut others = Vec::from_iter(problem.sites.ids().filter(|site| !able.contains(site) && units(site) > 0));
    others.sort_by_key(|site| std::cmp::Reverse((fabric.part(elastic.component(*site)).inputs.len(), units(site))));
    let mut seen = HashSet::new();
    let ops = Vec::from_iter(tasks.iter().map(|&task| node(elastic, task).op).filter(|&op| seen.insert(op)));
    let new_units = others
        .into_iter()
        .take(wanted)
        .flat_map(|site| ops.iter().map(move |&op| Edit::Unit { pe: name(elastic, elastic.component(site)), op }));
    [
        enough(temporal).map(|component| Edit::Rows { component, count: 1 }).collect(),
        new_units.filter(|edit| edits::apply(fabric, std::slice::from_ref(edit)).is_ok()).collect(),
        enough(copyable).map(|component| Edit::Twin { component }).collect(),
        Vec::new(),
    ]
}

/// A row in every table, a tag bit, a lane beside every link, or copies of the PEs that the conflict's ops can use.
fn more_ways(elastic: &Elastic, conflict: &Conflict) -> [Vec<Edit>; 4] {
    let (problem, fabric) = (&elastic.problem, elastic.fabric);
    let temporal =
        problem.sites.ids().filter(|&it| elastic.rows(it).is_some()).map(|it| name(elastic, elastic.component(it)));
    let rows = problem.tables.iter().map(|table| table.name.clone()).chain(temporal);
    let has_tags = problem.resources.iter().any(|resource| resource.tags.is_some());

    let mut bundles = HashSet::new();
    let links =
        problem.resources.entries().filter(|&(id, it)| elastic.joins_switches(id) && bundles.insert((it.from, it.to)));
    let scarcest = conflict.part.tasks.iter().map(|&task| problem.sites_in_any_cover(task)).min_by_key(BTreeSet::len);
    let (mut links, mut sites) = (Vec::from_iter(links), Vec::from_iter(scarcest.into_iter().flatten()));
    // A remedy is cut down from its end, so what is nearest to the likeliest seat comes first.
    let remoteness = remoteness(problem, &sites);
    links.sort_by_key(|(_, link)| remoteness[link.to]);
    sites.sort_by_key(|&site| remoteness[problem.sites[site].input(0)]);
    let copies = sites.into_iter().map(|site| elastic.component(site)).filter(|&it| *fabric.body(it) != Body::Host);
    [
        rows.map(|component| Edit::Rows { component, count: 1 }).collect(),
        Vec::from_iter(has_tags.then_some(Edit::TagBit)),
        links.into_iter().map(|(_, link)| Edit::Lane { link: link.name.clone() }).collect(),
        copies.map(|component| Edit::Twin { component: name(elastic, component) }).collect(),
    ]
}

/// The hops to each junction from the most central of some sites: the one whose farthest junction is nearest.
fn remoteness(problem: &Problem, sites: &[SiteId]) -> IdVec<JunctionId, u32> {
    let leaving = problem.resources_by(|resource| resource.from);
    let from = |site: &SiteId| {
        let (mut hops, mut open) =
            (problem.junctions.filled(u32::MAX), VecDeque::from([(problem.sites[*site].output(0), 0)]));
        while let Some((junction, count)) = open.pop_front() {
            if count < hops[junction] {
                hops[junction] = count;
                open.extend(leaving[junction].iter().map(|&it| (problem.resources[it].to, count + 1)));
            }
        }
        hops
    };
    let farthest = |hops: &IdVec<JunctionId, u32>| hops.iter().copied().filter(|&it| it < u32::MAX).max();
    sites.iter().take(CENTRES).map(from).min_by_key(farthest).unwrap_or_else(|| problem.junctions.filled(0))
}
