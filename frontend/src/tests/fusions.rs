//! Each fused op against the plainer ops that `Dataflow::expanded` puts in its place, on data that may be anything.
//!
//! Loops run up to `MAX_TRIPS` times, and then again, which shows that the false resets them.

use std::collections::BTreeMap;

use loom_model::Dataflow;
use loom_model::dataflow::{Binary, Cast, Immediate, Node, NodeId, Op, Operand, Port, Predicate, Type, Unary};
use loom_solvers::smt::ast::{BV, Bool};

use super::machine::{Machine, token};
use super::twin::Twin;
use super::{BINARIES, PREDICATES, follows};
use crate::bit_vector;
use crate::structured::Function;

const MAX_TRIPS: usize = 3;
const I8: Type = Type::Int(8);
const I32: Type = Type::Int(32);
const ARGUMENT: Operand = Operand::Immediate(Immediate::Argument(0));

const fn literal(bits: u64) -> Operand {
    Operand::Immediate(Immediate::Literal(bits))
}

/// One op, with the tokens that feed it.
#[derive(Default)]
struct Bench {
    graph: Dataflow,
    sources: BTreeMap<NodeId, Vec<BV>>,
    premises: Vec<Bool>,
}

impl Bench {
    fn add(&mut self, op: Op, operands: &[Operand]) -> NodeId {
        self.graph.nodes.push(Node::new(format!("n{}", self.graph.nodes.len()), op, operands.into()))
    }

    fn given(&mut self, tokens: Vec<BV>) -> Operand {
        let source = self.add(Op::Opaque, &[]);
        self.sources.insert(source, tokens);
        Operand::Wire(Port(source, 0))
    }

    fn any(&mut self, ty: Type, count: usize) -> Operand {
        self.given((0..count).map(|_| BV::fresh_const("any", ty.bits().max(1))).collect())
    }

    /// The phase of a loop that runs `trips` times, and then once.
    fn phase(&mut self, trips: usize) -> Operand {
        let limits = self.given([trips as u64, 1].map(|limit| BV::from_u64(limit, 8)).into());
        Operand::Wire(Port(self.add(Op::Stream(Predicate::Ult, I8), &[literal(0), limits, literal(1)]), 1))
    }

    /// Adds the op, and gives the graph with that op replaced, and with those whose opcodes are in `lacking`.
    fn expand(&mut self, op: Op, operands: &[Operand], lacking: &[&str]) -> Dataflow {
        let fused = self.add(op, operands);
        for result in 0..op.results().len() {
            self.add(Op::Opaque, &[Operand::Wire(Port(fused, result as u8))]);
        }
        let can_run = |node: &Node| *node != self.graph.nodes[fused] && !lacking.contains(&node.op.opcode());
        let expanded = self.graph.expanded(can_run);
        assert!(expanded.nodes.iter().all(can_run), "{op} has no expansion without {lacking:?}");
        expanded
    }

    /// Whether `other` finishes with the same tokens, and holds back the same when an input is late.
    fn equals(&self, other: &Dataflow) -> bool {
        [None].into_iter().chain(self.sources.keys().map(Some)).all(|late| {
            let mut sources = self.sources.clone();
            late.and_then(|late| sources.get_mut(late)?.pop());
            let [Some(fused), Some(plain)] = [&self.graph, other].map(|it| Machine::run(it, &sources, &self.premises))
            else {
                return false;
            };
            let tokens = fused.outputs.iter().flatten().zip(plain.outputs.iter().flatten());
            (late.is_some() || fused.is_finished && plain.is_finished)
                && fused.outputs.iter().map(Vec::len).eq(plain.outputs.iter().map(Vec::len))
                && follows(&self.premises, &Bool::and(&Vec::from_iter(tokens.map(|(a, b)| a.eq(b)))))
        })
    }

    #[track_caller]
    fn prove(mut self, op: Op, operands: &[Operand], lacking: &[&str]) {
        let expanded = self.expand(op, operands, lacking);
        assert!(self.equals(&expanded), "{op} on {operands:?} without {lacking:?}");
    }
}

