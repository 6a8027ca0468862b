//! The clauses that speak of time, and those that a clock leaves no meaning.

use super::clause::{Age, Demand, Ii, Schedule, Tag};
use super::lower::Lowering;
use crate::Error;
use crate::problem::{Condition, Fact, ResourceId, Set};

/// Well within what the search can reach.
const FURTHEST_CYCLE: u32 = 1_000_000;

impl Lowering<'_> {
    pub(super) fn check_suits_the_fabric(&self, demand: &Demand) -> Result<(), Error> {
        let fabric = self.elastic.fabric;
        let (key, needs_clock) = match demand {
            Demand::Place(_) | Demand::Together(_) | Demand::Apart(_) | Demand::Route(_) | Demand::Disjoint(_) => {
                return Ok(());
            }
            Demand::Disable(_) | Demand::Forbid(_) => return Ok(()),
            _ if fabric.system.is_some() => {
                let error =
                    Error::invalid(format!("this clause is for one core, and {} is a whole system", fabric.name));
                return Err(error.help("a system takes place, together, apart, route, disjoint, disable and forbid"));
            }
            Demand::Tag(Tag { link: None, .. }) if fabric.device.is_some() => return Ok(()),
            _ if fabric.device.is_some() => {
                let error = Error::invalid(format!("this clause means nothing on {}, a tile array", fabric.name));
                let known = "place, together, apart, route, disjoint, disable, forbid, and tag without `link`";
                return Err(error.help(format!("a tile array takes {known}")));
            }
            Demand::Schedule(_) => ("schedule", true),
            Demand::Age(_) => ("age", true),
            Demand::Ii(Ii { at_least: Some(_), .. }) => ("at_least", true),
            Demand::Context(_) => ("context", false),
            Demand::Port(_) => ("port", false),
            Demand::Tag(_) => ("tag", false),
            Demand::Buffer(_) => ("buffer", false),
            _ => return Ok(()),
        };
        let [wanted, given] = [needs_clock, !needs_clock].map(|it| if it { "statically scheduled" } else { "elastic" });
        let cause = || format!("`{key}` is for {wanted} fabrics, and {} is {given}", fabric.name);
        if needs_clock == fabric.clock.is_some() { Ok(()) } else { Err(Error::invalid(cause())) }
    }

    pub(super) fn schedule(&self, Schedule { op, cycle }: &Schedule) -> Result<Condition, Error> {
        let (ops, cycles) = (self.program.ops(op)?, Set::from_iter(self.numbers(cycle)?));
        if let Some(far) = cycles.listed().iter().find(|it| it.unsigned_abs() > FURTHEST_CYCLE) {
            return Err(Error::invalid(format!(
                "cycle {far} is out of range: the limit is {FURTHEST_CYCLE} either way"
            )));
        }
        Ok(Condition::all(ops.into_iter().map(|op| Condition::Is(Fact::At(op, cycles.clone())))))
    }

    pub(super) fn age(&self, Age { net, link, value }: &Age) -> Result<Condition, Error> {
        let (nets, links, ages) = (self.nets(net)?, self.links.select(self.source, link)?, self.numbers(value)?);
        if nets.len() > 1 {
            self.allowance.spend(nets.len() * links.len() * ages.len(), "give each of these nets these ages")?;
        }
        let hops = Vec::from_iter(links.iter().flat_map(|&link| ages.iter().map(move |&age| (link, age))));
        Ok(Condition::all(nets.into_iter().flat_map(|net| {
            let takes = move |&(link, age)| Fact::Takes(net, Set::from_iter([link]), Some(Set::from_iter([age])));
            let others = Fact::Takes(net, links.iter().copied().collect(), Some(!Set::from_iter(ages.clone())));
            hops.iter().map(takes).map(Condition::Is).chain([Condition::IsNot(others)])
        })))
    }

    /// An elastic fabric's II is an estimate, of which its problem knows nothing.
    pub(super) fn ii(&self, Ii { at_most, at_least, loops }: &Ii) -> Result<Condition, Error> {
        loops.as_ref().map(|it| self.program.loops(it)).transpose()?;
        let most = at_most.as_ref().map(|it| Condition::IsNot(Fact::Slower(it.value as u32)));
        let least = at_least.map(|it| Condition::Is(Fact::Slower(it.saturating_sub(1))));
        Ok(Condition::all(most.into_iter().chain(least).filter(|_| self.elastic.problem.clocking.is_some())))
    }

    /// Whether it is inside a tile of a clocked fabric, where it follows from the rest of a route.
    pub(super) fn is_inner(&self, resource: ResourceId) -> bool {
        let passage = self.elastic.problem.clocking.as_ref().map(|it| it.passages[resource]);
        passage.is_some_and(|it| !it.is_contended() && !it.is_link())
    }

    pub(super) fn all_links_but(&self, links: Vec<ResourceId>) -> Set<ResourceId> {
        let inner = self.elastic.problem.resources.ids().filter(|&resource| self.is_inner(resource));
        !Set::from_iter(links.into_iter().chain(inner))
    }
}
