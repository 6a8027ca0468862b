//! What a device's flows and settings have to satisfy before they are routed.

use std::collections::BTreeMap;

use loom_model::problem::NetId;
use loom_model::tiles::{Design, Device, Direction, Switching};
use loom_model::{Error, IdVec, Place};

use super::Routing;

impl Routing {
    /// Refuses tiles, ports and cascades that the device does not have.
    pub fn check_names(&self, device: &Device, name: &str) -> Result<(), Error> {
        let refuse = |cause: String, place: &Place| Err(Error::invalid(cause).at(place.clone()));
        if let Some((tile, (_, place))) = self.tiles.iter().find(|(tile, _)| !device.has(**tile)) {
            return refuse(
                format!("{name} has {} columns and {} rows, and so no tile ({tile})", device.columns, device.rows()),
                place,
            );
        }
        if let Some((_, way, (tile, port), place)) =
            self.ends.iter().find(|(_, way, end, _)| device.switch_port(end.0, end.1, *way).is_none())
        {
            let verb = if *way == Direction::Send { "start" } else { "end" };
            return refuse(
                format!("no flow can {verb} at {port} of tile ({tile}), a {} tile of {name}", device.kind(*tile)),
                place,
            );
        }
        let stray = self.cascades.iter().find(|(from, to, _)| !device.can_cascade(*from, *to));
        stray.map_or(Ok(()), |(from, to, place)| {
            refuse(format!("no cascade leads from tile ({from}) to tile ({to})"), place)
        })
    }

    /// Refuses settings that no switchbox can have, and flows that claim one port against each other or against those.
    pub fn check_claims(&self, device: &Device) -> Result<(), Error> {
        let Design { streams, present, .. } = &self.design;
        if let Some((tile, violation)) = present.faults(device).first() {
            let place = [false, true].into_iter().find_map(|is_mux| self.boxes.get(&(*tile, is_mux)));
            return Err(Error::invalid(violation.to_string()).at(place.map(|it| it.1.clone())));
        }
        let flows = Vec::from_iter(streams.iter().filter_map(|stream| self.design.flow(stream)));
        let (reached, mut claims) = (IdVec::<NetId, _>::from(present.trace(device, &flows).reached), BTreeMap::new());
        for &(net, way, end @ (tile, port), ref place) in &self.ends {
            let Some(inner) = device.switch_port(tile, port, way) else { continue };
            let (first, its_port, line) = *claims.entry((tile, way, inner)).or_insert((net, port, place.line));
            let is_circuit = |net: NetId| streams[net].switching == Switching::Circuit;
            let is_driven = present.0.get(&tile).filter(|_| way == Direction::Receive && !reached[net].contains(&end));
            let is_driven = is_driven.is_some_and(|it| {
                it.ports(way).contains(&inner) && (is_circuit(net) || !it.masters.contains_key(&inner))
            });
            let cause = if its_port != port || first != net && (is_circuit(net) || is_circuit(first)) {
                format!("the flow on line {line} has {inner} of tile ({tile}) too, and only packets share a port")
            } else if is_driven {
                format!(
                    "a connection in the file drives {inner} of tile ({tile}) already, and not from this flow's source"
                )
            } else {
                continue;
            };
            return Err(Error::invalid(cause).at(place.clone()));
        }
        Ok(())
    }
}
