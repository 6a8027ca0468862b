//! What two fabrics or two mappings differ in.

mod decisions;
mod graphs;
mod hardware;
mod parameters;
mod systems;
mod text;

use loom_model::{Elastic, Fabric, Mapping};
use serde::Serialize;
use serde_json::Value;

use self::decisions::Decisions;
pub(crate) use self::text::List;
use super::Carried;
use super::correspondence::Correspondence;
use super::fabrics::{FabricPairing, is_same_hardware};
use super::pairing::Pairing;
use super::skeleton::Skeleton;

/// What two fabrics or two mappings differ in, once their parts have been paired by name and by structure.
///
/// It prints as a few lines, in which long lists are cut short, and serialises in full. docs/diff.md has the keys.
///
/// ```
/// let [narrow, wide] = ["grid:2x2,lanes=1", "grid:2x2,lanes=2"].map(loom::read_fabric);
/// let difference = loom::Difference::of_fabrics(&narrow?, &wide?);
/// assert!(difference.to_string().starts_with("8 components added"));
/// # Ok::<(), loom::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Difference {
    components: Edits,
    memories: Edits,
    /// Of two systems: their stations and links. The fields above are then about their first cores.
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<Edits>,
    #[serde(flatten)]
    pub(crate) decisions: Option<Decisions>,
}

/// What has become of one kind of thing. All that is in both goes by its new name.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Edits {
    pub(crate) added: Vec<String>,
    pub(crate) removed: Vec<String>,
    renamed: Vec<Step<String>>,
    changed: Vec<Changed>,
    /// Those whose inputs come from elsewhere.
    rewired: Vec<Changed>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Step<T> {
    pub(crate) from: T,
    pub(crate) to: T,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Changed {
    name: String,
    changes: Vec<Change>,
}

/// A value is null on the side that lacks it.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Change {
    what: String,
    from: Value,
    to: Value,
}

impl Difference {
    pub fn of_fabrics(before: &Fabric, after: &Fabric) -> Self {
        let system = before.system.as_ref().zip(after.system.as_ref()).map(|(old, new)| systems::edits(old, new));
        let [before, after] = [before, after].map(|it| it.system.as_ref().map_or(it, |system| system.first_core()));
        let pairing = || FabricPairing::new(Skeleton::new(before), Skeleton::new(after), None);
        let of_cores = (!is_same_hardware(before, after)).then(|| Self::of_hardware(&pairing()));
        Self { system, ..of_cores.unwrap_or_default() }
    }

    /// Either may be illegal or partial. Their fabrics are paired as a repair of `before` would pair them.
    pub fn of_mappings(before: &Mapping, after: &Mapping) -> Self {
        let onto = Elastic::new(&after.graph, &after.fabric);
        let names = Correspondence::new(before, &onto);
        Self::under(&names, before, &names.carry(before, &onto), after)
    }

    /// `names` leads from `before` to the graph and fabric of `after`, and `carried` is `before` under them.
    pub(crate) fn under(names: &Correspondence, before: &Mapping, carried: &Carried, after: &Mapping) -> Self {
        let decisions = Some(Decisions::new(names, before, carried, after));
        let hardware = match &names.fabrics {
            Some(pairing) => Self::of_hardware(pairing),
            None => Self::of_fabrics(&before.fabric, &after.fabric),
        };
        Self { decisions, ..hardware }
    }

    fn of_hardware(pairing: &FabricPairing) -> Self {
        Self { components: hardware::components(pairing), memories: hardware::memories(pairing), ..Self::default() }
    }

    /// Whether they are the same, but for source lines, the order of lists, and the graph's and fabric's own names.
    pub fn is_empty(&self) -> bool {
        self.lists().is_empty()
    }
}

impl Edits {
    /// `changes` and `rewirings` tell what differs between an old thing and its new counterpart.
    fn new(
        pairing: &Pairing,
        [old, new]: [Vec<&String>; 2],
        mut changes: impl FnMut(usize, usize) -> Vec<Change>,
        mut rewirings: impl FnMut(usize, usize) -> Vec<Change>,
    ) -> Self {
        let list = |find: &mut dyn FnMut(usize, usize) -> Vec<Change>| {
            let found = pairing.pairs().map(|(a, b)| (b, find(a, b))).filter(|it| !it.1.is_empty());
            found.map(|(b, changes)| Changed { name: new[b].clone(), changes }).collect()
        };
        let renamed = pairing.pairs().filter(|&(a, b)| old[a] != new[b]);
        Self {
            added: pairing.added().map(|b| new[b].clone()).collect(),
            removed: pairing.removed().map(|a| old[a].clone()).collect(),
            renamed: renamed.map(|(a, b)| Step { from: old[a].clone(), to: new[b].clone() }).collect(),
            changed: list(&mut changes),
            rewired: list(&mut rewirings),
        }
    }
}

impl Change {
    fn new(what: impl Into<String>, from: impl Serialize, to: impl Serialize) -> Self {
        Self { what: what.into(), from: serde_json::json!(from), to: serde_json::json!(to) }
    }

    /// None if the two are equal.
    fn of<T: PartialEq + Serialize>(what: impl Into<String>, from: T, to: T) -> Option<Self> {
        (from != to).then(|| Self::new(what, from, to))
    }
}
