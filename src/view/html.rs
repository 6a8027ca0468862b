//! Joining the markup, styles, scripts and data into one file.
//!
//! Users' names appear only in the JSON, which has no `<`, so none can end its element. The scripts put them into
//! text nodes alone. Behind that, the policy runs the page's own script by its hash, and loads nothing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use sha2::{Digest, Sha256};

pub(super) const SUPPORT: &str = include_str!("web/support.js");
const THEME: &str = include_str!("web/theme.css");
const PROHIBITIONS: &str =
    "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

pub(super) struct Parts {
    pub(super) markup: &'static str,
    pub(super) styles: &'static [&'static str],
    /// Each comes after those that it imports. They share one scope, so their top-level names differ.
    pub(super) modules: &'static [&'static str],
}

pub(super) const DRAWING: Parts = Parts {
    markup: include_str!("web/page.html"),
    styles: &[include_str!("web/page.css"), include_str!("web/drawing.css")],
    modules: &[
        SUPPORT,
        include_str!("web/model.js"),
        include_str!("web/focus.js"),
        include_str!("web/viewport.js"),
        include_str!("web/spacing.js"),
        include_str!("web/layers.js"),
        include_str!("web/shelves.js"),
        include_str!("web/graph-layout.js"),
        include_str!("web/graph-pane.js"),
        include_str!("web/embedding.js"),
        include_str!("web/tiles.js"),
        include_str!("web/floorplan.js"),
        include_str!("web/wires.js"),
        include_str!("web/fabric-shapes.js"),
        include_str!("web/overlays.js"),
        include_str!("web/fabric-pane.js"),
        include_str!("web/details.js"),
        include_str!("web/panels.js"),
        include_str!("web/side.js"),
        include_str!("web/main.js"),
    ],
};

impl Parts {
    pub(super) fn around(&self, data: &impl Serialize) -> String {
        let lines = self.modules.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
        let script = Vec::from_iter(lines).join("\n");
        // A browser hashes what it has parsed, which has no carriage returns.
        let style = (THEME.to_owned() + &self.styles.concat()).replace('\r', "");
        let policy = format!("style-src '{}'; script-src '{}'; {PROHIBITIONS}", hash(&style), hash(&script));
        let json = serde_json::to_string(data).expect("the page has only string keys").replace('<', "\\u003c");
        // The data goes in last, since a name may look like a slot.
        let slots = [("policy", policy), ("style", style), ("script", script), ("data", json)];
        slots
            .into_iter()
            .fold(self.markup.into(), |page, (slot, text)| page.replacen(&format!("{{{{{slot}}}}}"), &text, 1))
    }
}

fn hash(text: &str) -> String {
    format!("sha256-{}", STANDARD.encode(Sha256::digest(text)))
}
