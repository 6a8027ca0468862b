//! Morpher's XML. It is not well formed: it has two roots, and attributes with no space between them.

use std::collections::HashSet;

use loom_model::Error;
use loom_model::dataflow::Operand;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::Builder;

const MAX_WARNINGS: usize = 20;

enum Role {
    /// It carries nothing.
    Order,
    Operand(Option<u8>),
}

impl Role {
    fn of(edge_type: &str) -> Self {
        match edge_type.to_ascii_uppercase().as_str() {
            "PS" => Self::Order,
            "I1" | "I3" => Self::Operand(Some(0)),
            "I2" => Self::Operand(Some(1)),
            "P" => Self::Operand(Some(2)),
            _ => Self::Operand(None),
        }
    }
}

pub(super) fn read(builder: &mut Builder) -> Result<(), Error> {
    let mut reader = Reader::from_str(builder.text);
    let (mut current, mut is_closed) = (None, false);
    let (mut defined, mut outputs) = (HashSet::new(), Vec::new());
    loop {
        let offset = reader.buffer_position() as usize;
        let event =
            reader.read_event().map_err(|cause| builder.error(reader.error_position() as usize, cause.to_string()))?;
        let attribute = |tag: &BytesStart, name: &str| {
            let found = tag.try_get_attribute(name).map_err(|cause| builder.error(offset, cause.to_string()))?;
            Ok::<_, Error>(found.map(|attribute| attribute.value.trim().to_owned()))
        };
        let index = |tag| attribute(tag, "idx")?.ok_or_else(|| builder.error(offset, "this tag has no `idx`"));
        match (&event, current) {
            (Event::Start(tag) | Event::Empty(tag), _) if tag.name().as_ref() == "Node" => {
                let name = index(tag)?;
                if !defined.insert(name.clone()) && builder.warnings.len() < MAX_WARNINGS {
                    builder
                        .warnings
                        .push(builder.error(offset, format!("two nodes have idx {name}, and are read as one")));
                }
                current = Some(builder.node(&name)).filter(|_| matches!(event, Event::Start(_)));
            }
            (Event::Start(tag), Some(node)) if tag.name().as_ref() == "OP" => {
                let label = reader.read_text(tag.name()).map_err(|cause| builder.error(offset, cause.to_string()))?;
                builder.graph.nodes[node].label.get_or_insert_with(|| label.trim().into());
            }
            (Event::Start(tag) | Event::Empty(tag), Some(node)) if tag.name().as_ref() == "Output" => {
                let role = Role::of(&attribute(tag, "type")?.unwrap_or_default());
                let distance =
                    attribute(tag, "nextiter")?.map_or(Ok(0), |text| builder.count(offset, "`nextiter`", &text))?;
                outputs.push((offset, node, index(tag)?, distance, role));
            }
            // The next iteration's access has to wait for this one.
            (Event::Start(tag) | Event::Empty(tag), Some(node)) if tag.name().as_ref() == "RecParent" => {
                outputs.push((offset, node, index(tag)?, 1, Role::Order));
            }
            (Event::End(tag), _) if tag.name().as_ref() == "Node" => current = None,
            (Event::End(tag), _) if tag.name().as_ref() == "DFG" => is_closed = true,
            (Event::Eof, _) if is_closed => break,
            (Event::Eof, _) => return Err(builder.error(offset, "the file ends before `</DFG>`")),
            _ => {}
        }
    }
    for (offset, from, to, distance, role) in outputs {
        if !defined.contains(&to) {
            return Err(builder.error(offset, format!("this output goes to node {to}, which is not defined")));
        }
        let to = builder.node(&to);
        match role {
            Role::Order => builder.graph.nodes[to].after.push((from, distance)),
            Role::Operand(input) => builder.operand(to, Operand::Edge { from, distance, latency: 1, input })?,
        }
    }
    Ok(())
}
