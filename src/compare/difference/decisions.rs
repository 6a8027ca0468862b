//! What two mappings decide differently.
//!
//! An op or a net that only one of them has is no change of decision: it is among the edits to the graph.

use std::collections::{BTreeSet, HashMap};

use loom_mapping::Intervals;
use loom_model::Mapping;
use serde::Serialize;

use super::{Change, Changed, Edits, Step, graphs};
use crate::compare::Carried;
use crate::compare::correspondence::{Correspondence, Names};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Decisions {
    pub(crate) ops: Edits,
    pub(super) parameters: Edits,
    /// Each name that the old mapping uses and that has changed, links named after ports among them.
    renamed: Vec<Step<String>>,
    pub(crate) moved: Vec<Moved>,
    pub(crate) rerouted: Vec<Rerouted>,
    /// By net, for the links that it has in both.
    pub(super) retagged: Vec<Changed>,
    pub(super) cover: Sets<Vec<String>>,
    /// By op, for those that have not moved. So are the ports.
    pub(super) contexts: Vec<Change>,
    pub(super) ports: Vec<Changed>,
    /// By op, and then by net for the links that it has in both.
    pub(super) cycles: Vec<Change>,
    pub(super) ages: Vec<Changed>,
    pub(super) buffers: Sets<String>,
    pub(super) arrays: Vec<Change>,
    pub(super) disabled: Sets<String>,
    pub(super) links: Step<usize>,
    /// Null for an illegal mapping.
    pub(super) ii: Step<Option<f64>>,
    /// Of mappings on systems, which have no interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) makespan: Option<Step<Option<u64>>>,
    /// A tile array has neither.
    #[serde(skip)]
    pub(super) is_timed: bool,
}

/// Each site goes by the name that its own mapping has for it, and is null where the op is not placed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Moved {
    pub(crate) op: String,
    pub(crate) from: Option<String>,
    pub(crate) to: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Rerouted {
    pub(crate) net: String,
    /// Whether it had a link that the new fabric lacks.
    pub(super) severed: bool,
    #[serde(flatten)]
    pub(crate) links: Sets<String>,
}

/// What is removed goes by its old name.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Sets<T> {
    pub(crate) added: Vec<T>,
    pub(crate) removed: Vec<T>,
}

impl<T: Clone + Ord> Sets<T> {
    fn new(before: &[T], after: &[T], image: impl Fn(&T) -> Option<T>) -> Self {
        let (images, now) = (BTreeSet::from_iter(before.iter().filter_map(&image)), BTreeSet::from_iter(after));
        Self {
            added: after.iter().filter(|it| !images.contains(it)).cloned().collect(),
            removed: before.iter().filter(|it| image(it).is_none_or(|it| !now.contains(&it))).cloned().collect(),
        }
    }

    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }
}

