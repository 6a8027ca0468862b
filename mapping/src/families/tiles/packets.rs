//! Tags for packets whose routes are fixed: an id for each stream, and at each switchbox the masks and arbiters.

use std::collections::{BTreeMap, BTreeSet};

use loom_encoders::{PacketIds, Sorting};
use loom_model::problem::NetId;
use loom_model::tiles::{
    ARBITERS, Design, Direction, Master, PacketRule, Packets, Piece, Port, RULES, SELECTS, Switchbox, Switches,
    Switching, Tile,
};
use loom_model::{Elastic, Solution};
use loom_solvers::sat;

use super::masks;
use crate::Settings;

/// Conflicts for choosing ids, where the first free ones need too many masks.
const WORK: usize = 50_000;

type Outputs = BTreeSet<Port>;
type Ids = BTreeMap<NetId, u8>;
type Choices = BTreeMap<NetId, Vec<u8>>;
type Meetings = BTreeSet<(NetId, NetId)>;

struct Allocator<'a> {
    design: &'a Design,
    /// For each input, where each of its nets goes on.
    inputs: BTreeMap<(Tile, Port), BTreeMap<NetId, Outputs>>,
    /// The outputs at which packets keep their headers.
    headed: BTreeSet<(Tile, Port)>,
}

/// Or why there are none. Streams keep their `former` ids where they can.
pub(super) fn allocate(
    elastic: &Elastic,
    solution: &Solution,
    former: &Packets,
    settings: &Settings,
) -> Result<Packets, String> {
    let Some((device, design)) = elastic.fabric.device.as_deref().zip(elastic.graph.design.as_deref()) else {
        return Ok(Packets::default());
    };
    let meetings = meetings(elastic, design, solution);
    let choices = choices(elastic, design, solution, &meetings);
    let mut allocator = Allocator { design, inputs: BTreeMap::new(), headed: BTreeSet::new() };
    for (net, passage) in elastic.passages(solution).entries().filter(|(net, _)| choices.contains_key(net)) {
        for (turn, _) in &passage.turns {
            allocator.inputs.entry((turn.tile, turn.from)).or_default().entry(net).or_default().insert(turn.to);
        }
        let headed =
            design.streams[net].sinks.iter().filter(|it| it.keeps_header).filter_map(|it| design.fixed_port(it));
        let inner = |(tile, port)| Some((tile, device.switch_port(tile, port, Direction::Receive)?));
        allocator.headed.extend(headed.filter_map(inner));
    }
    let complete = |ids: Ids| Ok(Packets { switches: allocator.switches(&ids)?, ids });
    let greedy = first_free(&choices, &meetings, &former.ids)
        .ok_or("streams that share a link have no ids that differ".to_owned());
    greedy.and_then(complete).or_else(|fault| {
        let is_open = settings.has_solvers() && choices.values().any(|ids| ids.len() > 1);
        is_open.then(|| allocator.solve(&choices, &meetings, settings)).flatten().map_or(Err(fault), complete)
    })
}

/// The streams that share a piece of the array, both ways round, unless both were given their ids.
fn meetings(elastic: &Elastic, design: &Design, solution: &Solution) -> Meetings {
    let mut users = BTreeMap::<_, Vec<NetId>>::new();
    for (net, route) in solution.routes.entries() {
        route
            .iter()
            .filter_map(|hop| elastic.piece(hop.resource))
            .for_each(|it| users.entry(it).or_default().push(net));
    }
    let pairs = users.values().flat_map(|nets| nets.iter().flat_map(|&a| nets.iter().map(move |&b| (a, b))));
    let is_given = |net: NetId| matches!(design.streams[net].switching, Switching::Packets(Some(_)));
    BTreeSet::from_iter(pairs.filter(|&(a, b)| a != b && !(is_given(a) && is_given(b))))
}

/// The ids that are open to each stream that goes as packets.
fn choices(elastic: &Elastic, design: &Design, solution: &Solution, meetings: &Meetings) -> Choices {
    BTreeMap::from_iter(design.streams.entries().filter_map(|(net, stream)| {
        let (ids, shares) = (elastic.ids_for(net, solution), meetings.iter().any(|it| it.0 == net));
        match stream.switching {
            Switching::Packets(Some(id)) => Some((net, vec![id])),
            Switching::Packets(None) => Some((net, ids)),
            Switching::Either => (shares || ids.len() == 1).then_some((net, ids)),
            Switching::Circuit => None,
        }
    }))
}

fn first_free(choices: &Choices, meetings: &Meetings, former: &Ids) -> Option<Ids> {
    let (mut ids, mut order) = (Ids::new(), Vec::from_iter(choices));
    order.sort_by_key(|(net, choices)| (choices.len(), !former.contains_key(net)));
    for (&net, choices) in order {
        let met = meetings.iter().filter(|it| it.0 == net);
        let taken = BTreeSet::from_iter(met.filter_map(|it| ids.get(&it.1).copied()));
        let mut wanted = former.get(&net).filter(|id| choices.contains(id)).into_iter().chain(choices);
        ids.insert(net, *wanted.find(|id| !taken.contains(id))?);
    }
    Some(ids)
}

