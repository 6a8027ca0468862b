//! What engines, memories and the top module agree on: the ports between them, and the fields of a request.

use std::collections::BTreeSet;
use std::ops::Range;

use loom_model::Fabric;
use loom_model::fabric::{Body, MemoryEngine, MemoryId};

use crate::rtl::signal::{Signal, index_bits};

/// An array in a local memory can be dealt out to this many banks, or to any multiple of those that there are.
const MOST_SPREAD: u32 = 63;

/// The widths that all of a fabric's engines and memories agree on.
#[derive(Clone, Debug)]
pub(crate) struct Addressing {
    pub(crate) id_bits: u32,
    /// Those of a location and of a bank's number, in any local memory.
    pub(crate) location_bits: u32,
    pub(crate) bank_bits: u32,
    /// Those of the number of banks that an array is dealt out to, which may be more than its memory has.
    pub(crate) spread_bits: u32,
    pub(crate) local: BTreeSet<MemoryId>,
}

/// What a port asks of a memory. `array` has the settings of a `loom_locator`, and is for local memories.
#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) is_store: Signal,
    pub(crate) size: Signal,
    pub(crate) id: Signal,
    pub(crate) address: Signal,
    pub(crate) data: Signal,
    pub(crate) array: Signal,
}

/// The interfaces whose ports a row can use.
pub(super) struct Row {
    pub(super) loads: Range<usize>,
    pub(super) stores: Range<usize>,
}

impl Addressing {
    pub(crate) fn new(fabric: &Fabric) -> Self {
        let rows = |id| if let Body::MemoryEngine(engine) = fabric.body(id) { rows_of(engine).len() } else { 0 };
        let local = || fabric.memories.entries().filter(|(_, memory)| memory.local_bytes.is_some());
        let banks = local().map(|(_, it)| it.banks).max().unwrap_or(1);
        Self {
            id_bits: index_bits(fabric.components.ids().map(rows).sum::<usize>()),
            location_bits: index_bits(local().filter_map(|(_, it)| it.local_bytes).fold(8, u64::max)),
            bank_bits: index_bits(banks),
            spread_bits: index_bits(banks.max(MOST_SPREAD) + 1),
            local: local().map(|(id, _)| id).collect(),
        }
    }

    /// The fields of `Request::array`, from the lowest.
    pub(crate) fn array_fields(&self) -> [(&'static str, u32); 5] {
        let bits = self.location_bits;
        [
            ("base", bits),
            ("start", bits),
            ("step", 2 * bits + 1),
            ("spread", self.spread_bits),
            ("first", self.bank_bits),
        ]
    }
}

impl Request {
    pub(crate) const NAMES: [&str; 6] = ["is_store", "size", "id", "address", "data", "array"];

    pub(crate) fn new(addressing: &Addressing, is_local: bool, mut declare: impl FnMut(&str, u32) -> Signal) -> Self {
        let array = if is_local { addressing.array_fields().iter().map(|it| it.1).sum() } else { 0 };
        let widths = [1, 3, addressing.id_bits, 64, 64, array];
        let [is_store, size, id, address, data, array] =
            std::array::from_fn(
                |at| if widths[at] > 0 { declare(Self::NAMES[at], widths[at]) } else { Signal::default() },
            );
        Self { is_store, size, id, address, data, array }
    }

    pub(crate) fn signals(&self) -> [&Signal; 6] {
        [&self.is_store, &self.size, &self.id, &self.address, &self.data, &self.array]
    }
}

pub(super) fn rows_of(engine: &MemoryEngine) -> Vec<Row> {
    let (loads, stores) = (0..engine.loads.len(), 0..engine.stores.len());
    match engine.rows {
        Some(rows) => (0..rows).map(|_| Row { loads: loads.clone(), stores: stores.clone() }).collect(),
        None => {
            let loads = loads.map(|it| Row { loads: it..it + 1, stores: 0..0 });
            loads.chain(stores.map(|it| Row { loads: 0..0, stores: it..it + 1 })).collect()
        }
    }
}

/// For each of an engine's ports to memory, its rows and the memories that it reaches.
pub(crate) fn ports_of(engine: &MemoryEngine) -> Vec<(Range<usize>, BTreeSet<MemoryId>)> {
    let interfaces = engine.loads.iter().chain(&engine.stores);
    match engine.one_port || engine.rows.is_some() {
        true => vec![(0..rows_of(engine).len(), interfaces.flatten().copied().collect())],
        false => interfaces.enumerate().map(|(row, it)| (row..row + 1, it.iter().copied().collect())).collect(),
    }
}
