//! The modules that are written by hand, in `fabric/rtl/`.

use std::collections::BTreeMap;

macro_rules! files {
    ($($folder:literal: [$($name:ident)*])*) => {
        &[$($((
            concat!("loom_", stringify!($name)),
            include_str!(concat!("../../rtl/", $folder, "/loom_", stringify!($name), ".sv")),
        ),)*)*]
    };
}

const MODULES: &[(&str, &str)] = files! {
    "arithmetic": [
        absolute add address compare count divide extend float_add float_compare float_divide float_integral
        float_multiply float_root float_sign float_to_float float_to_integer integer_to_float logic multiply
        normalise output pass pipe recurrence relation reverse round shift unpack
    ]
    "control": [
        control finish op settings start
    ]
    "flow": [
        arbiter branch lookup operand queue result retag route select shared_queue tag_queue tag_store
    ]
    "memory": [
        banks locator
    ]
    "models": [
        library_function ram
    ]
};

/// Those that have a model for simulation, and no logic.
pub(crate) const BLACK_BOXES: [&str; 2] = ["loom_library_function", "loom_ram"];

/// The source of each of these modules that is the library's, and of all that they instantiate.
pub(crate) fn sources<'a>(modules: impl IntoIterator<Item = &'a str>) -> BTreeMap<&'static str, &'static str> {
    let (mut open, mut found) = (Vec::from_iter(modules), BTreeMap::new());
    while let Some(wanted) = open.pop() {
        if let Some(&(name, text)) = MODULES.iter().find(|(name, _)| *name == wanted)
            && found.insert(name, text).is_none()
        {
            open.extend(text.lines().filter_map(|line| line.split_whitespace().next()));
        }
    }
    found
}