impl Allocator<'_> {
    fn room_at(&self, tile: Tile, input: Port) -> usize {
        RULES.saturating_sub(self.design.present.0.get(&tile).and_then(|it| it.rules.get(&input)).map_or(0, Vec::len))
    }

    fn solve(&self, choices: &Choices, meetings: &Meetings, settings: &Settings) -> Option<Ids> {
        let sortings = self.inputs.iter().map(|(&(tile, input), nets)| {
            let mut classes = BTreeMap::<_, Vec<NetId>>::new();
            nets.iter().for_each(|(&net, outputs)| classes.entry(outputs).or_default().push(net));
            Sorting { rules: self.room_at(tile, input), classes: classes.into_values().collect() }
        });
        let (mut solver, meetings) =
            (sat::Solver::default(), meetings.iter().copied().filter(|it| it.0 < it.1).collect());
        let model = PacketIds::encode(&mut solver, choices, &meetings, &Vec::from_iter(sortings));
        Some(model.decode(&solver.solve(&[], settings.budget(settings.scaled(WORK))).solution()?))
    }

    fn switches(&self, ids: &Ids) -> Result<Switches, String> {
        let mut ways = BTreeMap::<Tile, BTreeMap<Port, BTreeMap<u8, Outputs>>>::new();
        for (&(tile, input), nets) in &self.inputs {
            let by_id = ways.entry(tile).or_default().entry(input).or_default();
            nets.iter().for_each(|(net, outputs)| by_id.entry(ids[net]).or_default().extend(outputs));
        }
        let switchbox = |(tile, ways)| Ok((tile, self.switchbox(tile, &ways)?));
        ways.into_iter().map(switchbox).collect::<Result<_, String>>().map(Switches)
    }

    fn switchbox(&self, tile: Tile, ways: &BTreeMap<Port, BTreeMap<u8, Outputs>>) -> Result<Switchbox, String> {
        let (name, unset, mut switchbox) = (Piece::Switch(tile), Switchbox::default(), Switchbox::default());
        let classes = ways.values().flat_map(BTreeMap::values).collect();
        let selects = arbitrate(&classes, self.design.present.0.get(&tile).unwrap_or(&unset))
            .ok_or_else(|| format!("the packets through {name} need more selects than its arbiters have"))?;
        for (&port, &(arbiter, select)) in
            selects.iter().flat_map(|(ports, it)| ports.iter().map(move |port| (port, it)))
        {
            let master =
                Master { arbiter, selects: BTreeSet::new(), keeps_header: self.headed.contains(&(tile, port)) };
            switchbox.masters.entry(port).or_insert(master).selects.insert(select);
        }
        for (&input, by_id) in ways {
            let classes = by_id.iter().map(|(&id, outputs)| (id, selects[outputs])).collect();
            let rules = masks::sort(&classes, self.room_at(tile, input))
                .ok_or_else(|| format!("no {RULES} rules sort the ids at {input} of {name}"))?;
            let rule = |(mask, value, (arbiter, select))| PacketRule { mask, value, arbiter, select };
            switchbox.rules.insert(input, rules.into_iter().map(rule).collect());
        }
        Ok(switchbox)
    }
}

/// An arbiter and a select for each set of outputs. Sets that overlap have one arbiter, and others share only if they must.
fn arbitrate<'o>(classes: &BTreeSet<&'o Outputs>, present: &Switchbox) -> Option<BTreeMap<&'o Outputs, (u8, u8)>> {
    let mut knots = Vec::<Vec<&Outputs>>::new();
    for &class in classes {
        let tied = Vec::from_iter(knots.extract_if(.., |knot| knot.iter().any(|it| !it.is_disjoint(class))).flatten());
        knots.push([tied, vec![class]].concat());
    }
    let bound =
        |knot: &[&Outputs]| knot.iter().copied().flatten().find_map(|port| Some(present.masters.get(port)?.arbiter));
    knots.sort_by_key(|knot| (bound(knot).is_none(), std::cmp::Reverse(knot.len())));
    let heard = present.masters.values().flat_map(|it| it.selects.iter().map(|&select| (it.arbiter, select)));
    let (mut taken, mut selects) = (BTreeSet::from_iter(heard), BTreeMap::new());
    for knot in knots {
        let idlest = (0..ARBITERS).min_by_key(|&arbiter| taken.iter().filter(|it| it.0 == arbiter).count());
        let arbiter = bound(&knot).or(idlest)?;
        for class in knot {
            selects.insert(class, (0..SELECTS).map(|select| (arbiter, select)).find(|&it| taken.insert(it))?);
        }
    }
    Some(selects)
}
