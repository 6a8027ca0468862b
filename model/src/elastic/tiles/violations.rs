//! The rules of a tile array that its problem leaves out.

use std::collections::{BTreeMap, BTreeSet};

use super::task;
use crate::elastic::tie;
use crate::problem::{Condition, Fact, NetId, ResourceId, Rule, Set, TaskId};
use crate::tiles::{Design, Device, Direction, IDS, Needs, Packets, Piece, Port, Switching, Terminal, Tile, TileKind};
use crate::{Elastic, Solution, Violation};

/// What a task needs of a tile, and when.
type Claim = (TaskId, Needs, Condition);

fn takes(net: NetId, resource: ResourceId) -> Condition {
    Condition::Is(Fact::Takes(net, Set::from_iter([resource]), None))
}

impl Elastic<'_> {
    /// Besides those of the problem. Packets are traced only if the routes are `whole`, since a broken one says enough.
    pub(in crate::elastic) fn violations_of_tiles(
        &self,
        solution: &Solution,
        packets: &Packets,
        whole: bool,
    ) -> Option<Vec<Violation>> {
        let (device, design) = self.device_and_design()?;
        let tile = |actor| solution.placement[task(actor)].map(|site| self.tile(site));
        let scattered = design.herds.iter().filter(|herd| {
            let strays = |origin| herd.members(origin).any(|(core, at)| tile(core).is_some_and(|it| it != at));
            tile(herd.columns[0][0]).is_some_and(strays)
        });
        let mut violations = Vec::from_iter(scattered.map(|herd| Violation::Scattered { herd: herd.name.clone() }));
        violations.extend(self.overfull_tiles(device, design, solution).into_iter().map(|(violation, _)| violation));
        for (net, stream) in design.streams.entries().filter(|_| whole) {
            let fault = match (stream.switching, packets.ids.get(&net)) {
                (_, Some(IDS..)) => "has an id of over 5 bits",
                (Switching::Circuit, Some(_)) => "is a circuit, and has an id",
                (Switching::Packets(_), None) => "goes in packets, and has no id",
                (Switching::Packets(Some(given)), Some(&id)) if id != given => "has another id than its own",
                _ => continue,
            };
            violations.push(Violation::Misrouted { net: format!("`{}`", stream.name), fault: fault.into() });
        }
        if whole {
            let (switches, flows) = self.switches(solution, packets);
            violations.extend(switches.faults(device).into_iter().map(|(_, violation)| violation));
            violations.extend(switches.trace(device, &flows).violations());
            violations.extend(self.confused_streams(design, solution, packets));
            violations.extend(self.settings_off_the_routes(solution, packets));
        }
        Some(violations)
    }

    /// Faults and constraints go by the routes, so packets may go nowhere else.
    fn settings_off_the_routes(&self, solution: &Solution, packets: &Packets) -> Vec<Violation> {
        let passages = self.passages(solution);
        let turns = packets.ids.keys().flat_map(|&net| &passages[net].turns);
        let routed = BTreeSet::from_iter(turns.map(|(turn, _)| (turn.tile, turn.to)));
        let set = packets
            .switches
            .0
            .iter()
            .flat_map(|(&tile, it)| it.ports(Direction::Receive).into_iter().map(move |it| (tile, it)));
        let violation = |(tile, port)| {
            let (switch, fault) =
                (Piece::Switch(tile).to_string(), format!("drives {port}, which no packets' route takes"));
            Violation::BadSwitch { switch, fault }
        };
        set.filter(|output| !routed.contains(output)).map(violation).collect()
    }

    /// Streams that share a place with nothing to tell them apart. Flows that are given one id are meant to merge.
    fn confused_streams(&self, design: &Design, solution: &Solution, packets: &Packets) -> Vec<Violation> {
        let mut users = BTreeMap::<_, Vec<String>>::new();
        for (net, stream) in
            design.streams.entries().filter(|it| !matches!(it.1.switching, Switching::Packets(Some(_))))
        {
            for hop in solution.routes[net].iter().filter(|hop| self.piece(hop.resource).is_some()) {
                users.entry((hop.resource, packets.ids.get(&net))).or_default().push(stream.name.clone());
            }
        }
        let clash = |((resource, id), nets): ((ResourceId, Option<&u8>), Vec<String>)| {
            let resource = self.problem.resources[resource].name.clone();
            match id {
                Some(&id) => Violation::TagClash { resource, tag: id.into(), nets },
                None => Violation::ResourceOverfull { resource, capacity: 1, nets },
            }
        };
        users.into_iter().filter(|(_, nets)| nets.len() > 1).map(clash).collect()
    }

    /// Rules against what a solution does and the hardware cannot, which the problem leaves out.
    pub fn objections(&self, solution: &Solution) -> Vec<Rule> {
        let Some((device, design)) = self.device_and_design() else {
            return self.crowded_memories(solution).into_iter().map(|(_, rule)| rule).collect();
        };
        let mut rules = Vec::from_iter(self.overfull_tiles(device, design, solution).into_iter().map(|it| it.1));
        for (net, passage) in self.passages(solution).entries() {
            let illegal = passage.turns.iter().filter(|(it, _)| !device.can_connect(it.tile, it.from, it.to));
            rules.extend(illegal.filter_map(|&(_, [way_in, way_out])| Some(self.lane_is_kept(net, way_in?, way_out?))));
        }
        rules
    }

    /// A net that takes a lane beside `way_in`, and one beside `way_out`, takes two with the same number.
    fn lane_is_kept(&self, net: NetId, way_in: ResourceId, way_out: ResourceId) -> Rule {
        let parts = |resource| match self.piece(resource)? {
            Piece::Link(tile, Port(side, lane)) => Some((Piece::Link(tile, Port(side, 0)), lane)),
            Piece::Channel(tile, way, number) => Some((Piece::Channel(tile, way, 0), number)),
            _ => None,
        };
        let beside = |own: ResourceId| {
            let lanes = self.problem.resources.ids().filter_map(|it| Some((it, parts(it)?)));
            Vec::from_iter(lanes.filter(|(_, (bundle, _))| Some(*bundle) == parts(own).map(|it| it.0)))
        };
        let (ways_in, ways_out) = (beside(way_in), beside(way_out));
        tie(Condition::all(ways_in.iter().map(|&(way_in, (_, lane))| {
            let others = ways_out.iter().filter(|it| it.1.1 != lane).map(|it| it.0);
            takes(net, way_in).implies(Condition::IsNot(Fact::Takes(net, others.collect(), None)))
        })))
    }

    /// Each with the rule that forbids just that. A memory tile has half its descriptors for its even channels.
    fn overfull_tiles(&self, device: &Device, design: &Design, solution: &Solution) -> Vec<(Violation, Rule)> {
        let mut claims = BTreeMap::<(Tile, Option<u8>), Vec<Claim>>::new();
        for (actor, site) in design.actors.ids().filter_map(|it| Some((it, solution.placement[task(it)]?))) {
            let is_there = Condition::Is(Fact::On(task(actor), Set::from_iter([site])));
            claims.entry((self.tile(site), None)).or_default().push((
                task(actor),
                design.actors[actor].needs,
                is_there,
            ));
        }
        for (net, stream) in design.streams.entries() {
            for (&Terminal { actor, needs, .. }, direction) in stream.terminals() {
                let tile = solution.placement[task(actor)].map(|site| self.tile(site));
                for hop in &solution.routes[net] {
                    let Some(Piece::Channel(at, way, number)) = self.piece(hop.resource) else { continue };
                    if Some(at) == tile && way == direction {
                        let all = self.problem.resources.ids();
                        let any = all.filter(
                            |&it| matches!(self.piece(it), Some(Piece::Channel(a, b, _)) if (a, b) == (at, way)),
                        );
                        let passes = Condition::Is(Fact::Takes(net, any.collect(), None));
                        claims.entry((at, None)).or_default().push((task(actor), needs, passes));
                        let twice = Needs { descriptors: needs.descriptors.saturating_mul(2), ..Needs::default() };
                        if device.kind(at) == TileKind::Memory {
                            let half = claims.entry((at, Some(number % 2))).or_default();
                            half.push((task(actor), twice, takes(net, hop.resource)));
                        }
                    }
                }
            }
        }
        let overfull = |((tile, half), claims): ((Tile, Option<u8>), Vec<Claim>)| {
            let &(what, needed, room) =
                claims.iter().map(|it| it.1).sum::<Needs>().excess(device, device.kind(tile)).first()?;
            let (what, share) = match half {
                Some(parity) => (format!("{what} for {} channels", ["even", "odd"][usize::from(parity)]), 2),
                None => (what.into(), 1),
            };
            let claims = Vec::from_iter(claims.into_iter().filter(|it| it.1 != Needs::default()));
            let tasks = BTreeSet::from_iter(claims.iter().map(|it| self.problem.tasks[it.0].name.clone()));
            let (tile, needed, room, tasks) =
                (device.unit(tile).to_string(), needed / share, room / share, Vec::from_iter(tasks));
            let rule = tie(!Condition::all(claims.into_iter().map(|it| it.2)));
            Some((Violation::TileOverfull { tile, what, needed, room, tasks }, rule))
        };
        claims.into_iter().filter_map(overfull).collect()
    }
}
