//! The parameters of a kernel that could be the ends of channels to other kernels.

use loom_model::Id;
use loom_model::dataflow::{Immediate, Predicate};

use super::linear::{Footprint, Term};
use super::{Def, Function, Step, ValueId};

/// A parameter that is read, or written, once in each iteration of an outermost loop, from its first element on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamPort {
    pub element_bytes: usize,
    /// How many elements: a constant, and each of these parameters times its factor.
    pub length: (i128, Vec<(u32, i128)>),
    /// Which of the kernel's loops it is in. Ports in different loops are not served in step.
    pub in_loop: usize,
}

impl Function {
    /// An error says why it is no port.
    pub(crate) fn port(&self, parameter: u32) -> Result<StreamPort, &'static str> {
        const OUT_OF_ORDER: &str =
            "is not accessed once in each iteration of an outermost loop, from its first element on";
        let [access] = self.accesses_to(parameter)[..] else { return Err("has more than one access, or none") };
        let of = self.pass_of(access).filter(|&of| self.around(of) == Self::ROOT).ok_or(OUT_OF_ORDER)?;
        let (counter, footprint) = self.counter(of).zip(self.footprint(access)).ok_or(OUT_OF_ORDER)?;
        let is_plain = |(term, &factor): (&Term, &i128)| match term.value == counter.index {
            true => factor == footprint.size,
            false => factor == 1 && self.argument(term.value) == Some(parameter),
        };
        let counts_up = self.number(counter.initial) == Some(0)
            && counter.step == Step::Number(1)
            && matches!(counter.predicate, Predicate::Slt | Predicate::Ult | Predicate::Ne);
        if !(counts_up && footprint.terms.iter().all(is_plain) && footprint.gap_to(&Footprint::default()) == 0) {
            return Err(OUT_OF_ORDER);
        }
        let length =
            self.length(counter.limit).ok_or("has a length that does not follow from its kernel's arguments")?;
        Ok(StreamPort { element_bytes: footprint.size as usize, length, in_loop: of.index() })
    }

    fn argument(&self, value: ValueId) -> Option<u32> {
        if let Def::Immediate(Immediate::Argument(index)) = self.values[value].def { Some(index) } else { None }
    }

    fn length(&self, limit: ValueId) -> Option<(i128, Vec<(u32, i128)>)> {
        let sum = Footprint::of(self, limit, 0);
        let terms = sum.terms.iter().map(|(term, &factor)| Some((self.argument(term.value)?, factor)));
        Some((Footprint::default().gap_to(&sum), terms.collect::<Option<_>>()?))
    }
}
