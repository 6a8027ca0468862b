//! A system as the netlist that selectors, faults and drawings go by: a component for each station, and then one for each link.

use super::{Carrier, Culprit, LinkId, Role, StationId, System};
use crate::fabric::{
    Body, Component, ComponentId, Discipline, Fifo, MAX_BITS, MAX_DEPTH, MemoryEngine, Output, Part, Pe, Switch, Wire,
};
use crate::{Error, Fabric, Id, Place};

impl System {
    /// The fabric that carries the system, or the first rule that the system breaks. Its modules have been checked.
    pub fn into_fabric(self, name: String, place_of: impl Fn(Culprit) -> Option<Place>) -> Result<Fabric, Error> {
        self.check(place_of)?;
        let mut fabric = Fabric { name, ..Fabric::default() };
        let mut add = |name: &str, position, part, inputs| {
            let part = fabric.parts.push(part);
            fabric.components.push(Component { name: name.into(), part, position, inputs });
        };
        let wire = |link: LinkId| Wire::untagged((8 * self.links[link].carrier.bandwidth).min(MAX_BITS));
        for (id, station) in self.stations.entries() {
            let (inputs, outputs) = (self.entering(id).map(wire).collect(), self.leaving(id).map(wire).collect());
            let drivers = self.entering(id).map(|link| Output(self.component_of(link), 0)).collect();
            add(&station.name, station.position, Part { inputs, outputs, body: body(&station.role) }, drivers);
        }
        for (id, link) in self.links.entries() {
            let part = Part { inputs: vec![wire(id)], outputs: vec![wire(id)], body: buffers(link.carrier) };
            let port = self.leaving(link.from).take_while(|&other| other != id).count() as u32;
            add(&link.name, None, part, vec![Output(ComponentId::new(link.from.index()), port)]);
        }
        Ok(Fabric { system: Some(self.into()), ..fabric })
    }

    pub(crate) fn component_of(&self, link: LinkId) -> ComponentId {
        ComponentId::new(self.stations.len() + link.index())
    }

    fn entering(&self, station: StationId) -> impl Iterator<Item = LinkId> {
        self.links.ids().filter(move |&link| self.links[link].to == station)
    }

    fn leaving(&self, station: StationId) -> impl Iterator<Item = LinkId> {
        self.links.ids().filter(move |&link| self.links[link].from == station)
    }
}

fn body(role: &Role) -> Body {
    match role {
        Role::Host(_) => Body::Host,
        Role::Core(..) => Body::Pe(Pe { any_operands: true, ..Pe::default() }),
        Role::Memory(memory) => Body::MemoryEngine(MemoryEngine::without_interfaces(8 * memory.bandwidth)),
        Role::Router => Body::Switch(Switch::default()),
    }
}

/// Two slots for each channel, for requests, and for replies.
fn buffers(Carrier { channels, .. }: Carrier) -> Body {
    Body::Fifo(Fifo { slots: (2 * (channels + 2)).min(MAX_DEPTH), bypassable: false, discipline: Discipline::Strict })
}
