//! Warnings of what costs a kernel cycles, and could be changed in its source.

use loom_frontend::{BankConflict, Lowered};
use loom_model::{Dataflow, Elastic, Error};

use crate::{Observer, Options};

/// Aliasing is worth a warning if doing without it brings the bound on cycles down to this share.
const COSTLY: f64 = 0.8;

pub(super) fn on_banks(
    lowered: &Lowered,
    graph: &Dataflow,
    conflicts: Vec<BankConflict>,
    options: &Options,
    observer: &dyn Observer,
) {
    for (place, array) in conflicts {
        let cause = format!("accesses to `{array}` in one iteration of this loop conflict in a bank, and take turns");
        observer.warning(
            &Error::invalid(cause).at(place).help("another number of banks, or the other strategy, may part them"),
        );
    }
    for (name, count) in graph.parameters.iter().filter_map(|it| Some((&it.name, it.banks?.count.get()))) {
        let fabric = options.fabric_or_default();
        let most = fabric.memories.iter().map(|memory| memory.banks).max().unwrap_or(0);
        if count > most {
            let cause =
                format!("`{name}` is declined {count} banks: no memory of {} has more than {most}", fabric.name);
            observer.remark(&Error::invalid(cause).at(lowered.place.clone()));
        }
    }
}

pub(super) fn on_aliasing(lowered: &Lowered, options: &Options, observer: &dyn Observer) {
    let mut pointers = lowered.suspect_pointers();
    let least = |graph: &Dataflow| loom_dse::least_cycles(&Elastic::new(graph, options.fabric_or_default()));
    let Some(free) = pointers.first().map(|_| lowered.restricting(&pointers)).filter(|it| *it != lowered.graph) else {
        return;
    };
    let (now, best) = (least(&lowered.graph), least(&free));
    if best > COSTLY * now {
        return;
    }
    // A pointer that is only read is the first to be left as it is.
    let is_written = |&it: &u32| free.nodes.iter().any(|node| node.array == Some(it) && node.op.opcode() == "store");
    pointers.sort_by_key(is_written);
    for pointer in pointers.clone() {
        let others = Vec::from_iter(pointers.iter().copied().filter(|&it| it != pointer));
        if !others.is_empty() && least(&lowered.restricting(&others)) <= best {
            pointers = others;
        }
    }
    // Such a pointer is no parameter in the source.
    if pointers.iter().any(|&it| lowered.graph.parameters[it as usize].name == format!("arg{it}")) {
        return;
    }
    let names = Vec::from_iter(pointers.iter().map(|&it| format!("`{}`", lowered.graph.parameters[it as usize].name)))
        .join(", ");
    let cause = format!(
        "possible aliasing makes `{}` take an estimated {:.1} times the cycles",
        lowered.graph.name,
        now / best
    );
    let help = format!("declare {names} `restrict`, if no other pointer reaches the same memory");
    observer.warning(&Error::invalid(cause).at(lowered.place.clone()).help(help));
}
