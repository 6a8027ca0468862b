//! The JSON Schema of the language, made from the types that read it.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::clause::{Demand, OUTERMOST, alternatives};
use super::made_for::MadeFor;
use super::{ConstraintSet, VERSION};
use crate::toml_source::schema_text;

impl ConstraintSet {
    /// The content of docs/schemas/constraints.schema.json.
    #[doc(hidden)]
    pub fn json_schema() -> String {
        let generator = &mut SchemaSettings::draft07().into_generator();
        let mut properties = Map::from_iter([
            ("version".into(), json!({ "const": VERSION })),
            ("made_for".into(), generator.subschema_for::<MadeFor>().into()),
        ]);
        for &kind in Demand::KINDS {
            let mut outer = Value::from(clause(kind, generator));
            if !OUTERMOST.contains(&kind) {
                let mut inner = outer.clone();
                inner["properties"].as_object_mut().and_then(|keys| keys.shift_remove("max_hops"));
                generator.definitions_mut().insert(format!("forbidden_{kind}"), inner);
            }
            outer["properties"]["kernel"] =
                json!({ "description": "The one kernel that it is for.", "type": "string" });
            outer["properties"]["weight"] =
                json!({ "description": "Makes it soft: the cost of breaking it.", "type": "integer", "minimum": 1 });
            properties.insert(kind.into(), json!({ "type": "array", "items": outer }));
        }
        let schema = json!({
            "$schema": generator.settings().meta_schema,
            "title": "Loom constraint set",
            "type": "object",
            "properties": properties,
            "additionalProperties": false,
            "definitions": generator.take_definitions(true),
        });
        schema_text(schema)
    }
}

fn clause(kind: &str, generator: &mut SchemaGenerator) -> Schema {
    let mut schema = Demand::schema(kind, generator).unwrap_or_else(|| {
        let inner = Demand::KINDS.iter().filter(|kind| !OUTERMOST.contains(kind)).map(|&kind| {
            (kind.into(), json!({ "type": "array", "items": { "$ref": format!("#/definitions/forbidden_{kind}") } }))
        });
        json_schema!({
            "description": "A no-good: not all of the clauses inside it hold.",
            "type": "object",
            "properties": Map::from_iter(inner),
            "additionalProperties": false,
        })
    });
    if let wanted @ [_, ..] = alternatives(kind) {
        schema.insert("anyOf".into(), wanted.iter().map(|key| json!({ "required": [key] })).collect());
    }
    schema
}
