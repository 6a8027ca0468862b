//! The names of an AIE's resources in a layout: `key/value/` pairs, and then a kind.

use std::collections::BTreeMap;

use loom_model::tiles::{Bundle, Device, Direction, Piece, Port, Tile, TileKind};

/// What a layout's resource asks for, in Loom's names.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Demand {
    /// A name or a glob.
    Site(String),
    /// The same, as a wish.
    Affinity(String),
    /// A link or a channel.
    Piece(Piece),
    /// A name or a glob, of which a net takes one.
    Way(String),
    /// Something that a mapping does not decide, or that follows from the rest.
    Nothing,
}

/// The resources of a slot. Commas inside Loom's own names do not part them.
pub(super) fn split(slot: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = slot.split(move |it| {
        depth += i32::from(it == '[') - i32::from(it == ']');
        it == ',' && depth == 0
    });
    parts.map(str::trim).filter(|it| !it.is_empty())
}

/// None if it is in no style that Loom knows.
pub(super) fn read(resource: &str, device: &Device, is_wire: bool) -> Option<Demand> {
    let words = Vec::from_iter(resource.split('/'));
    let (pairs, last) = words.as_chunks::<2>();
    let keys = BTreeMap::from_iter(pairs.iter().map(|&[key, value]| (key, value)));
    let tile = |key| keys.get(key)?.replace('.', ",").parse::<Tile>().ok();
    let number = || keys.get("id")?.parse::<u8>().ok();
    let site = |tile: Tile, holds_buffers: bool| {
        let suffix = if holds_buffers && device.kind(tile) == TileKind::Core { ":memory" } else { "" };
        format!("{}{suffix}", device.unit(tile))
    };
    let channel = |direction, number| Some(Demand::Piece(Piece::Channel(tile("tile")?, direction, number)));
    match last.first().copied() {
        Some("stream_hub" | "memory-access" | "double-buffering") => Some(Demand::Nothing),
        Some("buffer" | "lock" | "locked_buffer") if is_wire => Some(Demand::Nothing),
        Some("buffer") if keys.contains_key("external_address") => Some(Demand::Site("shim[*]".into())),
        Some(kind @ ("core" | "buffer" | "lock" | "locked_buffer")) if !is_wire => match tile("tile") {
            Some(tile) => Some(Demand::Site(site(tile, kind != "core"))),
            None => Some(Demand::Affinity(site(tile("affinity")?, kind != "core"))),
        },
        _ if !is_wire => None,
        Some("stream_dma") => channel(keys.get("engine")?.parse().ok()?, number()?),
        Some("buffer_to_stream") => Some(Demand::Way(format!("mm2s[{},*]", tile("tile")?))),
        Some("stream_to_buffer") => Some(Demand::Way(format!("s2mm[{},*]", tile("tile")?))),
        Some("stream") => match keys.get("port")?.split_once('.')? {
            ("DMA", "O") => channel(Direction::Send, number()?),
            ("DMA", "I") => channel(Direction::Receive, number()?),
            (side, way @ ("O" | "I")) => {
                let own = (tile("tile")?, Port(side.parse().ok().filter(|it: &Bundle| it.is_side())?, number()?));
                let (tile, port) = if way == "O" { own } else { device.across(own.0, own.1)? };
                Some(Demand::Piece(Piece::Link(tile, port)))
            }
            _ => None,
        },
        None if keys.contains_key("switchbox") => Some(Demand::Way(Piece::Switch(tile("tile")?).to_string())),
        None => {
            let (engine, number) = keys.get("dma")?.split_at_checked(4)?;
            channel(engine.to_ascii_uppercase().parse().ok()?, number.parse().ok()?)
        }
        _ => None,
    }
}

pub(super) fn of_wire(piece: Piece) -> String {
    match piece {
        Piece::Link(Tile(column, row), Port(side, lane)) => {
            format!("tile/{column}.{row}/port/{side}.O/id/{lane}/stream")
        }
        Piece::Channel(Tile(column, row), way, number) => {
            format!("tile/{column}.{row}/engine/{way}/id/{number}/stream_dma")
        }
        other => other.to_string(),
    }
}

/// With a number, it is that buffer and lock of the tile's memory.
pub(super) fn of_slot(Tile(column, row): Tile, number: Option<usize>) -> String {
    let tile = format!("tile/{column}.{row}");
    number.map_or(format!("{tile}/core"), |id| format!("{tile}/id/{id}/buffer,{tile}/id/{id}/lock"))
}
