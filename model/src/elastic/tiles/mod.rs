//! A design on a tile array.
//!
//! Actors become tasks, and streams nets. Each link and each DMA channel is a resource with one place, so choosing channels is
//! routing. All streams that may go as packets are one convoy, since any of them might share a place. A herd is a rule that
//! lists its rectangles. `network` makes the resources, `settings` says what a solution means in the switchboxes,
//! and `violations` checks it there.

mod network;
mod settings;
mod violations;

use std::collections::{BTreeMap, BTreeSet};

use self::network::Network;
pub use self::settings::Passage;
use super::system::{crowds, not_all_on};
use super::wiring::Berth;
use super::{Elastic, tie};
use crate::problem::{Condition, End, Fact, JunctionId, Kind, Net, ResourceId, Rule, Set, Site, SiteId, Task, TaskId};
use crate::tiles::{
    ActorId, Design, Device, Direction, Herd, IDS, Needs, Piece, Role, Stream, Switching, Tap, Terminal, Tile, TileKind,
};
use crate::{Id, IdVec};

/// The most rules that keep sets of buffers out of memory tiles. The verifier adds up sizes, so it needs none of them.
const MOST_CROWDS: usize = 2_000;

fn task(actor: ActorId) -> TaskId {
    TaskId::new(actor.index())
}

/// What a site is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seat {
    Ports,
    Core,
    Buffers,
}

impl<'a> Elastic<'a> {
    pub(super) fn device_and_design(&self) -> Option<(&'a Device, &'a Design)> {
        self.fabric.device.as_deref().zip(self.graph.design.as_deref())
    }

    /// The tile that a site of a tile array is on.
    pub fn tile(&self, site: SiteId) -> Tile {
        let (column, row) = self.fabric.components[self.component(site)].position.unwrap_or_default();
        Tile(column, row)
    }

    /// The link or the DMA channel of a tile array that a resource is.
    pub fn piece(&self, resource: ResourceId) -> Option<Piece> {
        *self.wiring.pieces.get(resource)?
    }

    pub(super) fn add_tile_array(&mut self, device: &Device) {
        let nothing = Design::default();
        let design = self.graph.design.as_deref().unwrap_or(&nothing);
        let (network, needs) = (self.add_network(device, design), design.least_needs());
        let sites = self.add_sites(device, design, &needs, &network);
        let mut kinds = BTreeMap::new();
        for (id, actor) in design.actors.entries() {
            let tiles = tiles_for(device, design, id, needs[id]);
            let sites = BTreeSet::from_iter(tiles.into_iter().map(|tile| sites[&(tile, seat(actor.role))]));
            let kind = *kinds.entry((<&str>::from(actor.role), sites)).or_insert_with_key(|(name, sites)| {
                self.problem.kinds.push(Kind { name: name.to_string(), sites: sites.iter().copied().collect() })
            });
            self.problem.tasks.push(Task { name: actor.name.clone(), kind });
        }
        let convoy = design.streams.ids().find(|&id| design.streams[id].switching != Switching::Circuit);
        for stream in design.streams.iter() {
            let done = delivered(device, design, stream);
            let mut end = |terminal: &Terminal, direction| {
                let pin = self.pin(device, design, terminal, direction, &network);
                End { task: task(terminal.actor), pin, bits: 0 }
            };
            let source = end(&stream.source, Direction::Send);
            let sinks = stream.sinks.iter().filter(|sink| !done.contains(sink));
            let sinks = BTreeSet::from_iter(sinks.map(|sink| end(sink, Direction::Receive))).into_iter().collect();
            let convoy = convoy.filter(|_| stream.switching != Switching::Circuit);
            self.problem.nets.push(Net { name: stream.name.clone(), source, sinks, convoy });
        }
        self.problem.rules = self.rules_of_design().into();
    }

