//! Memory engines. A row, or an interface, has an op that indexes an address, and an access.
//!
//! An access is made in the cycle in which its memory is ready for the request. The reply comes with the access's id, a
//! cycle later or more, and always finds room.

use loom_model::Id;
use loom_model::fabric::{MemoryEngine, MemoryId};

use super::addressing::{Addressing, Request, Row, ports_of, rows_of};
use super::forks::Forks;
use super::inlets::Inlets;
use super::outlets::{Filling, Outlets, Target};
use super::{Draft, REGISTER_SLOTS, op_name};
use crate::rtl::operator::{Function, Issued, Operator};
use crate::rtl::signal::{Signal, any_of, ones_up_to};

/// The places of a row's two ops.
pub(crate) const INDEX: usize = 0;
pub(crate) const ACCESS: usize = 1;

struct Builder<'a> {
    draft: &'a mut Draft,
    engine: &'a MemoryEngine,
    addressing: &'a Addressing,
    forks: Forks,
    inlets: Inlets,
    outlets: Outlets,
}

/// An op that is waiting for its turn.
struct Asking<T> {
    request: Signal,
    fires: Signal,
    with: T,
}

/// An index's mode and width, its operands, and where its sum goes.
type Indexing = (Signal, [Signal; 3], Signal);

/// A memory's side of a port.
struct Answer {
    memory: MemoryId,
    valid: Signal,
    ready: Signal,
    reply: [Signal; 3],
}

pub(super) fn build(draft: &mut Draft, engine: &MemoryEngine, addressing: &Addressing) -> String {
    let (forks, inlets, outlets) = Default::default();
    let mut builder = Builder { draft, engine, addressing, forks, inlets, outlets };
    let (rows, mut indexings) = (rows_of(engine), Vec::new());
    for (port, (own, memories)) in ports_of(engine).into_iter().enumerate() {
        let name = format!("port{port}");
        let answers = Vec::from_iter(memories.into_iter().map(|memory| builder.add_answer(&name, memory)));
        let accesses = Vec::from_iter(own.map(|row| builder.add_row(row as u32, &rows[row], &answers, &mut indexings)));
        builder.add_port(&name, &accesses, &answers);
    }
    let sharing = if engine.rows.is_some() { rows.len() } else { 1 };
    indexings
        .chunks(sharing)
        .enumerate()
        .for_each(|(number, rows)| builder.add_indexer(&format!("indexer{number}"), rows));
    let Builder { draft, forks, inlets, outlets, .. } = builder;
    forks.close(draft);
    inlets.close(draft, None);
    outlets.close(draft);
    let interfaces = format!("{} load and {} store interfaces", engine.loads.len(), engine.stores.len());
    match engine.rows {
        None => format!("A spatial memory engine with {interfaces}."),
        Some(rows) => format!("A temporal memory engine with {interfaces}, and {rows} rows."),
    }
}

