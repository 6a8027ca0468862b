//! What a pairing of blocks should keep: the places and links that a mapping uses, or else the whole fabric.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use loom_model::fabric::PartId;
use loom_model::problem::{KindId, SiteId, TaskId};
use loom_model::{Elastic, Id, Mapping};

use super::pairing::Pairing;
use super::skeleton::Skeleton;

/// The worth of a block whose counterpart can do its job. One that merely has a counterpart is worth 1, as a wire is.
const SUITABLE: usize = 4;

pub(super) struct Stake {
    /// Old blocks, each with the new parts that can do its job.
    blocks: Vec<(usize, BTreeSet<PartId>)>,
    /// How many wires are wanted from one old block to another.
    wires: Vec<((usize, usize), usize)>,
}

impl Stake {
    pub(super) fn of_fabric(old: &Skeleton, new: &Skeleton) -> Self {
        let mut by_class = HashMap::<u64, BTreeSet<PartId>>::new();
        for part in new.fabric.parts.ids() {
            by_class.entry(new.class(part)).or_default().insert(part);
        }
        let block = |block| (block, by_class.get(&old.class(old.part(block))).cloned().unwrap_or_default());
        let wires = old.bundles().map(|(ends, wires)| (ends, wires.len())).collect();
        Self { blocks: (0..old.blocks.len()).map(block).collect(), wires }
    }

    /// `ops` pairs the ops of `mapping` with those of `onto`, and `old` is the mapping's fabric.
    pub(super) fn of_mapping(mapping: &Mapping, old: &Skeleton, onto: &Elastic, ops: &Pairing) -> Self {
        let by_name = HashMap::<_, _>::from_iter((0..old.blocks.len()).map(|block| (old.name(block), block)));
        let parts = parts_by_task(onto);
        let placed = |(op, new): (usize, usize)| {
            let site = mapping.placement.get(&mapping.graph.nodes.get(Id::new(op))?.name)?;
            Some((*by_name.get(site.split(':').next()?)?, parts[new].clone()))
        };
        let blocks = Vec::from_iter(ops.pairs().filter_map(placed));

        let mut wires = BTreeMap::<_, usize>::new();
        let wire_of = old.wire_finder();
        for wire in BTreeSet::from_iter(mapping.routes.values().flatten().filter_map(|link| wire_of(link))) {
            *wires.entry(old.wires[wire].ends).or_default() += 1;
        }
        // Routes leave out the wires between a site and its switch.
        let busy = BTreeSet::from_iter(blocks.iter().map(|it| it.0));
        for (ends, _) in old.bundles().filter(|((from, to), _)| busy.contains(from) || busy.contains(to)) {
            wires.entry(ends).or_insert(1);
        }
        Self { blocks, wires: wires.into_iter().collect() }
    }

    /// The most that any pairing can keep.
    pub(super) fn whole(&self) -> usize {
        let blocks = self.blocks.iter().map(|(_, parts)| if parts.is_empty() { 1 } else { SUITABLE });
        blocks.chain(self.wires.iter().map(|it| it.1)).sum()
    }

    pub(super) fn kept(&self, new: &Skeleton, image: impl Fn(usize) -> Option<usize>) -> usize {
        let block = |(block, parts): &(usize, BTreeSet<PartId>)| {
            Some(if parts.contains(&new.part(image(*block)?)) { SUITABLE } else { 1 })
        };
        let wires = |&((from, to), wanted): &(_, usize)| Some(new.bundle((image(from)?, image(to)?)).len().min(wanted));
        self.blocks.iter().filter_map(block).chain(self.wires.iter().filter_map(wires)).sum()
    }
}

/// The parts that can run each task, alone or fused.
fn parts_by_task(elastic @ Elastic { problem, fabric, .. }: &Elastic) -> Vec<BTreeSet<PartId>> {
    let part = |&site: &SiteId| fabric.components[elastic.component(site)].part;
    let by_kind = problem.kinds.map(|kind| BTreeSet::from_iter(kind.sites.iter().map(part)));
    let mut parts = vec![BTreeSet::new(); problem.tasks.len()];
    let mut add = |task: TaskId, kind: KindId| parts[task.index()].extend(&by_kind[kind]);
    problem.tasks.entries().for_each(|(id, task)| add(id, task.kind));
    problem.fusions.iter().for_each(|fusion| fusion.tasks.iter().for_each(|&task| add(task, fusion.kind)));
    parts
}
