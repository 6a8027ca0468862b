//! The new name of each thing that a mapping names.

use std::collections::{BTreeMap, HashMap, HashSet};

use loom_model::dataflow::{NodeId, Port};
use loom_model::fabric::{Body, ComponentId, Input, MemoryId, Output};
use loom_model::problem::ResourceId;
use loom_model::{Dataflow, Elastic, Id, Mapping, Problem};

use super::fabrics::{FabricPairing, is_same_hardware};
use super::graphs::{pair_ops, pair_parameters};
use super::pairing::Pairing;
use super::skeleton::Skeleton;
use super::stake::Stake;

/// From old names to new. A name that means nothing, or whose bearer has no counterpart, is left out.
pub(crate) type Names<'a> = HashMap<String, &'a str>;

pub(crate) struct Correspondence<'a> {
    pub(super) op_pairing: Pairing,
    pub(super) parameter_pairing: Pairing,
    /// None if the hardware is the same. Then its names are listed only as far as the mapping has them.
    pub(super) fabrics: Option<FabricPairing<'a>>,
    pub(crate) ops: Names<'a>,
    pub(crate) nets: Names<'a>,
    pub(super) arrays: Names<'a>,
    pub(crate) hardware: Hardware<'a>,
}

#[derive(Default)]
pub(crate) struct Hardware<'a> {
    pub(crate) sites: Names<'a>,
    pub(crate) links: Names<'a>,
    pub(super) components: Names<'a>,
    pub(super) memories: Names<'a>,
}

impl<'a> Correspondence<'a> {
    pub(crate) fn new(old: &'a Mapping, onto: &'a Elastic) -> Self {
        let (before, after) = (&old.graph, onto.graph);
        let op_pairing = pair_ops(before, after);
        let parameter_pairing = pair_parameters(before, after, &op_pairing);
        let op = |(old, new)| (before.nodes[NodeId::new(old)].name.clone(), &*after.nodes[NodeId::new(new)].name);
        let array = |(old, new): (usize, usize)| (before.parameters[old].name.clone(), &*after.parameters[new].name);
        let net = |port: Port| {
            let net = onto.net_of(Port(NodeId::new(op_pairing.image(port.0.index())?), port.1))?;
            Some((before.net_name(port), &*onto.problem.nets[net].name))
        };
        // The parts of a system or a tile array go by their names alone.
        let is_by_name = [&old.fabric, onto.fabric].iter().any(|it| it.system.is_some() || it.device.is_some());
        let fabrics = (!is_by_name && !is_same_hardware(&old.fabric, onto.fabric)).then(|| {
            let skeleton = Skeleton::new(&old.fabric);
            let stake = Stake::of_mapping(old, &skeleton, onto, &op_pairing);
            FabricPairing::new(skeleton, Skeleton::new(onto.fabric), Some(&stake))
        });
        Self {
            ops: op_pairing.pairs().map(op).collect(),
            nets: before.nets().into_keys().filter_map(net).collect(),
            arrays: parameter_pairing.pairs().map(array).collect(),
            hardware: fabrics.as_ref().map_or_else(|| Hardware::same(old, onto), |it| Hardware::paired(it, onto)),
            op_pairing,
            parameter_pairing,
            fabrics,
        }
    }

    pub(crate) fn is_same_hardware(&self) -> bool {
        self.fabrics.is_none()
    }

    /// The input of its new component that an input of a site's old one has become.
    pub(super) fn input(&self, site: &str, port: u32) -> Option<u32> {
        let Some(FabricPairing { old, new, wires, .. }) = &self.fabrics else { return Some(port) };
        let name = site.split(':').next()?;
        let block = (0..old.blocks.len()).find(|&block| old.name(block) == name)?;
        Some(new.wires[wires.image(old.wire_into(Input(old.blocks[block], port))?)?].to.1)
    }
}