impl Builder<'_> {
    fn add_answer(&mut self, port: &str, memory: MemoryId) -> Answer {
        let (stem, module) = (format!("{port}_memory{}", memory.index()), &mut self.draft.module);
        let (valid, ready) = (module.output(format!("{stem}_valid"), 1), module.input(format!("{stem}_ready"), 1));
        let reply = [("valid", 1), ("id", self.addressing.id_bits), ("data", 64)];
        Answer {
            memory,
            valid,
            ready,
            reply: reply.map(|(name, bits)| module.input(format!("{stem}_reply_{name}"), bits)),
        }
    }

    /// Gives its access, with the memory that that is set to.
    fn add_row(
        &mut self,
        number: u32,
        row @ Row { loads, stores }: &Row,
        answers: &[Answer],
        indexings: &mut Vec<Asking<Indexing>>,
    ) -> Asking<(Signal, Request)> {
        self.draft.module.heading(format!("Row {number}"));
        let (op, first_store) = (op_name(number, ACCESS), 2 * self.engine.loads.len());
        let data_bits = if stores.is_empty() { 1 } else { self.engine.data_bits.clamp(1, 64) };
        let fires = self.draft.module.wire(format!("{op}_fires"), 1);
        let mut operands = Vec::new();
        for (position, bits) in [64, data_bits, 1].into_iter().enumerate().take(if stores.is_empty() { 2 } else { 3 }) {
            let ports = loads.clone().filter(|_| position < 2).map(|load| 2 * load + position);
            let ports = Vec::from_iter(ports.chain(stores.clone().map(|store| first_store + 3 * store + position)));
            let (name, slots) = (format!("{op}_operand{position}"), self.engine.issue_depth.max(REGISTER_SLOTS));
            let mut sources = self.inlets.sources(self.draft, &mut self.forks, &ports, (&name, slots, bits));
            if position == 0 && self.engine.indexed {
                let (indexing, sum) = self.add_index(&op_name(number, INDEX), &sources);
                indexings.push(indexing);
                sources.push(sum);
            }
            operands.push(self.forks.operand(self.draft, &name, &sources, bits, &fires));
        }
        let memory = self.draft.options(
            &format!("{op}_memory"),
            1,
            answers.iter().map(|it| format!("memory{}", it.memory.index())),
        );
        let is_store = match loads.is_empty() || stores.is_empty() {
            true => Signal::number(1, loads.is_empty()),
            false => self.draft.setting(&format!("{op}_is_store"), 1),
        };
        let (bits, id) = (
            self.draft.setting(&format!("{op}_bits"), 6),
            self.draft.setting(&format!("{op}_id"), self.addressing.id_bits),
        );
        let is_local = answers.iter().any(|it| self.addressing.local.contains(&it.memory));
        let array = self.addressing.array_fields().into_iter().filter(|_| is_local);
        let array = Signal::join(array.map(|(name, bits)| self.draft.setting(&format!("{op}_{name}"), bits)));
        let rooms = self.add_replies(&op, row, answers, [&memory, &id, &bits, &fires]);
        let needs = Signal::join(operands.iter().map(|it| &it.valid).chain(&rooms));
        let request =
            self.draft.module.define(format!("{op}_request"), 1, format!("~clear & (|{memory}) & (&{needs})"));
        operands
            .iter()
            .skip(1 + usize::from(!stores.is_empty()))
            .for_each(|order| self.draft.module.ignore(&order.token));
        let data = if stores.is_empty() { Signal::zeros(64) } else { operands[1].token.fit(64) };
        let with = Request { is_store, size: bits.slice(3, 3), id, address: operands[0].token.clone(), data, array };
        Asking { request, fires, with: (memory, with) }
    }

    /// Gives whether each result has room.
    fn add_replies(
        &mut self,
        op: &str,
        row: &Row,
        answers: &[Answer],
        [memory, id, bits, fires]: [&Signal; 4],
    ) -> Vec<Signal> {
        let is_own = |(number, it): (u32, &Answer)| {
            let value = format!(
                "{memory} == {} & {} & {} == {id}",
                Signal::number(memory.bits(), number),
                it.reply[0],
                it.reply[1]
            );
            self.draft.module.define(format!("{op}_reply{number}"), 1, value)
        };
        let replies = Vec::from_iter((1..).zip(answers).map(is_own));
        let arrives = self.draft.module.define(format!("{op}_arrives"), 1, any_of(1, &replies));
        let (loads, first_store) =
            (|role| row.loads.clone().map(move |load| Target::Port(2 * load + role)), 2 * self.engine.loads.len());
        let first = Vec::from_iter(loads(0).chain(row.stores.clone().map(|store| Target::Port(first_store + store))));
        let mut results = vec![(first, Signal::zeros(1))];
        let (width, data) =
            (self.engine.data_bits.clamp(1, 64), Vec::from_iter(answers.iter().map(|it| it.reply[2].clone())));
        if row.loads.is_empty() {
            self.draft.module.ignore(&Signal::join(data.iter().chain([bits])));
        } else {
            let read = self.draft.select(&format!("{op}_read"), &arrives, &Signal::join(replies), &data);
            let value = format!("{} & {}", read.fit(width), ones_up_to(width, bits));
            results[0].1 = self.draft.module.define(format!("{op}_value"), width, value);
            results.push((loads(1).collect(), Signal::zeros(1)));
        }
        let (slots, limit) = (self.engine.issue_depth, &Signal::number(32, self.engine.issue_depth));
        let result = |(number, (targets, value)): (usize, &(Vec<Target>, Signal))| {
            let filling = Filling { slots, limit, reserve: fires, arrives: &arrives, value, falls_through: true };
            self.outlets.result(self.draft, &mut self.forks, (op, number), targets, filling).0
        };
        results.iter().enumerate().map(result).collect()
    }

    /// Gives the op, and the source that its sum is.
    fn add_index(&mut self, op: &str, sources: &[usize]) -> (Asking<Indexing>, usize) {
        let [fires, sum] = self.draft.module.wires(op, [("fires", 1), ("sum", 64)]);
        let operands =
            [0, 1, 2].map(|at| self.forks.operand(self.draft, &format!("{op}_operand{at}"), sources, 64, &fires));
        let instruction = Signal::join(["mode", "bits"].map(|name| self.draft.setting(&format!("{op}_{name}"), 6)));
        let (slots, limit) = (REGISTER_SLOTS, &Signal::number(32, REGISTER_SLOTS));
        let filling = Filling { slots, limit, reserve: &fires, arrives: &fires, value: &sum, falls_through: false };
        let (has_room, source) = self.outlets.result(self.draft, &mut self.forks, (op, 0), &[], filling);
        let (is_on, needs) =
            (Signal::join(operands.iter().map(|it| &it.source)), Signal::join(operands.iter().map(|it| &it.valid)));
        let request =
            self.draft.module.define(format!("{op}_request"), 1, format!("(|{is_on}) & (&{needs}) & {has_room}"));
        (Asking { request, fires, with: (instruction, operands.map(|it| it.token), sum) }, source)
    }

    /// Gives whether any of the ops asks, and the one whose turn it is.
    fn choose<T>(&mut self, name: &str, ops: &[Asking<T>]) -> (Signal, Signal) {
        let requests = Signal::join(ops.iter().map(|op| &op.request));
        (
            self.draft.module.define(format!("{name}_is_asked"), 1, format!("|{requests}")),
            self.draft.arbitrate(name, &requests),
        )
    }

    fn add_indexer(&mut self, name: &str, ops: &[Asking<Indexing>]) {
        let (go, chosen) = self.choose(name, ops);
        let mut pick = |what: &str, signal: &dyn Fn(&Indexing) -> &Signal| {
            self.draft.select(
                &format!("{name}_{what}"),
                &go,
                &chosen,
                &Vec::from_iter(ops.iter().map(|op| signal(&op.with).clone())),
            )
        };
        let instruction = pick("instruction", &|it| &it.0);
        let operands = [(0, "a"), (1, "b"), (2, "c")].map(|(at, what)| pick(what, &|it| &it.1[at]));
        let (mode, bits, module) = (instruction.word(0, 6), instruction.word(1, 6), &mut self.draft.module);
        let mask = module.define(format!("{name}_mask"), 64, ones_up_to(64, &bits));
        let (sum, adder) =
            (module.wire(format!("{name}_sum"), 64), Operator { function: Function::Address, bits: 64, latency: 1 });
        module.add(adder.instance(name, &go, &Issued { mode, bits, mask, operands }, &sum));
        for (number, op) in ops.iter().enumerate() {
            module.assign(&op.fires, chosen.bit(number));
            module.assign(&op.with.2, &sum);
        }
    }

    fn add_port(&mut self, name: &str, ops: &[Asking<(Signal, Request)>], answers: &[Answer]) {
        self.draft.module.heading(format!("The requests of {name}"));
        let (is_asked, chosen) = self.choose(name, ops);
        let is_local = ops[0].with.1.array.bits() > 0;
        let request = Request::new(self.addressing, is_local, |what, bits| {
            self.draft.module.output(format!("{name}_{what}"), bits)
        });
        for (at, output) in request.signals().into_iter().enumerate().filter(|(_, output)| output.bits() > 0) {
            let words = Vec::from_iter(ops.iter().map(|op| op.with.1.signals()[at].clone()));
            let picked =
                self.draft.select(&format!("{name}_chosen_{}", Request::NAMES[at]), &is_asked, &chosen, &words);
            self.draft.module.assign(output, picked);
        }
        let memories = Vec::from_iter(ops.iter().map(|op| op.with.0.clone()));
        let memory = self.draft.select(&format!("{name}_chosen_memory"), &is_asked, &chosen, &memories);
        let module = &mut self.draft.module;
        for (number, Answer { valid, .. }) in (1_u32..).zip(answers) {
            module.assign(valid, format!("{is_asked} & {memory} == {}", Signal::number(memory.bits(), number)));
        }
        let served = any_of(1, answers.iter().map(|it| format!("{} & {}", it.valid, it.ready)));
        let is_served = module.define(format!("{name}_is_served"), 1, served);
        ops.iter()
            .enumerate()
            .for_each(|(number, op)| module.assign(&op.fires, format!("{} & {is_served}", chosen.bit(number))));
    }
}
