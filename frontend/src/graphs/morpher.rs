//! Morpher's XML. It is not well formed: it has two roots, and attributes with no space between them.

use std::collections::HashSet;

use loom_model::Error;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::Builder;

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
                if !defined.insert(name.clone()) {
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
                // A pseudo edge only orders, and carries nothing.
                let is_pseudo = attribute(tag, "type")?.is_some_and(|ty| ty.eq_ignore_ascii_case("PS"));
                let distance =
                    attribute(tag, "nextiter")?.map_or(Ok(0), |text| builder.count(offset, "`nextiter`", &text))?;
                outputs.extend((!is_pseudo).then_some((offset, node, index(tag)?, distance)));
            }
            (Event::End(tag), _) if tag.name().as_ref() == "Node" => current = None,
            (Event::End(tag), _) if tag.name().as_ref() == "DFG" => is_closed = true,
            (Event::Eof, _) if is_closed => break,
            (Event::Eof, _) => return Err(builder.error(offset, "the file ends before `</DFG>`")),
            _ => {}
        }
    }
    for (offset, from, to, distance) in outputs {
        if !defined.contains(&to) {
            return Err(builder.error(offset, format!("this output goes to node {to}, which is not defined")));
        }
        let to = builder.node(&to);
        builder.edge(from, to, distance, 1)?;
    }
    Ok(())
}