#[test]
fn an_address_equals_its_sum() {
    for (index, shift) in [(Type::BOOL, 0), (I8, 1), (I32, 0), (I32, 2), (I32, 40), (Type::I64, 3), (Type::I64, 63)] {
        let (op, minus_one) = (Op::Address { index, shift }, literal(index.truncate(u64::MAX)));
        for (form, lacking) in (0..6).flat_map(|form| [(form, &[][..]), (form, &["shl", "sext"])]) {
            let mut bench = Bench::default();
            let [base, index, offset] = [Type::Ptr, index, Type::I64].map(|ty| bench.any(ty, 1));
            let forms = [
                [base, index, offset],
                [ARGUMENT, index, literal(0)],
                [ARGUMENT, index, literal(12)],
                [base, minus_one, literal(4)],
                [base, literal(0), literal(0)],
                [base, ARGUMENT, literal(0)],
            ];
            bench.prove(op, &forms[form], lacking);
        }
    }
}

#[test]
fn an_accumulator_equals_its_carry() {
    for (op, trips) in BINARIES.into_iter().flat_map(|op| (0..=MAX_TRIPS).map(move |trips| (op, trips))) {
        for is_wired in [false, true] {
            let mut bench = Bench::default();
            let first = if is_wired { bench.any(I32, 2) } else { ARGUMENT };
            let operands = [bench.phase(trips), first, bench.any(I32, trips + 1)];
            bench.prove(Op::Accumulate(op, I32), &operands, &[]);
        }
    }
}

#[test]
fn repeat_and_drain_equal_their_steering() {
    for trips in 0..=MAX_TRIPS {
        for lacking in [&[][..], &["invariant"], &["invariant", "gate"]] {
            let mut bench = Bench::default();
            let operands = [bench.phase(trips), bench.any(I32, 2)];
            bench.prove(Op::Repeat(I32), &operands, lacking);
        }
        for lacking in [&[][..], &["mux"], &["demux"]] {
            let mut bench = Bench::default();
            let operands = [bench.phase(trips), bench.any(Type::None, trips + 1)];
            bench.prove(Op::Drain, &operands, lacking);
        }
    }
}

#[test]
fn a_stream_equals_its_carry() {
    for (predicate, trips) in PREDICATES.into_iter().flat_map(|it| (0..=MAX_TRIPS).map(move |trips| (it, trips))) {
        let mut bench = Bench::default();
        let runs = [trips, 1].map(|trips| {
            let [first, limit, step] = ["first", "limit", "step"].map(|name| BV::fresh_const(name, 8));
            let indices = std::iter::successors(Some(first.clone()), |index| Some(index.bvadd(&step)));
            for (trip, index) in indices.take(trips + 1).enumerate() {
                let goes_on = bit_vector(Op::Compare(predicate, I8), &[index, limit.clone()]).unwrap();
                bench.premises.push(goes_on.eq(u64::from(trip < trips)));
            }
            [first, limit, step]
        });
        // An index equals its limit once at most.
        if predicate != Predicate::Eq || trips < 2 {
            assert!(!follows(&bench.premises, &Bool::from_bool(false)));
            let operands =
                [0, 1, 2].map(|position| bench.given(runs.iter().map(|run| run[position].clone()).collect()));
            bench.prove(Op::Stream(predicate, I8), &operands, &[]);
        }
    }
}

#[test]
fn extremes_selects_and_casts_equal_plainer_ops() {
    let extremes = [Binary::SMin, Binary::SMax, Binary::UMin, Binary::UMax];
    for ty in [I8, I32, Type::I64] {
        let casts =
            [Cast::Bits, Cast::SExt].map(|cast| [Op::Cast(cast, Type::BOOL, ty), Op::Cast(cast, ty, Type::BOOL)]);
        let others =
            [Op::Unary(Unary::Abs, ty), Op::Cast(Cast::SExt, ty, I32), Op::Cast(Cast::Bits, Type::Ptr, Type::I64)];
        for op in extremes.map(|op| Op::Binary(op, ty)).into_iter().chain(casts.concat()).chain(others) {
            let mut bench = Bench::default();
            let operands = Vec::from_iter(op.operand_types().into_iter().map(|ty| bench.any(ty, 1)));
            bench.prove(op, &operands, &[]);
        }
        for wired in 0..4 {
            let mut bench = Bench::default();
            let selectors = bench.given([1, 0, 1].map(|bit| BV::from_u64(bit, 1)).into());
            let [if_true, if_false] =
                [1, 2].map(|lane| if wired & lane == 0 { literal(lane) } else { bench.any(ty, 3) });
            bench.prove(Op::Select(ty), &[selectors, if_true, if_false], &[]);
        }
    }
}

