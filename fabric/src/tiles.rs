//! A rectangle of tiles, and which of them are neighbours: what the templates have in common.

use loom_model::Error;

pub(crate) const MAX_LANES: u32 = 32;
const MAX_LINKS: usize = 1 << 18;

pub(crate) type Position = (u32, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Topology {
    Mesh,
    /// A mesh whose edges wrap around.
    Torus,
    /// A mesh, and links to the four diagonal neighbours.
    Diagonal,
    /// A mesh, and links that skip one tile.
    OneHop,
}

#[derive(Clone, Copy)]
pub(crate) struct Tiles {
    pub(crate) width: u32,
    pub(crate) height: u32,
}

impl Tiles {
    pub(crate) fn positions(self) -> impl Iterator<Item = Position> {
        (0..self.height).flat_map(move |y| (0..self.width).map(move |x| (x, y)))
    }

    /// Refuses a fabric that is too large before it is built.
    pub(crate) fn check_links(self, topology: Topology, lanes: u32) -> Result<(), Error> {
        match self.positions().flat_map(|from| self.neighbours(from, topology)).count() * lanes as usize {
            ..=MAX_LINKS => Ok(()),
            links => {
                Err(Error::invalid(format!("it would have {links} links, and a template has at most {MAX_LINKS}")))
            }
        }
    }

    /// The tile's place among the positions.
    pub(crate) fn index(self, (x, y): Position) -> usize {
        (y * self.width + x) as usize
    }

    /// Each tile that `from` has links to, with the name of the direction.
    pub(crate) fn neighbours(
        self,
        from: Position,
        topology: Topology,
    ) -> impl Iterator<Item = (&'static str, Position)> {
        let further: &[(&str, i32, i32)] = match topology {
            Topology::Mesh | Topology::Torus => &[],
            Topology::Diagonal => &[("NE", 1, 1), ("SE", 1, -1), ("SW", -1, -1), ("NW", -1, 1)],
            Topology::OneHop => &[("NN", 0, 2), ("EE", 2, 0), ("SS", 0, -2), ("WW", -2, 0)],
        };
        let step = move |at: u32, by: i32, size: u32| match topology {
            Topology::Torus => Some((at + size).wrapping_add_signed(by) % size),
            _ => at.checked_add_signed(by).filter(|&to| to < size),
        };
        [("N", 0, 1), ("E", 1, 0), ("S", 0, -1), ("W", -1, 0)].iter().chain(further).filter_map(
            move |&(name, dx, dy)| {
                let to = (step(from.0, dx, self.width)?, step(from.1, dy, self.height)?);
                (to != from).then_some((name, to))
            },
        )
    }
}
