//! From a solution to all the decisions of a mapping. Flags come first, then an earlier mapping, then plain order.

use std::collections::{BTreeMap, BTreeSet};

use super::flags::Subject;
use super::matching::Group;
use super::{Decisions, Elastic, Homes, Inputs, node, task};
use crate::dataflow::NodeId;
use crate::fabric::MemoryId;
use crate::problem::SiteId;
use crate::{Id, Solution};

impl Elastic<'_> {
    /// Completes a solution. `homes` are for the arrays on which no constraint has a say.
    pub fn decide(&self, solution: Solution, homes: Homes) -> Decisions {
        self.complete(solution, homes, None)
    }

    /// The same, where an op that stays on its site keeps its row and its inputs, and buffers stay on, if they can.
    pub fn decide_like(&self, solution: Solution, homes: Homes, former: &Decisions) -> Decisions {
        self.complete(solution, homes, Some(former))
    }

    fn complete(&self, solution: Solution, mut homes: Homes, former: Option<&Decisions>) -> Decisions {
        let stays =
            |node: NodeId| former.filter(|it| it.solution.placement[task(node)] == solution.placement[task(node)]);
        let mut buffered = former.map(|it| it.buffered.clone()).unwrap_or_default();
        let (mut flagged, mut kept) = (Inputs::new(), former.map(|it| self.inputs_taken(it)).unwrap_or_default());
        kept.retain(|&(node, _), _| stays(node).is_some());
        for subject in self.flags.subjects() {
            match (subject, self.flags.value(subject, &solution.flags)) {
                (Subject::Input(task, net), Some(input)) => _ = flagged.insert((node(task), net), input),
                (Subject::Buffer(fifo), Some(_)) => _ = buffered.insert(fifo),
                (Subject::Buffer(fifo), None) => _ = buffered.remove(&fifo),
                (Subject::Home(array), Some(memory)) => _ = homes.insert(array, MemoryId::new(memory as usize)),
                (Subject::Home(array), None) => _ = homes.remove(&array),
                (Subject::Row(_) | Subject::Input(..) | Subject::Id(_), _) => {}
            }
        }
        let (mut contexts, mut ports) = (self.graph.nodes.filled(None), Inputs::new());
        for (site, groups) in self.tenants(&solution) {
            for (position, row) in self.seat_groups(site, &groups, &solution, |node| stays(node)?.contexts[node]) {
                groups[position].nodes.iter().for_each(|&node| contexts[node] = Some(row));
            }
            if !(flagged.is_empty() && kept.is_empty()) {
                ports.extend(groups.iter().flat_map(|group| self.departures(site, group, &[&flagged, &kept])));
            }
        }
        Decisions { solution, contexts, ports, buffered, homes, packets: Default::default() }
    }

    /// A row for each group on a temporal site, by its position. An overfull site's run past its last.
    fn seat_groups(
        &self,
        site: SiteId,
        groups: &[Group],
        Solution { flags, .. }: &Solution,
        former: impl Fn(NodeId) -> Option<u32>,
    ) -> BTreeMap<usize, u32> {
        let (mut seated, mut taken) = (BTreeMap::new(), BTreeSet::new());
        let Some(rows) = self.rows(site) else { return seated };
        let nodes =
            || groups.iter().enumerate().flat_map(|(at, group)| group.nodes.iter().map(move |&node| (at, node)));
        let flagged = nodes().filter_map(|(at, node)| Some((at, self.flags.value(Subject::Row(task(node)), flags)?)));
        let is_denied =
            |at: usize, row| groups[at].nodes.iter().any(|&it| self.flags.deny(Subject::Row(task(it)), row, flags));
        let kept = nodes().filter_map(|(at, node)| Some((at, former(node).filter(|&row| !is_denied(at, row))?)));
        for (position, row) in flagged.chain(kept) {
            if row < rows && !seated.contains_key(&position) && taken.insert(row) {
                seated.insert(position, row);
            }
        }
        let rest = Vec::from_iter((0..groups.len()).filter(|position| !seated.contains_key(position)));
        seated.extend(rest.into_iter().zip((0..).filter(|row| !taken.contains(row))));
        seated
    }
}
