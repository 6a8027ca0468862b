//! A rectangle of switches with links between neighbours: what the templates have in common.

use loom_model::fabric::{Link, Pe, PeKind, PeKindId, Switch, SwitchId, Unit};
use loom_model::{Fabric, Id};

pub(crate) const MAX_LANES: u32 = 32;
/// The least that lets a link pass a token a cycle.
pub(crate) const LINK_SLOTS: u32 = 2;

const DIRECTIONS: [(char, i32, i32); 4] = [('N', 0, 1), ('E', 1, 0), ('S', 0, -1), ('W', -1, 0)];

pub(crate) struct Tiles {
    width: u32,
    height: u32,
    fabric: Fabric,
}

impl Tiles {
    pub(crate) fn new(width: u32, height: u32) -> Self {
        let mut tiles = Self { width, height, fabric: Fabric::default() };
        let switch = |(x, y)| Switch { name: format!("switch[{x},{y}]"), position: Some((x, y)) };
        tiles.fabric.switches = tiles.positions().map(switch).collect();
        tiles
    }

    pub(crate) fn positions(&self) -> impl Iterator<Item = (u32, u32)> + use<> {
        let width = self.width;
        (0..self.height).flat_map(move |y| (0..width).map(move |x| (x, y)))
    }

    pub(crate) fn add_kind(&mut self, name: &str, latencies: &[(Unit, u32)]) -> PeKindId {
        self.fabric.pe_kinds.push(PeKind { name: name.into(), latencies: latencies.iter().copied().collect() })
    }

    pub(crate) fn add_pe(&mut self, name: String, kind: PeKindId, position: (u32, u32)) {
        self.fabric.pes.push(Pe { name, kind, switch: self.switch(position) });
    }

    pub(crate) fn link_neighbours(&mut self, lanes: u32, slots: u32) {
        for (x, y) in self.positions() {
            for (direction, dx, dy) in DIRECTIONS {
                let neighbour = x.checked_add_signed(dx).zip(y.checked_add_signed(dy));
                let Some(neighbour) = neighbour.filter(|&(x, y)| x < self.width && y < self.height) else { continue };
                let (from, to) = (self.switch((x, y)), self.switch(neighbour));
                for lane in 0..lanes {
                    self.fabric.links.push(Link { name: format!("link[{x},{y},{direction},{lane}]"), from, to, slots });
                }
            }
        }
    }

    pub(crate) fn finish(self, name: String) -> Fabric {
        Fabric { name, ..self.fabric }
    }

    fn switch(&self, (x, y): (u32, u32)) -> SwitchId {
        SwitchId::new((y * self.width + x) as usize)
    }
}
