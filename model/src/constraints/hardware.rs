//! What selectors select in a fabric: sites, links, FIFOs, memories, and whatever can be out of order.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::names::Names;
use super::selector::{Hardware, HardwareSelector, Term, intersection};
use crate::fabric::{Body, ComponentId, MemoryId};
use crate::problem::{Condition, Fact, ResourceId, SiteId};
use crate::toml_source::Source;
use crate::{Elastic, Error, Fabric};

const OWNER: &str = "the fabric";
const SITE_KINDS: [&str; 5] = ["pe", "spatial", "temporal", "memory", "host"];
const LINK_KINDS: [&str; 4] = ["tagged", "untagged", "register", "crosspoint"];
/// What `in` calls the program's own memory.
const EXTERNAL: &str = "external";

/// One sort of thing in a fabric.
pub(super) struct Catalog<'a, I> {
    noun: &'static str,
    pub(super) names: Names<'a, I>,
    kinds: Names<'a, I>,
    /// In ascending order, each with the tiles that it touches.
    tiles: Vec<(I, Vec<(u32, u32)>)>,
}

struct Entry<'a, I> {
    id: I,
    name: &'a str,
    kinds: &'static [&'static str],
    components: Vec<ComponentId>,
}

impl<'a, I: Copy + Ord> Catalog<'a, I> {
    fn new(fabric: &Fabric, noun: &'static str, kinds: &[&'static str], entries: Vec<Entry<'a, I>>) -> Self {
        let names = Names::new(OWNER, noun, entries.iter().map(|it| (it.name, it.id)));
        let of_kind = entries.iter().flat_map(|it| it.kinds.iter().map(|&kind| (kind, it.id)));
        let mut by_kind = Names::new("this selector", "kind", of_kind);
        kinds.iter().for_each(|&kind| by_kind.add(kind, []));
        let tiles = |it: &Entry<I>| it.components.iter().filter_map(|&id| fabric.components[id].position).collect();
        Self { noun, names, kinds: by_kind, tiles: entries.iter().map(|it| (it.id, tiles(it))).collect() }
    }

    /// Lets the name of a component stand for its things, unless one of those has that name itself.
    fn alias(mut self, fabric: &'a Fabric, owned: impl Iterator<Item = (ComponentId, I)>) -> Self {
        let named = owned.map(|(component, id)| (&fabric.components[component].name, id));
        let aliases = Vec::from_iter(named.filter(|(name, _)| !self.names.has(name)));
        aliases.into_iter().for_each(|(name, id)| self.names.add(name, [id]));
        self
    }

    pub(super) fn select(&self, source: &Source, selector: &HardwareSelector) -> Result<Vec<I>, Error> {
        selector.select(source, |term| {
            let Hardware { name, kind, region } = match term {
                Term::Name(name) => return self.names.find(name),
                Term::Table(table) => &**table,
            };
            let inside = region.as_ref().map(|region| {
                let is_inside = |tiles: &[_]| !tiles.is_empty() && tiles.iter().all(|&tile| region.contains(tile));
                Ok(self.tiles.iter().filter(|(_, tiles)| is_inside(tiles)).map(|&(id, _)| id).collect())
            });
            let name = name.as_ref().map(|it| self.names.select(source, it));
            intersection(self.noun, [name, kind.as_ref().map(|it| self.kinds.select(source, it)), inside])
        })
    }

    /// For the keys to which an empty list says something.
    pub(super) fn select_or_none(&self, source: &Source, selector: &HardwareSelector) -> Result<Vec<I>, Error> {
        if selector.is_empty() { Ok(Vec::new()) } else { self.select(source, selector) }
    }
}

fn site_entries<'a>(elastic: &'a Elastic) -> impl Iterator<Item = Entry<'a, SiteId>> {
    elastic.problem.sites.entries().map(|(id, site)| {
        let component = elastic.component(id);
        Entry { id, name: &site.name, kinds: kinds_of(elastic.fabric.body(component)), components: vec![component] }
    })
}

fn kinds_of(body: &Body) -> &'static [&'static str] {
    match body {
        Body::Pe(pe) if pe.temporal.is_some() => &["pe", "temporal"],
        Body::Pe(_) => &["pe", "spatial"],
        Body::MemoryEngine(_) => &["memory"],
        Body::Host => &["host"],
        Body::Switch(_) => &["switch"],
        Body::Fifo(_) | Body::Boundary(_) => &[],
    }
}

fn link_entries<'a>(elastic: &'a Elastic) -> impl Iterator<Item = Entry<'a, ResourceId>> {
    elastic.problem.resources.entries().map(|(id, link)| {
        let components = elastic.components_along(id);
        let kinds: &[_] = match (&components[..], link.tags.is_some()) {
            (&[only], _) if matches!(elastic.fabric.body(only), Body::Pe(_)) => &["untagged", "register"],
            ([_], true) => &["tagged", "crosspoint"],
            ([_], false) => &["untagged", "crosspoint"],
            (_, true) => &["tagged"],
            (_, false) => &["untagged"],
        };
        Entry { id, name: &link.name, kinds, components }
    })
}

/// Whether a net passes through it, and neither begins nor ends there.
fn is_passed(fabric: &Fabric, component: ComponentId) -> bool {
    matches!(fabric.body(component), Body::Switch(_) | Body::Fifo(_) | Body::Boundary(_))
}

