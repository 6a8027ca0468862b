//! Following flows through switchboxes as the hardware would, from the settings alone.
//!
//! A packet holds each arbiter that it has passed until it ends. So if the flows order arbiters in a cycle, packets can hold them
//! all and wait for each other. With no such cycle, only a receiver or a fork can hold a packet up.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;

use super::{Device, Direction, Piece, Port, Switchbox, Switches, Tile};
use crate::{Liveness, Violation};

/// What has to get where. Ports are named as in an `aie.flow`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow {
    pub name: String,
    /// None for a circuit.
    pub id: Option<u8>,
    pub source: (Tile, Port),
    pub sinks: BTreeSet<(Tile, Port)>,
}

type Arbiter = (Tile, u8);

/// Where some flows go.
pub struct Traces<'a> {
    flows: &'a [Flow],
    /// For each flow, the sinks that it gets to.
    pub reached: Vec<BTreeSet<(Tile, Port)>>,
    misrouted: Vec<Violation>,
    users: BTreeMap<Arbiter, BTreeSet<usize>>,
    /// From each arbiter to the next that some flow takes.
    order: DiGraphMap<Arbiter, usize>,
}

impl Switches {
    pub fn trace<'a>(&self, device: &Device, flows: &'a [Flow]) -> Traces<'a> {
        let (reached, misrouted, users, order) = Default::default();
        let mut traces = Traces { flows, reached, misrouted, users, order };
        (0..flows.len()).for_each(|number| traces.follow(device, self, number));
        traces
    }

    /// The switchbox's port for an end of a flow, if the multiplexer joins the two where it has to.
    fn joined(&self, device: &Device, (tile, port): (Tile, Port), direction: Direction) -> Option<(Tile, Port)> {
        let is_set = |connection| self.0.get(&tile).is_some_and(|it| it.mux.contains(&connection));
        device.mux_connection(tile, port, direction).is_none_or(is_set).then_some(())?;
        Some((tile, device.switch_port(tile, port, direction)?))
    }
}

fn at((tile, port): (Tile, Port)) -> String {
    format!("{port} of {}", Piece::Switch(tile))
}

fn named((tile, number): Arbiter) -> String {
    format!("arbiter {number} of {}", Piece::Switch(tile))
}

impl Traces<'_> {
    /// A circuit may fan out to ports that no flow names. A packet may not.
    fn follow(&mut self, device: &Device, switches: &Switches, number: usize) {
        let (Flow { name, id, source, sinks }, unset) = (&self.flows[number], Switchbox::default());
        let exits = sinks.iter().filter_map(|&sink| Some((switches.joined(device, sink, Direction::Receive)?, sink)));
        let (exits, mut reached, mut faults) = (BTreeMap::from_iter(exits), BTreeSet::new(), Vec::new());
        let mut open = Vec::from_iter(switches.joined(device, *source, Direction::Send).map(|start| (start, None)));
        let mut driven = BTreeSet::new();
        while let Some(((tile, input), mut held)) = open.pop() {
            let switchbox = switches.0.get(&tile).unwrap_or(&unset);
            let mut outputs = Vec::from_iter(switchbox.connections.iter().filter(|it| it.0 == input).map(|it| it.1));
            let rules = switchbox.rules.get(&input).into_iter().flatten();
            if let Some(rule) = id.and_then(|id| rules.into_iter().find(|rule| rule.matches(id))) {
                outputs.extend(switchbox.outputs_for(rule));
                self.users.entry((tile, rule.arbiter)).or_default().insert(number);
                held.replace((tile, rule.arbiter)).map(|last| self.order.add_edge(last, (tile, rule.arbiter), number));
            }
            if outputs.is_empty() && id.is_some() {
                faults.push(format!("is stuck at {}, where nothing takes its id", at((tile, input))));
            }
            for output in outputs.into_iter().map(|port| (tile, port)) {
                match (exits.get(&output), device.across(tile, output.1)) {
                    _ if !driven.insert(output) => faults.push(format!("comes to {} twice", at(output))),
                    (Some(&sink), _) => _ = reached.insert(sink),
                    (None, Some(next)) => open.push((next, held)),
                    (None, None) => faults.extend(id.map(|_| format!("strays to {}", at(output)))),
                }
            }
        }
        faults.extend(sinks.difference(&reached).map(|&sink| format!("does not reach {}", at(sink))));
        let net = id.map_or(format!("`{name}`"), |id| format!("`{name}`, with id {id},"));
        self.misrouted.extend(faults.into_iter().map(|fault| Violation::Misrouted { net: net.clone(), fault }));
        self.reached.push(reached);
    }

    /// Misrouting, and then any deadlock among arbiters.
    pub fn violations(&self) -> Vec<Violation> {
        self.misrouted.iter().cloned().chain(self.circular_wait().map(Violation::Deadlock)).collect()
    }

    /// Whether no flow can be held up for ever by one that it has nothing to do with.
    pub fn liveness(&self) -> Liveness {
        let doubt = || self.doubt().map_or(Liveness::Proved, Liveness::NotEstablished);
        self.circular_wait().map_or_else(doubt, Liveness::Refuted)
    }

    fn circular_wait(&self) -> Option<String> {
        let cycle = kosaraju_scc(&self.order).into_iter().find_map(|knot| {
            let next = self.order.neighbors(knot[0]).find(|next| knot.contains(next))?;
            let (_, back) = astar(&self.order, next, |it| it == knot[0], |_| 1, |_| 0)?;
            Some([vec![knot[0]], back].concat())
        })?;
        let step = |pair: &[Arbiter]| {
            let flow = &self.flows[self.order[(pair[0], pair[1])]].name;
            format!("`{flow}` holds {} and waits for {}", named(pair[0]), named(pair[1]))
        };
        Some(format!("packets can deadlock: {}", Vec::from_iter(cycle.windows(2).map(step)).join("; ")))
    }

    fn doubt(&self) -> Option<String> {
        let meetings = self.users.iter().flat_map(|(&arbiter, users)| {
            users.iter().flat_map(move |&a| users.range(a + 1..).map(move |&b| (arbiter, a, b)))
        });
        let mut strangers = meetings.map(|(at, a, b)| (at, &self.flows[a], &self.flows[b]));
        strangers.find_map(|(arbiter, a, b)| {
            let risk = match a.sinks.intersection(&b.sinks).count() {
                _ if a.source == b.source => return None,
                0 => "one that waits for its receiver holds up the other",
                _ if a.sinks.len().min(b.sinks.len()) > 1 => "each can hold one branch and wait for another",
                _ => return None,
            };
            Some(format!("`{}` and `{}` share {}, so {risk}", a.name, b.name, named(arbiter)))
        })
    }
}
