//! The parameters of `mesh`. docs/fabrics.md says what each means.

use loom_model::Error;
use loom_model::fabric::{MAX_DEPTH, MAX_TAG_BITS};

use crate::builder::{Arbitration, Units};
use crate::spec::Spec;
use crate::tiles::{MAX_LANES, Tiles, Topology};

const MAX_TILES: u32 = 64 * 64;
/// Each optional set of units, with the percentage of compute PEs that have it by default.
pub(super) const MIX: [(&str, Units, u32); 5] = [
    ("multipliers", Units::Multiply, 50),
    ("floats", Units::Float, 50),
    ("doubles", Units::Double, 25),
    ("dividers", Units::Divide, 12),
    ("specials", Units::Special, 6),
];

pub(crate) struct Parameters {
    pub(super) tiles: Tiles,
    pub(super) topology: Topology,
    pub(super) data_width: u32,
    pub(super) lanes: u32,
    pub(super) tagged_lanes: u32,
    pub(super) link_slots: u32,
    pub(super) channels: u32,
    pub(super) channel_slots: u32,
    pub(super) tag_width: u32,
    pub(super) switch_rows: u32,
    pub(super) arbitration: Arbitration,
    pub(super) bridges: u32,

    pub(super) temporal: u32,
    pub(super) mix: Vec<(Units, u32)>,
    pub(super) control_pes: u32,
    pub(super) input_slots: u32,
    pub(super) instruction_rows: u32,
    pub(super) operand_slots: u32,
    pub(super) registers: u32,
    pub(super) register_slots: u32,
    pub(super) register_ports: u32,

    pub(super) memory_ports: u32,
    pub(super) memory_rows: u32,
    pub(super) address_slots: u32,
    pub(super) memory_latency: u32,
    pub(super) banks: u32,
    pub(super) local_bytes: u32,
    pub(super) local_latency: u32,
    pub(super) local_banks: u32,
}

impl Parameters {
    pub(crate) fn take(spec: &mut Spec) -> Result<Self, Error> {
        let tiles = spec.tiles(MAX_TILES)?;
        let (temporal, lanes) = (spec.take("temporal", 25, 0..=100)?, spec.take("lanes", 4, 1..=MAX_LANES)?);
        let mix = MIX.iter().map(|&(name, units, share)| Ok((units, spec.take(name, share, 0..=100)?)));
        let mix = mix.collect::<Result<_, Error>>()?;
        Ok(Self {
            tiles,
            temporal,
            lanes,
            mix,
            topology: spec.choose("topology")?,
            data_width: spec.take("data_width", 64, 1..=64)?,
            tagged_lanes: spec.take(
                "tagged_lanes",
                if temporal == 100 { lanes } else { (lanes + 1) / 4 },
                0..=lanes,
            )?,
            link_slots: spec.take("link_slots", 4, 1..=MAX_DEPTH)?,
            channels: spec.take("channels", 4, 1..=32)?,
            channel_slots: spec.take("channel_slots", 2, 1..=32)?,
            tag_width: spec.take("tag_width", 4, 1..=MAX_TAG_BITS)?,
            switch_rows: spec.take("switch_rows", 16, 1..=MAX_DEPTH)?,
            arbitration: spec.choose("arbitration")?,
            bridges: spec.take("bridges", 4, 1..=MAX_LANES)?,
            control_pes: spec.take("control_pes", 2, 1..=8)?,
            input_slots: spec.take("input_slots", 16, 0..=MAX_DEPTH)?,
            instruction_rows: spec.take("instruction_rows", 8, 1..=64)?,
            operand_slots: spec.take("operand_slots", 4, 1..=MAX_DEPTH)?,
            registers: spec.take("registers", 4, 0..=64)?,
            register_slots: spec.take("register_slots", 2, 1..=MAX_DEPTH)?,
            register_ports: spec.take("register_ports", 2, 1..=2)?,
            memory_ports: spec.take("memory_ports", 2 * tiles.height, 0..=16 * tiles.height)?,
            memory_rows: spec.take("memory_rows", 8, 1..=64)?,
            address_slots: spec.take("address_slots", 64, 0..=MAX_DEPTH)?,
            memory_latency: spec.take("memory_latency", 2, 1..=MAX_DEPTH - 1)?,
            banks: spec.take("banks", (2 * tiles.height).min(MAX_DEPTH), 1..=MAX_DEPTH)?,
            local_bytes: spec.take("local_bytes", 4096, 0..=u32::MAX)?,
            local_latency: spec.take("local_latency", 1, 1..=MAX_DEPTH - 1)?,
            local_banks: spec.take("local_banks", 4, 1..=MAX_DEPTH)?,
        })
    }
}
