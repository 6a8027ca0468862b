//! The JSON Schemas of docs/schemas, made from the types that read and write the files.

use loom_model::stored::json_schema;

use crate::{Certificate, ConstraintSet, Mapping, capture, system};

/// Each with the stem of its file's name.
#[doc(hidden)]
pub fn schemas() -> Vec<(&'static str, String)> {
    let own = [
        ("mapping", json_schema::<Mapping>("loom.mapping")),
        ("certificate", json_schema::<Certificate>("loom.certificate")),
        ("constraints", ConstraintSet::json_schema()),
        ("image", json_schema::<loom_fabric::rtl::Image>("loom.image")),
        ("layout", json_schema::<loom_fabric::rtl::Layout>("loom.layout")),
        ("capture", capture::schema()),
    ];
    own.into_iter().chain(system::package_schemas()).chain(loom_dse::schemas()).collect()
}
