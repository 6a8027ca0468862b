//! Arrays that are given banks of their own, and the accesses that would still meet in one.

use loom_model::dataflow::Banking;

use super::{Function, LoopId};

/// What `LOOM_MEMORY_BANK` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Banks {
    pub(crate) count: u64,
    /// Otherwise its elements are dealt out one by one, as they are if its size is not known.
    pub(crate) is_block: bool,
    pub(crate) size: Option<u64>,
}

pub(crate) fn banking(count: u64, bytes: u64) -> Option<Banking> {
    let small = |number| u32::try_from(number).ok()?.try_into().ok();
    Some(Banking { count: small(count)?, bytes: small(bytes)? })
}

impl Function {
    pub(crate) fn bank(&mut self, parameter: u32, Banks { count, is_block, size }: Banks) {
        let whole_bytes = size.filter(|_| is_block);
        let element =
            self.accesses_to(parameter).into_iter().filter_map(|it| Some(self.footprint(it)?.size as u64)).min();
        let bytes =
            element.map(|size| whole_bytes.map_or(size, |whole| whole.div_ceil(count.max(1)).next_multiple_of(size)));
        self.parameters[parameter as usize].0.banks = bytes.and_then(|bytes| banking(count, bytes));
    }

    /// The parameters whose arrays the loop accesses.
    pub(crate) fn arrays_in(&self, of: LoopId) -> Vec<u32> {
        self.values.ids().filter(|&it| !self.is_invariant(it, of)).filter_map(|it| self.array(it)).collect()
    }

    /// Where two accesses of one iteration, to different elements, are known to want the same bank.
    pub(crate) fn bank_conflict(&self, parameter: u32) -> Option<LoopId> {
        let Banking { count, bytes } = self.parameters[parameter as usize].0.banks?;
        let (count, bytes, accesses) = (i128::from(count.get()), i128::from(bytes.get()), self.accesses_to(parameter));
        let mut pairs = accesses.iter().flat_map(|&a| accesses.iter().map(move |&b| (a, b))).filter(|(a, b)| a < b);
        pairs.find_map(|(a, b)| {
            let ([first, second], region) = ([self.footprint(a)?, self.footprint(b)?], self.values[a].region);
            let gap = first.gap_to(&second).abs();
            let meet =
                region == self.values[b].region && first.terms == second.terms && gap > 0 && gap / bytes % count == 0;
            self.loops_around(region).next().filter(|_| meet)
        })
    }
}
