//! Finding a member of the family that is generous enough for every kernel.

use std::collections::HashSet;

use loom_fabric::edits::{self, Edit};
use loom_fabric::stock::{Feature, Stock};
use loom_fabric::{Template, elaborate};
use loom_mapping::{Effort, Settings, Shortfall};
use loom_model::dataflow::Class;
use loom_model::fabric::{Body, MAX_DEPTH, MAX_TAG_BITS};
use loom_model::{Error, Fabric, Mapping};

use super::{Family, Fit};
use crate::Miss;
use crate::design::{Addition, Rule};

/// Where the user has not set them, so that there is enough to choose from.
const GENEROUS_MESH: [(&str, u32); 9] = [
    ("multipliers", 100),
    ("floats", 100),
    ("doubles", 100),
    ("dividers", 100),
    ("instruction_rows", 16),
    ("memory_rows", 16),
    ("switch_rows", 32),
    ("channels", 8),
    ("tag_width", 5),
];
const GENEROUS_LANES: u32 = 4;
const MOST_LANES: u32 = 16;
/// When so many fabrics in a row have been refuted in the same words, a vast one shows whether size has any bearing.
const SAME_PROOFS: usize = 4;
/// A unit that one PE in a hundred has is there too.
const VAST_SIDE: u32 = 12;
/// Growing ends after so many fabrics that were neither mapped nor refuted.
const OTHER_MISSES: usize = 6;
const MOST_SIDE: u32 = 128;
/// How many copies of each part a given fabric is offered, in turn.
const COPIES: [u32; 4] = [1, 2, 4, 8];

pub(super) struct Envelope {
    pub(super) stock: Stock,
    pub(super) mappings: Vec<Mapping>,
    pub(super) description: String,
    pub(super) area_before: f64,
}

/// A kernel, a fabric's name, and why the one is not on the other.
type Shortage = (usize, String, Miss);

