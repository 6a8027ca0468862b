//! A mapping's decisions without its fabric, to be laid on others whose parts have the same names.
//!
//! Links go by their ends and their place among the lanes between those, since a template renumbers lanes as it grows.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use loom_model::problem::{NetId, Resource};
use loom_model::{Dataflow, Decisions, Elastic, Fabric, Mapping, Problem};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// Its graph and fabric are empty.
    names: Mapping,
    lanes: BTreeMap<String, Lane<String>>,
}

/// The junctions at a link's ends, and how many links between those come before it.
type Lane<Name> = (Name, Name, usize);

/// The links of a problem, by their lanes.
pub(crate) struct Lanes<'a>(HashMap<Lane<&'a str>, &'a str>);

/// A layout on some fabric. It may be partial or illegal.
pub(crate) struct Laid {
    pub(crate) decisions: Decisions,
    /// The nets that have lost a link.
    pub(crate) severed: BTreeSet<NetId>,
}

fn lanes(problem: &Problem) -> impl Iterator<Item = (Lane<&str>, &str)> {
    let mut counts = HashMap::<_, usize>::new();
    problem.resources.iter().map(move |Resource { name, from, to, .. }| {
        let count = counts.entry((from, to)).or_default();
        *count += 1;
        ((&*problem.junctions[*from].name, &*problem.junctions[*to].name, *count - 1), &**name)
    })
}

impl<'a> Lanes<'a> {
    pub(crate) fn of(problem: &'a Problem) -> Self {
        Self(lanes(problem).collect())
    }
}

impl Layout {
    pub(crate) fn new(elastic: &Elastic, decisions: &Decisions) -> Self {
        let mut names = Mapping::new(elastic, decisions);
        (names.graph, names.fabric) = Default::default();
        let used = BTreeSet::from_iter(names.routes.values().flatten().map(String::as_str));
        let used = lanes(&elastic.problem).filter(|(_, name)| used.contains(name));
        Self {
            lanes: used.map(|((from, to, place), name)| (name.into(), (from.into(), to.into(), place))).collect(),
            names,
        }
    }

    pub(crate) fn lay(&self, elastic: &Elastic, lanes: &Lanes) -> Laid {
        let link = |name: &String| {
            let (from, to, place) = self.lanes.get(name)?;
            lanes.0.get(&(from.as_str(), to.as_str(), *place)).map(|&name| name.to_owned())
        };
        let mut names = self.names.clone();
        names.routes.values_mut().for_each(|route| *route = route.iter().filter_map(link).collect());
        for tags in names.tags.values_mut() {
            *tags = tags.iter().filter_map(|(name, &tag)| Some((link(name)?, tag))).collect();
        }
        for ages in names.ages.values_mut() {
            *ages = ages.drain(..).filter_map(|(name, ages)| Some((link(&name)?, ages))).collect();
        }
        self.judge(elastic, &names)
    }

    /// `names` is what has become of this layout's decisions.
    pub(crate) fn judge(&self, elastic: &Elastic, names: &Mapping) -> Laid {
        let decisions = names.decisions_in(elastic);
        let length = |net: NetId| self.names.routes.get(&elastic.problem.nets[net].name).map_or(0, Vec::len);
        let kept = |net: NetId| names.routes.get(&elastic.problem.nets[net].name).map_or(0, Vec::len);
        let is_severed = |&net: &NetId| kept(net).min(decisions.solution.routes[net].len()) < length(net);
        let severed = elastic.problem.nets.ids().filter(is_severed);
        Laid { severed: severed.collect(), decisions }
    }

    /// The mapping, on the fabric that the layout was made on.
    pub(crate) fn on_its_own(&self, graph: Dataflow, fabric: Fabric) -> Mapping {
        let mut mapping = self.names.clone();
        (mapping.graph, mapping.fabric) = (graph, fabric);
        mapping
    }
}

impl Laid {
    /// How many ops have no site, and how many nets are severed.
    pub(crate) fn losses(&self) -> usize {
        self.decisions.solution.placement.iter().filter(|site| site.is_none()).count() + self.severed.len()
    }

    pub(crate) fn is_legal(&self, elastic: &Elastic) -> bool {
        self.losses() == 0 && elastic.violations(&self.decisions).is_empty()
    }
}