fn passed_by_links(elastic: &Elastic) -> impl Iterator<Item = (ComponentId, ResourceId)> {
    let along = |link| elastic.components_along(link).into_iter().map(move |component| (component, link));
    elastic.problem.resources.ids().flat_map(along).filter(|&(component, _)| is_passed(elastic.fabric, component))
}

pub(super) fn sites<'a>(elastic: &'a Elastic) -> Catalog<'a, SiteId> {
    let owned = elastic.problem.sites.ids().map(|site| (elastic.component(site), site));
    Catalog::new(elastic.fabric, "site", &SITE_KINDS, site_entries(elastic).collect()).alias(elastic.fabric, owned)
}

pub(super) fn links<'a>(elastic: &'a Elastic) -> Catalog<'a, ResourceId> {
    let catalog = Catalog::new(elastic.fabric, "link", &LINK_KINDS, link_entries(elastic).collect());
    catalog.alias(elastic.fabric, passed_by_links(elastic))
}

pub(super) fn buffers(fabric: &Fabric) -> Catalog<'_, ComponentId> {
    let entries = fabric.bypassable_fifos().map(|id| {
        let is_tagged = fabric.part(id).inputs.iter().any(|wire| wire.is_tagged());
        let kinds: &[_] = if is_tagged { &["tagged"] } else { &["untagged"] };
        Entry { id, name: &fabric.components[id].name, kinds, components: vec![id] }
    });
    Catalog::new(fabric, "bypassable FIFO", &["tagged", "untagged"], entries.collect())
}

/// The places for an array: a local memory, or none.
pub(super) fn homes(fabric: &Fabric) -> Vec<(&str, Option<MemoryId>)> {
    let named = fabric.memories.entries().map(|(id, it)| (it.name.as_str(), it.local_bytes.map(|_| id)));
    let outside = fabric.memories.iter().all(|it| it.name != EXTERNAL).then_some((EXTERNAL, None));
    outside.into_iter().chain(named).collect()
}

/// All that can be out of order, by name, with what is lost with each.
pub(crate) struct Faults<'a> {
    pub(super) catalog: Catalog<'a, usize>,
    lost: IndexMap<&'a str, (Vec<SiteId>, Vec<ResourceId>)>,
}

impl<'a> Faults<'a> {
    pub(crate) fn new(elastic: &'a Elastic) -> Self {
        Self::of(elastic, |_| true)
    }

    /// Enough for these patterns to be found. Plain names are few, and need no catalog of all the rest.
    pub(crate) fn for_patterns(elastic: &'a Elastic, patterns: &[String]) -> Self {
        let wanted = BTreeSet::from_iter(patterns.iter().map(String::as_str));
        let few = Self::of(elastic, |name| wanted.contains(name));
        if few.lost.len() == wanted.len() { few } else { Self::new(elastic) }
    }

    fn of(elastic @ Elastic { fabric, problem, .. }: &'a Elastic, is_wanted: impl Fn(&str) -> bool) -> Self {
        let mut lost = IndexMap::<&str, (Vec<_>, Vec<_>)>::new();
        let mut entries = Vec::new();
        let sites = site_entries(elastic).map(|it| (it.name, it.kinds, it.components));
        let links = link_entries(elastic).map(|it| (it.name, it.kinds, it.components));
        let components = fabric.components.entries().map(|(id, it)| (&*it.name, kinds_of(fabric.body(id)), vec![id]));
        for (name, kinds, components) in sites.chain(links).chain(components) {
            if is_wanted(name) && lost.insert(name, Default::default()).is_none() {
                entries.push(Entry { id: entries.len(), name, kinds, components });
            }
        }
        let name = |component: ComponentId| fabric.components[component].name.as_str();
        for (id, site) in problem.sites.entries() {
            let needed = elastic.components_at(id).map(name);
            needed.chain([site.name.as_str()]).filter(|name| is_wanted(name)).for_each(|name| lost[name].0.push(id));
        }
        let own = problem.resources.entries().map(|(id, link)| (link.name.as_str(), id));
        let links = own.chain(passed_by_links(elastic).map(|(component, link)| (name(component), link)));
        links.filter(|(name, _)| is_wanted(name)).for_each(|(name, link)| lost[name].1.push(link));
        let kinds = [&SITE_KINDS[..], &LINK_KINDS, &["switch"]].concat();
        Self { catalog: Catalog::new(fabric, "resource", &kinds, entries), lost }
    }

    /// Positions in the catalog, in ascending order.
    pub(crate) fn find(&self, pattern: &str) -> Result<Vec<usize>, Error> {
        self.catalog.names.find(pattern)
    }

    pub(super) fn names(&self, found: &[usize]) -> Vec<String> {
        found.iter().filter_map(|&it| Some(self.lost.get_index(it)?.0.to_string())).collect()
    }

    /// That nothing uses them.
    pub(crate) fn idle(&self, found: &[usize]) -> Condition {
        let lost = || found.iter().map(|&it| &self.lost[it]);
        let (sites, links) = (lost().flat_map(|it| &it.0), lost().flat_map(|it| &it.1));
        Condition::IsNot(Fact::Busy(sites.copied().collect(), links.copied().collect()))
    }
}

impl Elastic<'_> {
    /// The names of the sites, links and components that a name or a glob selects.
    pub fn resources_named(&self, pattern: &str) -> Result<Vec<String>, Error> {
        let faults = Faults::new(self);
        Ok(faults.names(&faults.find(pattern)?))
    }
}