impl Fit<'_> {
    pub(super) fn envelope(&self, family: &Family) -> Result<Envelope, Shortage> {
        self.report("envelope", 0, 1);
        match family {
            Family::Template(template) => self.grow(template.clone()),
            Family::Given(fabric) => self.add_to(fabric),
        }
    }

    /// A proof comes before any other miss.
    fn try_all(&self, fabric: &Fabric, settings: &Settings) -> Result<Vec<Mapping>, Shortage> {
        let (mut mappings, mut misses) = (Vec::new(), Vec::new());
        for (kernel, found) in self.map_all(fabric, settings).into_iter().enumerate() {
            found.map_or_else(|miss| misses.push((kernel, fabric.name.clone(), miss)), |it| mappings.push(it));
        }
        misses.into_iter().min_by_key(|it| matches!(it.2, Miss::Incomplete(_))).map_or(Ok(mappings), Err)
    }

    /// From the size that is given, or else from one tile: by a column or a row, and by lanes if seats are not what lacks.
    fn grow(&self, mut template: Template) -> Result<Envelope, Shortage> {
        let number = |template: &Template, name, or| template.get(name).and_then(|it| it.parse().ok()).unwrap_or(or);
        let is_mesh = template.clone().with("temporal", 0).check().is_ok();
        let or = |it: Template, (name, value)| if it.get(name).is_some() { it } else { it.with(name, value) };
        template = [("width", 1), ("height", 1)].into_iter().fold(template, or);
        let (mut reasons, mut misses) = (Vec::new(), 0);
        let settings = &self.settings.with_effort(Effort::Quick);
        loop {
            let generous = GENEROUS_MESH
                .into_iter()
                .filter(|_| is_mesh)
                .chain([("lanes", GENEROUS_LANES)])
                .fold(template.clone(), or);
            let [width, height, lanes] = ["width", "height", "lanes"].map(|name| number(&generous, name, 1));
            let fabric =
                elaborate(&generous.to_string()).map_err(|error| (0, template.to_string(), Miss::Refused(error)))?;
            let fabric = Fabric { name: format!("{template}+fit"), ..fabric };
            let shortage = match self.try_all(&fabric, if misses < OTHER_MISSES { settings } else { self.settings }) {
                Ok(mappings) => {
                    let (description, area_before) = (template.to_string(), self.costs.area(&fabric));
                    return Ok(Envelope { stock: Stock::new(fabric), mappings, description, area_before });
                }
                Err(shortage) => shortage,
            };
            let lacks_lanes = match &shortage.2 {
                Miss::Infeasible { certificate, reason } => {
                    reasons.push(reason.clone());
                    certificate.blames_links()
                }
                Miss::Incomplete(why @ (Shortfall::OutOfWork | Shortfall::Uncertified | Shortfall::TooSlow(_))) => {
                    misses += 1;
                    !matches!(why, Shortfall::TooSlow(_))
                }
                _ => return Err(shortage),
            };
            if reasons.iter().rev().take_while(|&it| Some(it) == reasons.last()).count() == SAME_PROOFS {
                let side = VAST_SIDE.max(width.max(height) + 1);
                self.refuted_alike(&shortage, &generous.with("width", side).with("height", side), settings)
                    .map_or(Ok(()), Err)?;
            }
            if misses > OTHER_MISSES || width.max(height) >= MOST_SIDE {
                return Err(shortage);
            }
            // A large graph would take too many steps of one.
            let grown = |side: u32| side + 1 + side / 8;
            template = if width <= height {
                template.with("width", grown(width))
            } else {
                template.with("height", grown(height))
            };
            if lacks_lanes && width * height > 1 && lanes < MOST_LANES {
                template = template.with("lanes", lanes + 1);
            }
        }
    }

    /// The proof for a member that is refuted in the same words as a shortage.
    fn refuted_alike(&self, (kernel, _, miss): &Shortage, member: &Template, settings: &Settings) -> Option<Shortage> {
        let (fabric, (graph, clauses)) = (elaborate(&member.to_string()).ok()?, &self.kernels[*kernel]);
        let again = self.mapper.map(graph, &fabric, clauses, settings).err()?;
        let is_alike = matches!((miss, &again), (Miss::Infeasible { reason: a, .. }, Miss::Infeasible { reason: b, .. }) if a == b);
        is_alike.then_some((*kernel, fabric.name, again))
    }

    fn add_to(&self, given: &Fabric) -> Result<Envelope, Shortage> {
        let envelope = |fabric, mappings, description| Envelope {
            stock: Stock::above(fabric, given.clone()),
            mappings,
            description,
            area_before: self.costs.area(given),
        };
        let mut attempt = self.try_all(given, self.settings).map(|it| envelope(given.clone(), it, given.name.clone()));
        for copies in COPIES {
            let kernel = match attempt {
                Ok(_) | Err((.., Miss::Refused(_))) => break,
                Err((kernel, ..)) => kernel,
            };
            let fabric = match self.with_additions(given, copies) {
                _ if self.settings.stop.is_due() => {
                    return Err((kernel, given.name.clone(), Miss::Incomplete(Shortfall::Stopped)));
                }
                Ok(fabric) => fabric,
                Err(error) if copies == COPIES[0] => return Err((kernel, given.name.clone(), Miss::Refused(error))),
                // A fabric that cannot take so many has had its best offer.
                Err(_) => break,
            };
            let description = format!("{} with any units, and up to {copies} more of each other part", given.name);
            attempt = self.try_all(&fabric, self.settings).map(|mappings| envelope(fabric, mappings, description));
        }
        attempt
    }

    fn with_additions(&self, given: &Fabric, copies: u32) -> Result<Fabric, Error> {
        let mut seen = HashSet::new();
        let ops = self.kernels.iter().flat_map(|(graph, _)| graph.nodes.iter().map(|node| node.op));
        let ops = ops.filter(|&op| !matches!(op.class(), Class::Memory | Class::Host) && seen.insert(op));
        let units = ops.map(|op| (Addition::Units, Some(op), u32::MAX));
        let mut fabric = given.clone();
        for (add, op, count) in units.chain([(Addition::Copies, None, copies), (Addition::Lanes, None, copies)]) {
            let edits: Vec<Edit> = Rule { add, to: "*".into(), op }.edits(&fabric, count).unwrap_or_default();
            fabric = edits::apply_where_possible(&fabric, &edits)?;
        }
        let stock = Stock::new(fabric);
        let has_limits = self.kernels.iter().any(|(_, clauses)| !clauses.is_empty());
        stock.build(&stock.dials.map(|dial| match dial.feature {
            Feature::Rows(_) | Feature::Registers(_) => (dial.most * (1 + copies)).min(MAX_DEPTH),
            Feature::Slots(id) if has_limits || matches!(stock.fabric.body(id), Body::Pe(_)) => {
                let is_tagged = stock.fabric.part(id).inputs[0].is_tagged();
                (dial.most * (1 + copies)).min(if is_tagged { 32 } else { MAX_DEPTH }).max(dial.most)
            }
            Feature::TagBits => (dial.most + copies.ilog2() + 1).min(MAX_TAG_BITS),
            _ => dial.most,
        }))
    }
}
