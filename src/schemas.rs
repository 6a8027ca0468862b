//! The JSON Schemas of docs/schemas, made from the types that read and write the files.

use loom_fabric::cost::Costs;
use loom_fabric::rtl::Layout;
use loom_model::stored::{Stored, json_schema};
use loom_model::toml_source;

use crate::driver::{LocalConfig, Payload, Profile};
use crate::rtl::{Image, Synthesis};
use crate::{Certificate, ConstraintSet, LoopChoices, Mapping, capture, system};

/// Each with the stem of its file's name.
#[doc(hidden)]
pub fn schemas() -> Vec<(&'static str, String)> {
    let own = [
        ("mapping", json_schema::<Mapping>(Mapping::FORMAT)),
        ("certificate", json_schema::<Certificate>(Certificate::FORMAT)),
        ("image", json_schema::<loom_fabric::rtl::Image>(Image::FORMAT)),
        ("layout", json_schema::<Layout>(Layout::FORMAT)),
        ("synthesis", json_schema::<Synthesis>(Synthesis::FORMAT)),
        ("executable", json_schema::<Payload>(Payload::FORMAT)),
        ("capture", capture::schema()),
        ("constraints", ConstraintSet::json_schema()),
        ("costs", toml_source::json_schema::<Costs>()),
        ("profile", toml_source::json_schema::<Profile>()),
        ("local", toml_source::json_schema::<LocalConfig>()),
        ("loom-config", toml_source::json_schema::<LoopChoices>()),
    ];
    own.into_iter().chain(system::package_schemas()).chain(loom_dse::schemas()).collect()
}
