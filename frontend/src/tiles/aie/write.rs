//! Putting the settings of switchboxes into the text that their flows were read from.

use std::collections::BTreeSet;
use std::fmt;

use loom_model::free_name;
use loom_model::tiles::{Port, Switchbox, Switches, Tile};

use super::Routing;
use crate::tiles::text::indent_at;

const INDENT: &str = "  ";

struct Spelled(Port);

impl fmt::Display for Spelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} : {}", self.0.0, self.0.1)
    }
}

/// The text, with all these settings in each device. A switchbox that gains none is left as it was written.
pub fn with_switches(text: &str, routed: &[(&Routing, Switches)]) -> String {
    let taken = BTreeSet::from_iter(
        text.split('%').filter_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_').next()),
    );
    let fresh = |wanted: String| format!("%{}", free_name(&wanted, "_", |name| !taken.contains(name.as_str())));
    let (newline, mut edits) = (if text.contains("\r\n") { "\r\n" } else { "\n" }, Vec::new());
    let block = |lines: &[String], indent: &str| {
        String::from_iter(lines.iter().map(|it| format!("{newline}{indent}{INDENT}{it}")))
    };
    for (routing, switches) in routed {
        let (unset, mut added) = (Switchbox::default(), Vec::new());
        for (&tile @ Tile(column, row), switchbox) in &switches.0 {
            let value = routing.tiles.get(&tile).map(|it| it.0.clone()).unwrap_or_else(|| {
                let value = fresh(format!("tile_{column}_{row}"));
                added.push(format!("{value} = aie.tile({column}, {row})"));
                value
            });
            let before = routing.design.present.0.get(&tile).unwrap_or(&unset);
            for (is_mux, op) in [(false, "switchbox"), (true, "shim_mux")] {
                let [old, new] =
                    [before, switchbox].map(|it| if is_mux { connections(&it.mux) } else { settings(it, &fresh) });
                match routing.boxes.get(&(tile, is_mux)) {
                    _ if old == new => {}
                    Some((span, _)) => edits.push((
                        span.clone(),
                        block(&new, indent_at(text, span.start)) + newline + indent_at(text, span.start),
                    )),
                    None => {
                        added.push(format!("{} = aie.{op}({value}) {{", fresh(format!("{op}_{column}_{row}"))));
                        added.extend(new.iter().map(|line| format!("{INDENT}{line}")).chain(["}".into()]));
                    }
                }
            }
        }
        let body = text[routing.body.clone()].trim_end();
        let end = routing.body.start + body.strip_suffix("aie.end").unwrap_or(body).trim_end().len();
        edits.push((end..end, block(&added, indent_at(text, routing.body.start))));
    }
    edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    edits.into_iter().fold(text.to_owned(), |mut text, (span, new)| {
        text.replace_range(span, &new);
        text
    })
}

fn connections(connections: &[(Port, Port)]) -> Vec<String> {
    connections.iter().map(|&(from, to)| format!("aie.connect<{}, {}>", Spelled(from), Spelled(to))).collect()
}

fn settings(switchbox: &Switchbox, fresh: &impl Fn(String) -> String) -> Vec<String> {
    let (mut lines, amsel) =
        (connections(&switchbox.connections), |(arbiter, select)| fresh(format!("amsel_{arbiter}_{select}")));
    let heard = switchbox.masters.values().flat_map(|it| it.selects.iter().map(|&select| (it.arbiter, select)));
    for pair in BTreeSet::from_iter(heard.chain(switchbox.rules.values().flatten().map(|it| (it.arbiter, it.select)))) {
        lines.push(format!("{} = aie.amsel<{}> ({})", amsel(pair), pair.0, pair.1));
    }
    for (&port, master) in &switchbox.masters {
        let amsels = Vec::from_iter(master.selects.iter().map(|&select| amsel((master.arbiter, select)))).join(", ");
        let (value, header) = (
            fresh(format!("master_{}{}", port.0, port.1)),
            if master.keeps_header { " {keep_pkt_header = true}" } else { "" },
        );
        lines.push(format!("{value} = aie.masterset({}, {amsels}){header}", Spelled(port)));
    }
    for (&port, rules) in &switchbox.rules {
        lines.push(format!("aie.packet_rules({}) {{", Spelled(port)));
        lines.extend(
            rules
                .iter()
                .map(|it| format!("{INDENT}aie.rule({}, {}, {})", it.mask, it.value, amsel((it.arbiter, it.select)))),
        );
        lines.push("}".into());
    }
    lines
}
