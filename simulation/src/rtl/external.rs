//! The memory outside a fabric's RTL. It has the banks and the latency that the CGRA engine gives it, and may stall.

use loom_model::dataflow::{NodeId, Op, Type};
use loom_model::{Dataflow, Fabric, IdVec, fabric::MemoryId};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::harness::{Answer, Request};
use crate::banks::Banks;
use crate::{Fault, Memory};

/// The most cycles by which a reply is late.
const LONGEST_STALL: u32 = 16;

/// How often a request is refused for no reason, and how often a reply is late.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stalls {
    /// Below 100.
    pub percent: u32,
    pub seed: u64,
}

pub(super) struct External {
    /// By its id: each access, its type and its memory's latency.
    accesses: Vec<(NodeId, Type, u32)>,
    banks: Banks,
    percent: u32,
    random: Random,
}

impl Stalls {
    /// A launch that takes this many times its usual cycles is taken to hang.
    pub(super) fn patience(self) -> u64 {
        if self.percent == 0 { 2 } else { u64::from(8 * (LONGEST_STALL + 100 / (100 - self.percent))) }
    }
}

impl External {
    pub(super) fn new(
        graph: &Dataflow,
        fabric: &Fabric,
        memories: &IdVec<NodeId, Option<MemoryId>>,
        stalls: Stalls,
    ) -> Self {
        let access = |node: NodeId| {
            let (Op::Load(ty) | Op::Store(ty)) = graph.nodes[node].op else { return None };
            Some((node, ty, fabric.memories[memories[node]?].latency))
        };
        Self {
            accesses: graph.accesses_by_priority().into_iter().filter_map(access).collect(),
            banks: Banks::new(graph, fabric, memories),
            percent: stalls.percent,
            random: Random::seed_from_u64(stalls.seed),
        }
    }

    pub(super) fn reset(&mut self) {
        self.banks.reset();
    }

    /// The kind, the size, the address and the data of an access are all the hardware's.
    pub(super) fn serve(
        &mut self,
        requests: &[Request],
        arguments: &[u64],
        memory: &mut impl Memory,
    ) -> Result<Vec<Answer>, Fault> {
        let (mut answers, mut order) = (vec![None; requests.len()], Vec::from_iter(0..requests.len()));
        order.sort_unstable_by_key(|&at| requests[at].id);
        self.banks.begin_cycle();
        for at in order {
            let Request { id, is_store, bytes, address, data } = requests[at];
            let &(node, own, latency) = self
                .accesses
                .get(id)
                .ok_or_else(|| Fault::Rtl(format!("it makes an access of id {id}, which none has")))?;
            if self.random.random_ratio(self.percent, 100) || !self.banks.serves(node, address, arguments) {
                continue;
            }
            // The memory wants to know where floats are stored, since their NaNs may differ.
            let ty = if own.is_float() && own.bytes() == bytes as usize { own } else { Type::Int(8 * bytes as u8) };
            let data = if is_store {
                memory.store(address, ty, ty.truncate(data)).map(|()| 0)
            } else {
                memory.load(address, ty)
            };
            let data =
                data.ok_or_else(|| Fault::Rtl(format!("it accesses address {address:#x}, which is not mapped")))?;
            let late = if self.random.random_ratio(self.percent, 100) {
                self.random.random_range(1..=LONGEST_STALL)
            } else {
                0
            };
            // The bytes above those that were asked for mean nothing.
            answers[at] = Some((latency + late, data | !ty.truncate(u64::MAX)));
        }
        Ok(answers)
    }
}