impl Decisions {
    pub(super) fn new(names: &Correspondence, before: &Mapping, carried: &Carried, after: &Mapping) -> Self {
        let Carried { mapping: old, homeless, severed, renamed } = carried;
        // A name that means nothing is still the same in a file that is compared with itself.
        let or_unknown = |found: Option<&str>, name: &String| {
            found.map(String::from).or_else(|| names.is_same_hardware().then(|| name.clone()))
        };
        let image = |names: &Names, name: &String| or_unknown(names.get(name).copied(), name);
        let ops = in_both(&names.ops, after.graph.nodes.iter().map(|it| it.name.clone()));
        let nets = in_both(&names.nets, after.graph.nets().into_keys().map(|port| after.graph.net_name(port)));

        let has_moved = |op: &String| {
            let site = old.placement.get(op).cloned().map(Some).or_else(|| Some(or_unknown(None, homeless.get(op)?)));
            site != after.placement.get(op).cloned().map(Some)
        };
        let (moved, stayed): (Vec<_>, Vec<_>) = ops.iter().partition(|(_, op)| has_moved(op));
        let moved = moved.into_iter().map(|(was, op)| Moved {
            op: op.clone(),
            from: before.placement.get(*was).cloned(),
            to: after.placement.get(op).cloned(),
        });
        let rerouted = nets.iter().map(|(was, net)| {
            let [from, to] =
                [before.routes.get(*was), after.routes.get(net)].map(|it| it.map_or(&[][..], Vec::as_slice));
            Rerouted {
                net: net.clone(),
                severed: severed.contains(net),
                links: Sets::new(from, to, |link| image(&names.hardware.links, link)),
            }
        });
        let contexts = stayed.iter().filter_map(|(_, op)| Change::of(op, old.contexts.get(op), after.contexts.get(op)));
        let arrays = after.graph.parameters.iter().map(|it| &it.name);
        let arrays = arrays.filter_map(|array| Change::of(array, old.arrays.get(array), after.arrays.get(array)));
        let ii = |it: &Mapping| {
            (it.fabric.system.is_none() && it.fabric.device.is_none() && it.violations().is_empty())
                .then(|| Intervals::of(it).ii)
        };
        let makespan =
            |it: &Mapping| Some(crate::system::Plan::of(it).filter(|_| it.violations().is_empty())?.makespan);
        Self {
            ops: graphs::ops(names, &before.graph, &after.graph),
            parameters: graphs::parameters(names, &before.graph, &after.graph),
            renamed: renamed.iter().cloned().map(|(from, to)| Step { from, to }).collect(),
            moved: moved.collect(),
            rerouted: rerouted.filter(|it| !it.links.is_empty()).collect(),
            retagged: nets.iter().filter_map(|(_, net)| changed(net, tags(net, old, after))).collect(),
            cover: cover(&names.ops, before, after),
            contexts: contexts.collect(),
            cycles: ops
                .iter()
                .filter_map(|(_, op)| Change::of(op, old.schedule.get(op), after.schedule.get(op)))
                .collect(),
            ages: nets.iter().filter_map(|(_, net)| changed(net, ages(net, old, after))).collect(),
            ports: stayed.iter().filter_map(|(_, op)| changed(op, ports(op, old, after))).collect(),
            buffers: Sets::new(&before.buffered, &after.buffered, |fifo| image(&names.hardware.components, fifo)),
            arrays: arrays.collect(),
            disabled: Sets::new(&before.disabled, &after.disabled, |it| or_unknown(names.hardware.any(it), it)),
            links: Step { from: before.links(), to: after.links() },
            is_timed: after.fabric.device.is_none(),
            ii: Step { from: ii(before), to: ii(after) },
            makespan: after.fabric.system.as_ref().map(|_| Step { from: makespan(before), to: makespan(after) }),
        }
    }
}

/// The old and the new name of each of `new` that has a counterpart.
fn in_both<'a>(names: &'a Names, new: impl Iterator<Item = String>) -> Vec<(&'a String, String)> {
    let origins = HashMap::<_, _>::from_iter(names.iter().map(|(old, &new)| (new, old)));
    new.filter_map(|name| Some((*origins.get(name.as_str())?, name))).collect()
}

fn changed(name: &str, changes: Vec<Change>) -> Option<Changed> {
    (!changes.is_empty()).then(|| Changed { name: name.into(), changes })
}

fn tags(net: &String, old: &Mapping, new: &Mapping) -> Vec<Change> {
    let tag = |it: &Mapping, link: &String| it.tags.get(net)?.get(link).copied();
    let is_kept = |link: &&String| old.routes.get(net).is_some_and(|route| route.contains(link));
    let kept = new.routes.get(net).into_iter().flatten().filter(is_kept);
    kept.filter_map(|link| Change::of(link, tag(old, link), tag(new, link))).collect()
}

fn ages(net: &String, old: &Mapping, new: &Mapping) -> Vec<Change> {
    let change = |(link, ages): (&String, &Vec<u32>)| {
        let [before, after] = [old.ages.get(net)?.get(link)?, ages].map(|it| Some(format!("{it:?}")));
        Change::of(link, before, after)
    };
    new.ages.get(net).into_iter().flatten().filter_map(change).collect()
}

fn ports(op: &String, old: &Mapping, new: &Mapping) -> Vec<Change> {
    let port = |it: &Mapping, net: &String| it.ports.get(op)?.get(net).copied();
    let nets = BTreeSet::from_iter([old, new].into_iter().filter_map(|it| it.ports.get(op)).flat_map(|it| it.keys()));
    nets.into_iter().filter_map(|net| Change::of(net, port(old, net), port(new, net))).collect()
}

fn cover(ops: &Names, before: &Mapping, after: &Mapping) -> Sets<Vec<String>> {
    let sorted = |mut group: Vec<String>| {
        group.sort();
        group
    };
    let [before, after] = [before, after].map(|it| Vec::from_iter(it.fused.iter().cloned().map(sorted)));
    let image = |op: &String| ops.get(op).map_or(op.as_str(), |new| new).to_owned();
    Sets::new(&before, &after, |group| Some(sorted(group.iter().map(image).collect())))
}