/// A loop that folds its index into a total, as the compiler lowers it, against that fold.
#[test]
fn a_reduction_is_fused_only_where_that_keeps_its_value() {
    let mut fused = 0;
    for (op, is_swapped) in BINARIES.into_iter().flat_map(|op| [(op, false), (op, true)]) {
        let (mut twin, op) = (Twin::new(), Op::Binary(op, I8));
        let [first, key] = [(); 2].map(|()| twin.any(I8));
        let function = &mut twin.function;
        let [zero, one, limit] = [0, 1, MAX_TRIPS as u64].map(|number| function.literal(I8, number));
        let of = function.open_loop(Function::ROOT);
        let [index, total] = [zero, first.made].map(|first| function.carry(of, first));
        let condition = function.compute(Op::Compare(Predicate::Slt, I8), &[index, limit], function.loops[of].header);
        function.set_condition(of, condition);
        let body = function.loops[of].body;
        let term = function.compute(Op::Binary(Binary::Xor, I8), &[key.made, index], body);
        let next_total = function.compute(op, &if is_swapped { [term, total] } else { [total, term] }, body);
        let next_index = function.compute(Op::Binary(Binary::Add, I8), &[index, one], body);
        function.set_next(total, next_total);
        function.set_next(index, next_index);
        function.result = Some(function.exit(of, total));

        let graph = crate::lower::lower(function);
        fused += graph.nodes.iter().filter(|node| matches!(node.op, Op::Accumulate(..))).count();
        let start = graph.nodes.ids().find(|&id| graph.nodes[id].op == Op::Start).unwrap();
        let run = Machine::run(&graph, &[(start, vec![token()])].into(), &[]).unwrap();
        let expected = (0..MAX_TRIPS as u64).fold(first.asked, |total, index| {
            let term = key.asked.bvxor(BV::from_u64(index, 8));
            bit_vector(op, &if is_swapped { [term, total] } else { [total, term] }).unwrap()
        });
        assert!(run.is_finished && follows(&[], &run.outputs[0][0].eq(expected)), "{op}, {is_swapped}");
    }
    assert!(fused > BINARIES.len());
}

#[test]
fn wrong_expansions_are_rejected() {
    let survives = |bench: &Bench, mut graph: Dataflow, opcode: &str, spoil: fn(&mut Node)| {
        assert!(bench.equals(&graph));
        graph.nodes.iter_mut().filter(|node| node.op.opcode() == opcode).for_each(spoil);
        bench.equals(&graph)
    };
    let mut bench = Bench::default();
    let operands = [ARGUMENT, bench.any(I32, 1), literal(0)];
    let sum = bench.expand(Op::Address { index: I32, shift: 2 }, &operands, &[]);
    assert!(!survives(&bench, sum, "sext", |node| node.op = Op::Cast(Cast::Bits, I32, Type::I64)));

    let mut bench = Bench::default();
    let operands = [bench.phase(2), ARGUMENT, bench.any(I32, 3)];
    let difference = bench.expand(Op::Accumulate(Binary::Sub, I32), &operands, &[]);
    assert!(!survives(&bench, difference, "sub", |node| node.operands.reverse()));

    let mut bench = Bench::default();
    let operands = [bench.phase(2), bench.any(Type::None, 3)];
    let impatient = bench.expand(Op::Drain, &operands, &[]);
    assert!(!survives(&bench, impatient, "mux", |node| node.operands[2] = literal(0)));
}
