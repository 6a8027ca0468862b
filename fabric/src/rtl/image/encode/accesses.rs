//! The settings of loads and stores, and where arrays lie in local memories.

use loom_model::configuration::Seat;
use loom_model::dataflow::Op;
use loom_model::fabric::{ComponentId, MemoryId};
use loom_model::{Error, Id};

use super::Encoder;
use crate::rtl::image::Array;
use crate::rtl::signal::index_bits;

impl Encoder<'_> {
    /// An access's id is its priority at a bank.
    pub(super) fn set_accesses(&mut self) -> Result<(), Error> {
        for (number, id) in (0_u32..).zip(self.graph.accesses_by_priority()) {
            let (node, Seat { component, memory, .. }, op) =
                (&self.graph.nodes[id], self.configuration.seats[id], self.name(id));
            let (Op::Load(ty) | Op::Store(ty)) = node.op else { continue };
            let memory = memory.ok_or_else(|| Error::invalid(format!("`{}` reaches no memory", node.name)))?;
            self.choose(component, &format!("{op}_memory"), 0, &format!("memory{}", memory.index()))?;
            self.set_if_there(component, &format!("{op}_is_store"), node.op == Op::Store(ty))?;
            self.set(component, &format!("{op}_bits"), ty.bits() - 1)?;
            self.set(component, &format!("{op}_id"), number)?;
            if let Some(array) = node.array.filter(|_| self.fabric.memories[memory].local_bytes.is_some()) {
                self.set_locator(component, &op, array, memory)?;
            }
        }
        Ok(())
    }

    /// Arrays lie end to end, in the order in which they are first met.
    fn set_locator(&mut self, component: ComponentId, op: &str, parameter: u32, id: MemoryId) -> Result<(), Error> {
        let (array, memory) = (&self.graph.parameters[parameter as usize], &self.fabric.memories[id]);
        let Some(window) = self.settings.layout.windows.iter().find(|window| window.id == id) else { return Ok(()) };
        let size = 1_u64 << index_bits(window.bytes.max(8));
        let here = || {
            self.arrays
                .iter()
                .filter(|it| it.address.checked_sub(window.address).is_some_and(|at| u64::from(at) < size))
        };
        let known = here().find(|it| it.parameter == parameter).map(|it| it.address);
        let address = known.unwrap_or(window.address + here().map(|it| it.bytes).sum::<u32>());
        self.arrays.extend(known.is_none().then_some(Array {
            parameter,
            address,
            bytes: array.local_bytes.unwrap_or(0) as u32,
        }));
        let (stride, count) =
            array.banks.map_or((memory.word_bytes, memory.banks), |it| (it.bytes.get(), it.count.get()));
        // No round is then twice the memory's size, which keeps the locator's product exact.
        let stride = size.min(stride.into());
        let spread =
            size.div_ceil(stride).min(if count.is_multiple_of(memory.banks) { memory.banks } else { count }.into());
        if spread >> self.entry(component, &format!("{op}_spread"), 0)?.field.bits > 0 {
            let error = self.refuse(component, format!("deal `{}` out to {count} banks", array.name));
            return Err(error.help(format!("give it a multiple of the {} that {} has", memory.banks, memory.name)));
        }
        let whole = 2 * u128::from(size).pow(2);
        self.set_to_argument(component, &format!("{op}_base"), parameter)?;
        self.set(component, &format!("{op}_start"), address - window.address)?;
        self.set(component, &format!("{op}_step"), (whole.div_ceil((stride * spread).into()) % whole) as u64)?;
        self.set(component, &format!("{op}_spread"), spread)?;
        self.set(component, &format!("{op}_first"), self.graph.first_bank(parameter, memory.banks))
    }
}
