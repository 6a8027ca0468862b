//! Joining the markup, styles, scripts and data into one file.
//!
//! Users' names appear only in the JSON, which has no `<`, so none can end its element. The scripts put them into
//! text nodes alone. Behind that, the policy runs the page's own script by its hash, and loads nothing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use sha2::{Digest, Sha256};

const MARKUP: &str = include_str!("web/page.html");
const STYLES: [&str; 2] = [include_str!("web/page.css"), include_str!("web/drawing.css")];
/// Each comes after those that it imports. They share one scope, so their top-level names differ.
const MODULES: &[&str] = &[
    include_str!("web/support.js"),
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
];

pub(super) fn around(data: &impl Serialize) -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let script = Vec::from_iter(lines).join("\n");
    // A browser hashes what it has parsed, which has no carriage returns.
    let style = STYLES.concat().replace('\r', "");
    let json = serde_json::to_string(data).expect("the page has only string keys").replace('<', "\\u003c");
    // The data goes in last, since a name may look like a slot.
    let slots =
        [("style-hash", &hash(&style)), ("script-hash", &hash(&script)), ("style", &style), ("script", &script)];
    let fill = |page: String, (slot, text): (&str, &String)| page.replacen(&format!("{{{{{slot}}}}}"), text, 1);
    slots.into_iter().chain([("data", &json)]).fold(MARKUP.into(), fill)
}

fn hash(text: &str) -> String {
    format!("sha256-{}", STANDARD.encode(Sha256::digest(text)))
}