    fn add_sites(
        &mut self,
        device: &Device,
        design: &Design,
        needs: &IdVec<ActorId, Needs>,
        network: &Network,
    ) -> BTreeMap<(Tile, Seat), SiteId> {
        let stored = Vec::from_iter(design.actors.ids().filter(|&it| seat(design.actors[it].role) == Seat::Buffers));
        let mut sizes = Vec::from_iter(stored.iter().map(|&it| needs[it].bytes));
        sizes.sort_unstable();
        let anchors =
            design.actors.iter().filter_map(|it| if let Role::Tile(tile) = it.role { Some(tile) } else { None });
        let (anchors, mut sites) = (BTreeSet::from_iter(anchors), BTreeMap::new());
        let mut add = |(tile, seat), piece: Piece, suffix: &str, pins: [Vec<JunctionId>; 2], capacity: usize| {
            let (id, name, [outputs, inputs]) = (SiteId::new(sites.len()), format!("{piece}{suffix}"), pins);
            let (component, unrouted) = (network.components[&piece], || vec![None]);
            let pe = sites.get(&(tile, Seat::Core)).copied().unwrap_or(id);
            self.problem.sites.push(Site { name, inputs, outputs, capacity: capacity as u32, issuer: id, pe });
            self.wiring.berths.push(Berth { component, interface: None, inputs: unrouted(), outputs: unrouted() });
            sites.insert((tile, seat), id);
        };
        for tile in device.tiles() {
            let (kind, unit) = (device.kind(tile), device.unit(tile));
            if anchors.contains(&tile) {
                let any = |way| device.lanes(tile, way).take(1).map(move |lane| network.at(tile, way, lane)).collect();
                add((tile, Seat::Ports), Piece::Switch(tile), "", Direction::BOTH.map(any), design.actors.len());
            }
            if !device.has_dma(tile) {
                continue;
            }
            let channels = Direction::BOTH.map(|way| vec![network.memories[&(tile, way)]]);
            if kind == TileKind::Core {
                let pins =
                    Direction::BOTH.map(|way| [&network.memories, &network.accesses].map(|it| it.get(&(tile, way))));
                add((tile, Seat::Core), unit, "", pins.map(|it| it.into_iter().flatten().copied().collect()), 1);
            }
            // As many as fit of the smallest, which lets a count of seats refute.
            let fitting = sizes.iter().scan(0_u64, |sum, &size| {
                *sum = sum.saturating_add(size);
                Some(*sum)
            });
            let capacity = match kind {
                TileKind::Shim => stored.len().min(4 * usize::from(IDS)),
                _ => fitting.filter(|&sum| sum <= device.provision(kind).bytes).count(),
            };
            if kind != TileKind::Core || design.actors.iter().any(|it| it.role == Role::Queue) {
                let suffix = if kind == TileKind::Core { ":memory" } else { "" };
                add((tile, Seat::Buffers), unit, suffix, channels, capacity.max(1));
            }
        }
        sites
    }

    /// A fixed port gets a pin of its tile's site, the first time that it is asked for.
    fn pin(&mut self, device: &Device, design: &Design, terminal: &Terminal, way: Direction, network: &Network) -> u8 {
        let (Some((tile, port)), &[site]) = (design.fixed_port(terminal), self.problem.sites_of(task(terminal.actor)))
        else {
            return u8::from(terminal.tap == Tap::Memory);
        };
        let Some(junction) = device.switch_port(tile, port, way).map(|port| network.at(tile, way, port)) else {
            return 0;
        };
        let site = &mut self.problem.sites[site];
        let pins = if way == Direction::Send { &mut site.outputs } else { &mut site.inputs };
        pins.extend((!pins.contains(&junction)).then_some(junction));
        pins.iter().position(|&it| it == junction).unwrap_or(0) as u8
    }

    /// Each herd is a rectangle, and no memory tile holds a set of buffers that is too large for it.
    pub(crate) fn rules_of_design(&self) -> Vec<Rule> {
        let Some((device, design)) = self.device_and_design() else { return Vec::new() };
        let herds = design.herds.iter().filter(|herd| herd.size() != (1, 1));
        let mut rules = Vec::from_iter(herds.filter_map(|herd| self.rectangles(device, herd)));
        let buffers = design.actors.entries().filter(|(_, it)| it.role == Role::Buffers);
        let (mut sized, mut found) = (Vec::from_iter(buffers.map(|(id, it)| (it.needs.bytes, task(id)))), Vec::new());
        sized.sort_by(|a, b| b.cmp(a));
        let sites = BTreeSet::from_iter(sized.iter().flat_map(|it| self.problem.sites_of(it.1)));
        crowds(&sized, device.provision(TileKind::Memory).bytes, &mut Vec::new(), &mut found);
        for &site in sites.iter().copied().filter(|_| sites.len() * found.len() <= MOST_CROWDS) {
            let possible = found.iter().filter(|it| it.len() <= self.problem.sites[site].capacity as usize);
            rules.extend(possible.map(|crowd| not_all_on(crowd.iter().copied(), site)));
        }
        rules
    }

    /// None for a herd with a core that fits nowhere, which is a plainer cause.
    fn rectangles(&self, device: &Device, herd: &Herd) -> Option<Rule> {
        let site = |core, tile| self.problem.sites_of(task(core)).iter().copied().find(|&it| self.tile(it) == tile);
        let is_on = |(core, tile)| Some(Condition::Is(Fact::On(task(core), Set::from_iter([site(core, tile)?]))));
        let at = |origin| herd.members(origin).map(is_on).collect::<Option<Vec<_>>>().map(Condition::all);
        let has_sites = herd.columns.iter().flatten().all(|&core| !self.problem.sites_of(task(core)).is_empty());
        has_sites.then(|| tie(Condition::any(herd.origins(device).filter_map(at))))
    }

