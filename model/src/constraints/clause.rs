//! The kinds of clause, and their keys. The comments here are the descriptions in the JSON Schema.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer};

use super::selector::{At, HardwareSelector, Line, NetSelector, OpSelector, Selector};

/// The kinds that no `forbid` can hold, since they are not facts about a solution that a solver could be asked for.
pub(super) const OUTERMOST: [&str; 3] = ["disable", "ii", "expand"];

#[derive(Debug)]
pub(super) struct Clause {
    pub(super) offset: usize,
    pub(super) summary: String,
    pub(super) kernel: Option<At<String>>,
    pub(super) weight: Option<u32>,
    pub(super) demand: Demand,
}

impl Clause {
    pub(super) fn applies_to(&self, kernel: &str) -> bool {
        self.kernel.as_ref().is_none_or(|name| name.value == kernel)
    }
}

macro_rules! demands {
    ($($key:literal => $name:ident,)*) => {
        #[derive(Debug)]
        pub(super) enum Demand {
            $($name($name),)*
            Forbid(Vec<Clause>),
        }

        impl Demand {
            pub(super) const KINDS: &[&str] = &[$($key,)* "forbid"];

            /// None for `forbid`, whose keys are the kinds themselves.
            pub(super) fn read<'de, D: Deserializer<'de>>(kind: &str, keys: D) -> Option<Result<Self, D::Error>> {
                match kind {
                    $($key => Some($name::deserialize(keys).map(Self::$name)),)*
                    _ => None,
                }
            }

            pub(super) fn schema(kind: &str, generator: &mut SchemaGenerator) -> Option<Schema> {
                match kind {
                    $($key => Some($name::json_schema(generator)),)*
                    _ => None,
                }
            }
        }
    };
}

demands! {
    "place" => Place,
    "together" => Together,
    "apart" => Apart,
    "route" => Route,
    "disjoint" => Disjoint,
    "fuse" => Fuse,
    "alone" => Alone,
    "context" => Context,
    "port" => Port,
    "tag" => Tag,
    "schedule" => Schedule,
    "age" => Age,
    "buffer" => Buffer,
    "array" => Array,
    "disable" => Disable,
    "ii" => Ii,
    "expand" => Expand,
}

/// The keys of which a clause of this kind needs at least one.
pub(super) fn alternatives(kind: &str) -> &'static [&'static str] {
    match kind {
        "place" | "buffer" => &["on", "off"],
        "route" => &["use", "avoid", "only", "links", "max_hops"],
        "ii" => &["at_most", "at_least"],
        _ => &[],
    }
}

/// Where each of these ops may be.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Place {
    pub(super) op: OpSelector,
    /// It is on one of these sites.
    pub(super) on: Option<HardwareSelector>,
    /// It is on none of these sites.
    pub(super) off: Option<HardwareSelector>,
}

/// These ops are all on one PE.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Together {
    pub(super) op: OpSelector,
}

/// No two of these ops are on one PE.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Apart {
    pub(super) op: OpSelector,
}

/// How each of these nets may travel.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Route {
    pub(super) net: NetSelector,
    /// For each entry, it takes a link that the entry selects.
    #[serde(rename = "use")]
    pub(super) uses: Option<HardwareSelector>,
    /// It takes none of these links.
    pub(super) avoid: Option<HardwareSelector>,
    /// It takes no other link.
    pub(super) only: Option<HardwareSelector>,
    /// It takes all of these links, and no other.
    pub(super) links: Option<HardwareSelector>,
    /// The most links between its producer and any one reader.
    pub(super) max_hops: Option<At<u32>>,
}

/// No two of these nets share a link.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Disjoint {
    pub(super) net: NetSelector,
}

/// These ops, and no others, share one unit.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Fuse {
    pub(super) op: OpSelector,
}

/// None of these ops is fused.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Alone {
    pub(super) op: OpSelector,
}

/// Each of these ops is on a temporal site, in one of these rows.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Context {
    pub(super) op: OpSelector,
    pub(super) row: Selector<u32>,
}

/// Each of these nets enters the spatial PE of each of these ops that reads it by one of these inputs.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Port {
    pub(super) op: OpSelector,
    pub(super) net: NetSelector,
    pub(super) input: Selector<u32>,
}

/// Each of these nets has no tag but these.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Tag {
    pub(super) net: NetSelector,
    /// The links on which that holds, if not all.
    pub(super) link: Option<HardwareSelector>,
    pub(super) value: Selector<u32>,
}

/// On a statically scheduled array, each of these ops fires in one of these cycles.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Schedule {
    pub(super) op: OpSelector,
    pub(super) cycle: Selector<i32>,
}

/// On a statically scheduled array, each of these nets is on each of these links at all of these ages, and at no other.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Age {
    pub(super) net: NetSelector,
    pub(super) link: HardwareSelector,
    /// Cycles since the net's producer fired.
    pub(super) value: Selector<u32>,
}

/// Which bypassable FIFOs are in use.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Buffer {
    pub(super) on: Option<HardwareSelector>,
    /// These are bypassed, unless `on` selects them too.
    pub(super) off: Option<HardwareSelector>,
}

/// Where each of these arrays, which are the kernel's own, is held.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Array {
    pub(super) name: Selector<String>,
    /// Local memories, or `external`.
    #[serde(rename = "in")]
    pub(super) homes: Selector<String>,
}

/// These sites, links or components are out of order.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Disable {
    pub(super) resource: HardwareSelector,
}

/// A bound on the initiation interval.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Ii {
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub(super) at_most: Option<At<f64>>,
    /// Only for a statically scheduled array.
    pub(super) at_least: Option<u32>,
    /// A label or a line. Without it, the bound is on the hottest innermost loops.
    #[serde(rename = "loop")]
    pub(super) loops: Option<Selector<Line>>,
}

/// These ops are spelled out in plainer ones before mapping.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Expand {
    pub(super) op: OpSelector,
}
