//! A plan as it is written. The comments here are the descriptions of its schema.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use loom_mapping::{Effort, Strategy};
use loom_model::dataflow::Op;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::design::Addition;
use crate::metrics::Metric;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Loom sweep plan", description = "Paths are relative to the plan.")]
pub(super) struct Written {
    #[serde(rename = "version")]
    #[schemars(extend("const" = super::VERSION))]
    _version: Option<u32>,
    /// Programs and graphs.
    #[schemars(with = "Vec<Entry>")]
    pub(super) workloads: Spanned<Vec<Spanned<Entry>>>,
    /// A template, whose size may be left out; a preset; or a Fabric MLIR or mapping file. The default is `mesh`.
    #[schemars(with = "Option<String>")]
    pub(super) fabric: Option<Spanned<String>>,
    /// Whether each point is a whole system. By default it is if the fabric or an axis has a parameter of one, such as `cores`.
    pub(super) system: Option<bool>,
    /// The default is area and cycles.
    #[schemars(with = "Option<Vec<Metric>>")]
    pub(super) objectives: Option<Spanned<Vec<Metric>>>,
    /// A cost table, in place of the built-in one.
    pub(super) costs: Option<PathBuf>,
    #[serde(default)]
    #[schemars(schema_with = "axes_schema")]
    pub(super) axes: BTreeMap<Spanned<String>, toml::Value>,
    /// Each is an axis, whose values are its counts.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Edit>")]
    pub(super) edits: BTreeMap<Spanned<String>, Edit>,
    #[serde(default)]
    pub(super) limits: Limits,
    #[schemars(with = "Option<Search>")]
    pub(super) search: Option<Spanned<Search>>,
    #[schemars(with = "Option<Faults>")]
    pub(super) faults: Option<Spanned<Faults>>,
}

#[derive(JsonSchema)]
#[serde(untagged)]
pub(super) enum Entry {
    File(PathBuf),
    Table(Box<Table>),
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Workload")]
pub(super) struct Table {
    /// A source file or a graph.
    pub(super) file: Option<PathBuf>,
    /// The sources of one program.
    #[serde(default)]
    pub(super) files: Vec<PathBuf>,
    /// What the results call its kernel.
    pub(super) name: Option<String>,
    /// What its cycles and energy are multiplied by. The default is 1.
    pub(super) weight: Option<f64>,
    /// The one function to work on.
    pub(super) kernel: Option<String>,
    /// As for -I.
    #[serde(default)]
    pub(super) include_dirs: Vec<PathBuf>,
    /// As for -D.
    #[serde(default)]
    pub(super) defines: Vec<String>,
    /// As for -l.
    #[serde(default)]
    pub(super) libraries: Vec<String>,
    /// The program's arguments.
    #[serde(default)]
    pub(super) args: Vec<String>,
    /// Files that the program reads, other than its arguments. It is recorded again when one changes.
    #[serde(default)]
    pub(super) reads: Vec<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    pub(super) add: Addition,
    /// A name or a glob. The default is all that can take the addition.
    pub(super) to: Option<String>,
    /// For units, as in `mul.i32`.
    #[schemars(with = "Option<String>")]
    pub(super) op: Option<Op>,
    #[schemars(schema_with = "numbers_schema")]
    pub(super) count: toml::Value,
}

/// The most of each, and the least fault tolerance.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Limits {
    pub(super) area: Option<Positive>,
    pub(super) cycles: Option<Positive>,
    pub(super) time: Option<Positive>,
    pub(super) energy: Option<Positive>,
    pub(super) fault_tolerance: Option<Share>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    pub(super) kind: Option<Kind>,
    /// How many points a sample or a guided search takes.
    pub(super) points: Option<u32>,
    pub(super) seed: Option<u64>,
    pub(super) effort: Option<Effort>,
    pub(super) strategy: Option<Strategy>,
    /// Whether points whose bounds are dominated are left unmapped. The default is true.
    pub(super) prune: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Kind {
    /// Every point.
    #[default]
    Grid,
    /// Points drawn from the seed.
    Sample,
    /// Points that a model of the earlier ones expects near the front.
    Guided,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Faults {
    /// Sets of faults. The default is 8.
    pub(super) trials: Option<u32>,
    /// The chance that each PE, memory port and link is dead in a set. The default is 0.05.
    pub(super) rate: Option<Share>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, extend("exclusiveMinimum" = 0))]
pub(super) struct Positive(pub(super) f64);

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, extend("minimum" = 0, "maximum" = 1))]
pub(super) struct Share(pub(super) f64);

impl TryFrom<f64> for Positive {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (number.is_finite() && number > 0.0).then_some(Self(number)).ok_or("expected a number above 0")
    }
}

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&number).then_some(Self(number)).ok_or("expected a share from 0 to 1")
    }
}

/// By hand, since an untagged enum would not say which key of a table is at fault.
impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = Entry;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a path, or a table with a `file`")
            }

            fn visit_str<E>(self, path: &str) -> Result<Entry, E> {
                Ok(Entry::File(path.into()))
            }

            fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Entry, A::Error> {
                Box::deserialize(MapAccessDeserializer::new(keys)).map(Entry::Table)
            }
        }

        deserializer.deserialize_any(Either)
    }
}

fn numbers_schema(_: &mut SchemaGenerator) -> Schema {
    let number = json_schema!({ "type": "integer", "minimum": 0 });
    let range = json_schema!({
        "type": "object",
        "properties": { "from": number, "to": number, "step": { "type": "integer", "minimum": 1 } },
        "required": ["from", "to"],
        "additionalProperties": false,
    });
    json_schema!({ "anyOf": [number, { "type": "array", "items": number, "minItems": 1, "uniqueItems": true }, range] })
}

fn axes_schema(generator: &mut SchemaGenerator) -> Schema {
    let numbers = numbers_schema(generator);
    let words = json_schema!({ "type": ["string", "array"], "items": { "type": "string" }, "minItems": 1 });
    let by_label = json_schema!({ "type": "object", "additionalProperties": numbers });
    let software = json_schema!({
        "description": "By kernel, by loop label, or by both.",
        "type": "object",
        "additionalProperties": { "anyOf": [numbers, by_label] },
    });
    json_schema!({
        "description": "The values of template parameters, of `fabric`, and of software choices.",
        "type": "object",
        "properties": { "fabric": words, "unroll": software, "parallel": software, "banks": software },
        "additionalProperties": { "anyOf": [numbers, words] },
    })
}