impl<'a> Hardware<'a> {
    /// The new name of a site, a link or a component.
    pub(super) fn any(&self, name: &str) -> Option<&'a str> {
        [&self.sites, &self.links, &self.components].into_iter().find_map(|names| names.get(name).copied())
    }

    fn same(old: &Mapping, Elastic { fabric, problem, .. }: &'a Elastic) -> Self {
        fn among<'a, 'b>(known: impl Iterator<Item = &'a String>, used: impl Iterator<Item = &'b String>) -> Names<'a> {
            let used = HashSet::<&String>::from_iter(used);
            known.filter(|name| used.contains(name)).map(|name| (name.clone(), name.as_str())).collect()
        }
        let links = old.routes.values().flatten();
        Self {
            sites: among(problem.sites.iter().map(|it| &it.name), old.placement.values().chain(&old.disabled)),
            links: among(problem.resources.iter().map(|it| &it.name), links.chain(&old.disabled)),
            components: among(fabric.components.iter().map(|it| &it.name), old.buffered.iter().chain(&old.disabled)),
            memories: among(fabric.memories.iter().map(|it| &it.name), old.arrays.values()),
        }
    }

    fn paired(pairing: &FabricPairing<'a>, Elastic { problem: after, .. }: &'a Elastic) -> Self {
        let (old, new, no_graph) = (pairing.old.fabric, pairing.new.fabric, Dataflow::default());
        let before = Elastic::new(&no_graph, old);
        let sites = HashSet::<&str>::from_iter(after.sites.iter().map(|it| &*it.name));
        let site = |(id, name): (_, &String)| {
            let component = before.component(id);
            let suffix = &name[old.components[component].name.len()..];
            let image = format!("{}{suffix}", new.components[pairing.component(component)?].name);
            Some((name.clone(), *sites.get(&*image)?))
        };
        let component = |(before, after)| {
            (old.components[ComponentId::new(before)].name.clone(), &*new.components[ComponentId::new(after)].name)
        };
        let memory = |(before, after)| {
            (old.memories[MemoryId::new(before)].name.clone(), &*new.memories[MemoryId::new(after)].name)
        };
        Self {
            sites: before.problem.sites.entries().map(|(id, it)| (id, &it.name)).filter_map(site).collect(),
            links: along_wires(pairing, &before.problem, after).chain(inside_blocks(pairing, &before, after)).collect(),
            components: pairing.components.pairs().map(component).collect(),
            memories: pairing.memories.pairs().map(memory).collect(),
        }
    }
}

/// The resources of paired wires. A wire has several if a net may change its tag on the way.
fn along_wires<'a>(
    FabricPairing { old, new, wires, .. }: &FabricPairing,
    before: &Problem,
    after: &'a Problem,
) -> impl Iterator<Item = (String, &'a str)> {
    let [old, new] = [(old, before), (new, after)].map(|(skeleton, problem)| {
        let (mut pieces, wire_of) = (vec![Vec::new(); skeleton.wires.len()], skeleton.wire_finder());
        for (id, resource) in problem.resources.entries() {
            wire_of(&resource.name).inspect(|&wire| pieces[wire].push(id));
        }
        pieces
    });
    let pieces = Vec::from_iter(wires.pairs().flat_map(|(a, b)| old[a].iter().copied().zip(new[b].iter().copied())));
    pieces.into_iter().map(move |(old, new)| (before.resources[old].name.clone(), &*after.resources[new].name))
}

/// The register FIFOs and the crosspoints of paired blocks.
fn inside_blocks<'a>(pairing: &FabricPairing, before: &Elastic, after: &'a Problem) -> Vec<(String, &'a str)> {
    let FabricPairing { old, new, wires, .. } = pairing;
    let known = HashSet::<&str>::from_iter(after.resources.iter().map(|it| &*it.name));
    let outputs = BTreeMap::from_iter(wires.pairs().map(|(a, b)| (old.wires[a].from, new.wires[b].from.1)));
    // A crosspoint is named after the first of the outputs that have the same inputs.
    let crosspoint = |switch: ComponentId, image: ComponentId, suffix: &str| {
        let (input, output) = suffix.strip_prefix(":in")?.split_once(">out")?;
        let input = new.wires[wires.image(old.wire_into(Input(switch, input.parse().ok()?))?)?].to.1;
        let (Body::Switch(from), Body::Switch(to)) = (old.fabric.body(switch), new.fabric.body(image)) else {
            return None;
        };
        let (old_rows, new_rows) = (from.connectivity.as_ref()?, to.connectivity.as_ref()?);
        let row = old_rows.get(output.parse::<usize>().ok()?)?;
        let mut group = (0..).zip(old_rows).filter(|it| it.1 == row);
        let output = *group.find_map(|(port, _)| outputs.get(&Output(switch, port)))?;
        Some(format!(":in{input}>out{}", new_rows.iter().position(|row| *row == new_rows[output as usize])?))
    };
    let inner = |id: ResourceId| {
        let &[block] = &before.components_along(id)[..] else { return None };
        let (name, image) = (&before.problem.resources[id].name, pairing.component(block)?);
        let suffix = &name[old.fabric.components[block].name.len()..];
        let suffix = if suffix.contains('>') { crosspoint(block, image, suffix)? } else { suffix.into() };
        Some((name.clone(), *known.get(&*format!("{}{suffix}", new.fabric.components[image].name))?))
    };
    before.problem.resources.ids().filter_map(inner).collect()
}
