//! The settings of switchboxes, and the rules that each has to obey by itself.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Bundle, Device, Direction, Piece, Port, Tile, TileKind};
use crate::Violation;
use crate::problem::NetId;

pub const IDS: u8 = 32;
/// In each switchbox.
pub const ARBITERS: u8 = 6;
/// For each arbiter.
pub const SELECTS: u8 = 4;
/// At each input.
pub const RULES: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Switches(pub BTreeMap<Tile, Switchbox>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Switchbox {
    /// Circuits, each from an input to an output.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub connections: Vec<(Port, Port)>,
    /// The same, in a shim's multiplexer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mux: Vec<(Port, Port)>,
    /// For each input that takes packets. The first that matches decides.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<Port, Vec<PacketRule>>,
    /// For each output that takes packets.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub masters: BTreeMap<Port, Master>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PacketRule {
    pub mask: u8,
    pub value: u8,
    pub arbiter: u8,
    pub select: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Master {
    pub arbiter: u8,
    pub selects: BTreeSet<u8>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps_header: bool,
}

/// What a mapping decides beyond its routes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Packets {
    /// The nets that have none are circuits.
    pub ids: BTreeMap<NetId, u8>,
    /// The rules and masters, besides those that are present.
    pub switches: Switches,
}

/// A stream's way through one switchbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub tile: Tile,
    pub from: Port,
    pub to: Port,
}

impl PacketRule {
    pub fn matches(&self, id: u8) -> bool {
        id & self.mask == self.value & self.mask
    }
}

impl Switchbox {
    /// The ports in use that lead into it (`Send`), or out of it.
    pub fn ports(&self, direction: Direction) -> BTreeSet<Port> {
        match direction {
            Direction::Send => self.connections.iter().map(|it| it.0).chain(self.rules.keys().copied()).collect(),
            Direction::Receive => self.connections.iter().map(|it| it.1).chain(self.masters.keys().copied()).collect(),
        }
    }

    pub(super) fn outputs_for(&self, rule: &PacketRule) -> impl Iterator<Item = Port> {
        let listens = |master: &Master| master.arbiter == rule.arbiter && master.selects.contains(&rule.select);
        self.masters.iter().filter(move |(_, master)| listens(master)).map(|(&port, _)| port)
    }

    fn faults(&self, device: &Device, tile: Tile) -> Vec<String> {
        let mut faults = Vec::new();
        let by_rule = self
            .rules
            .iter()
            .flat_map(|(&from, rules)| rules.iter().flat_map(|rule| self.outputs_for(rule)).map(move |to| (from, to)));
        for (from, to) in BTreeSet::from_iter(by_rule.chain(self.connections.iter().copied())) {
            faults.extend((!device.can_connect(tile, from, to)).then(|| format!("cannot connect {from} to {to}")));
        }
        for connections in [&self.connections, &self.mux] {
            let mut drivers = BTreeMap::new();
            for (from, to) in connections {
                let rival = drivers.insert(to, from).filter(|&other| other != from);
                faults.extend(rival.map(|other| format!("drives {to} from both {other} and {from}")));
            }
        }
        let mixed = self.connections.iter().flat_map(|(from, to)| {
            self.rules.contains_key(from).then_some(from).into_iter().chain(self.masters.contains_key(to).then_some(to))
        });
        faults.extend(mixed.map(|port| format!("has both a circuit and packets at {port}")));
        for (port, rules) in &self.rules {
            faults.extend((rules.len() > RULES).then(|| format!("has over {RULES} rules at {port}")));
            let is_wide = |it: &PacketRule| it.mask.max(it.value) >= IDS;
            faults.extend(rules.iter().any(is_wide).then(|| format!("has a rule of over 5 bits at {port}")));
        }
        let named = self.rules.values().flatten().map(|rule| (rule.arbiter, rule.select));
        let heard = self.masters.values().flat_map(|it| it.selects.iter().map(|&select| (it.arbiter, select)));
        let lacked = BTreeSet::from_iter(named.chain(heard).filter(|it| it.0 >= ARBITERS || it.1 >= SELECTS));
        faults
            .extend(lacked.iter().map(|(arbiter, select)| format!("has no arbiter {arbiter} with a select {select}")));
        for &connection @ (from, to) in &self.mux {
            let ends = [(from, Direction::Send), (to, Direction::Receive)];
            let is_known = ends.iter().any(|&(port, way)| device.mux_connection(tile, port, way) == Some(connection));
            let is_plain =
                [from.0, to.0].contains(&Bundle::Plio) && from.1 == to.1 && device.kind(tile) == TileKind::Shim;
            faults.extend((!is_known && !is_plain).then(|| format!("has no multiplexer from {from} to {to}")));
        }
        faults
    }
}

impl Switches {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn at(&mut self, tile: Tile) -> &mut Switchbox {
        self.0.entry(tile).or_default()
    }

    /// Rules come after those that there are. A master that there is keeps its arbiter.
    pub fn add(&mut self, other: &Self) {
        for (&tile, added) in &other.0 {
            let switchbox = self.at(tile);
            for (own, added) in [(&mut switchbox.connections, &added.connections), (&mut switchbox.mux, &added.mux)] {
                added.iter().for_each(|&it| own.extend((!own.contains(&it)).then_some(it)));
            }
            added.rules.iter().for_each(|(&port, rules)| switchbox.rules.entry(port).or_default().extend(rules));
            for (&port, master) in &added.masters {
                let own = switchbox.masters.entry(port).or_insert_with(|| master.clone());
                own.selects.extend(master.selects.iter().filter(|_| master.arbiter == own.arbiter).collect::<Vec<_>>());
            }
        }
    }

    /// The outputs in use on the four sides, but for those into a shim's multiplexer.
    pub fn links(&self) -> usize {
        let count = |switchbox: &Switchbox| {
            let is_muxed = |lane| switchbox.mux.iter().any(|it| it.0 == Port(Bundle::North, lane));
            let is_link = |&Port(side, lane): &Port| side.is_side() && !(side == Bundle::South && is_muxed(lane));
            switchbox.ports(Direction::Receive).into_iter().filter(is_link).count()
        };
        self.0.values().map(count).sum()
    }

    /// Each with its tile.
    pub fn faults(&self, device: &Device) -> Vec<(Tile, Violation)> {
        let of_tile = |(&tile, switchbox): (&Tile, &Switchbox)| {
            let violation = move |fault| Violation::BadSwitch { switch: Piece::Switch(tile).to_string(), fault };
            switchbox.faults(device, tile).into_iter().map(move |fault| (tile, violation(fault)))
        };
        self.0.iter().flat_map(of_tile).collect()
    }
}
