//! Unique names, for components that are read and for values that are printed.

use std::collections::HashMap;

/// Hands out names that differ.
#[derive(Default)]
pub(super) struct Names(HashMap<String, u32>);

impl Names {
    /// Says whether the name was free.
    pub(super) fn reserve(&mut self, name: &str) -> bool {
        self.0.insert(name.into(), 0).is_none()
    }

    /// `wanted`, with a number after it if it is taken.
    pub(super) fn fresh(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            let tries = self.0.entry(wanted.into()).or_default();
            *tries += 1;
            name = format!("{wanted}_{tries}");
        }
        self.reserve(&name);
        name
    }
}