    /// Every reason why no tile suits an actor.
    pub fn unsuited(&self, task: TaskId) -> Vec<String> {
        let Some((device, design)) = self.device_and_design() else { return Vec::new() };
        let id = ActorId::new(task.index());
        let (role, name, needs) = (design.actors[id].role, &self.fabric.name, design.least_needs()[id]);
        let (mut reasons, actor) = (Vec::new(), &design.actors[id].name);
        if let Some(herd) = herd_of(design, id).filter(|herd| herd.origins(device).next().is_none()) {
            let ((width, height), herd) = (herd.size(), &herd.name);
            let counts = [("columns", width, device.columns), ("rows of cores", height, device.core_rows)];
            let short = counts.into_iter().filter(|it| it.1 > it.2);
            reasons.extend(
                short.map(|(what, needed, has)| format!("`{herd}` needs {needed} {what}, and {name} has {has}")),
            );
        }
        match (role, kinds_for(role).first()) {
            (Role::Tile(tile), _) if tiles_for(device, design, id, needs).is_empty() => {
                reasons.push(format!("{name} lacks tile ({tile}), or a port of it that `{actor}` uses"));
            }
            (Role::Buffers, _) if device.memory_rows == 0 => {
                reasons.push(format!("`{actor}` is in L2, and {name} has no memory tiles"));
            }
            (Role::Host, _) if device.dma_columns.is_empty() => reasons.push(format!("{name} has no shim with a DMA")),
            (Role::Core | Role::Buffers, Some(&kind)) => {
                let short = needs.excess(device, kind).into_iter();
                reasons.extend(short.map(|(what, needed, has)| {
                    format!("`{actor}` needs {needed} {what}, and a {kind} tile of {name} has room for {has}")
                }));
            }
            _ => {}
        }
        reasons
    }
}

fn seat(role: Role) -> Seat {
    match role {
        Role::Tile(_) => Seat::Ports,
        Role::Core => Seat::Core,
        Role::Buffers | Role::Host | Role::Queue => Seat::Buffers,
    }
}

fn kinds_for(role: Role) -> &'static [TileKind] {
    match role {
        Role::Tile(_) => &[],
        Role::Core => &[TileKind::Core],
        Role::Buffers => &[TileKind::Memory],
        Role::Host => &[TileKind::Shim],
        Role::Queue => &[TileKind::Core, TileKind::Memory, TileKind::Shim],
    }
}

fn herd_of(design: &Design, actor: ActorId) -> Option<&Herd> {
    design.herds.iter().find(|herd| herd.columns.iter().any(|cores| cores.contains(&actor)))
}

/// The tiles that an actor could be on, if it were alone with its herd.
fn tiles_for(device: &Device, design: &Design, actor: ActorId, needs: Needs) -> Vec<Tile> {
    let role = design.actors[actor].role;
    if let Role::Tile(tile) = role {
        let mut ends = design.streams.iter().flat_map(Stream::terminals).filter(|it| it.0.actor == actor);
        let exists = |(terminal, way)| design.fixed_port(terminal).and_then(|it| device.switch_port(tile, it.1, way));
        return Vec::from_iter((device.has(tile) && ends.all(|end| exists(end).is_some())).then_some(tile));
    }
    let kinds = Vec::from_iter(kinds_for(role).iter().filter(|&&kind| needs.excess(device, kind).is_empty()));
    let suits = |&tile: &Tile| device.has_dma(tile) && kinds.contains(&&device.kind(tile));
    let Some(herd) = herd_of(design, actor) else { return device.tiles().filter(suits).collect() };
    let Tile(x, y) = herd.members(Tile(0, 0)).find(|it| it.0 == actor).map_or(Tile(0, 0), |it| it.1);
    herd.origins(device).map(|Tile(column, row)| Tile(column + x, row + y)).filter(suits).collect()
}

/// The sinks that the settings of the input take a stream to.
fn delivered(device: &Device, design: &Design, stream: &Stream) -> Vec<Terminal> {
    let Some(flow) = design.flow(stream).filter(|_| !design.present.is_empty()) else { return Vec::new() };
    let reached = design.present.trace(device, &[flow]).reached.remove(0);
    stream
        .sinks
        .iter()
        .copied()
        .filter(|sink| design.fixed_port(sink).is_some_and(|it| reached.contains(&it)))
        .collect()
}
