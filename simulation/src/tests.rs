//! Hand-built graphs. Compiled kernels are checked against native execution by the root package's tests.

use loom_model::dataflow::{Binary, Immediate, Node, NodeId, Op, Operand, Parameter, Port, Predicate, Type};
use loom_model::{Dataflow, Id};

use crate::recording::Recorder;
use crate::{Engine, Fault, Launch, Memory};

const I32: Type = Type::Int(32);

struct NoMemory;

impl Memory for NoMemory {
    fn load(&mut self, _: u64, _: Type) -> Option<u64> {
        None
    }

    fn store(&mut self, _: u64, _: Type, _: u64) -> Option<()> {
        None
    }
}

fn wire(node: usize, result: u8) -> Operand {
    Operand::Wire(Port(NodeId::new(node), result))
}

fn literal(bits: u64) -> Operand {
    Operand::Immediate(Immediate::Literal(bits))
}

fn at_start(bits: u64) -> Operand {
    Operand::Triggered(Port(NodeId::new(0), 0), Immediate::Literal(bits))
}

/// `start`, a stream over 0..n, the given nodes from number 2 on, and a `finish` that returns `result`.
fn counting(nodes: Vec<(&str, Op, Vec<Operand>)>, result: Operand) -> Dataflow {
    let count = vec![at_start(0), Operand::Immediate(Immediate::Argument(0)), literal(1)];
    let first = [("start", Op::Start, vec![]), ("count", Op::Stream(Predicate::Slt, I32), count)];
    let all = first.into_iter().chain(nodes).chain([("finish", Op::Finish(I32), vec![literal(0), result])]);
    let graph = Dataflow {
        parameters: vec![Parameter::new("n", I32)],
        nodes: all.map(|(name, op, operands)| Node::new(name, op, operands)).collect(),
        ..Dataflow::default()
    };
    graph.check(|_| None).unwrap();
    graph
}

fn launch(graph: &Dataflow, slots: u32, n: u64) -> Result<Launch, Fault> {
    Engine::dfg(graph, slots, |_| 1).launch(&[n], &mut NoMemory, &|| false)
}

#[test]
fn fused_ops_equal_the_ops_that_they_replace() {
    let (index, phase) = (wire(1, 0), wire(1, 1));
    let plain = vec![
        ("held", Op::Invariant(I32), vec![phase, wire(8, 0)]),
        ("factor", Op::Gate(I32), vec![phase, wire(2, 0)]),
        ("term", Op::Binary(Binary::Mul, I32), vec![index, wire(3, 0)]),
        ("sum", Op::Carry(I32), vec![phase, at_start(100), wire(7, 0)]),
        ("exit", Op::Demux(I32), vec![phase, wire(5, 0)]),
        ("next", Op::Binary(Binary::Sub, I32), vec![wire(6, 1), wire(4, 0)]),
        ("three", Op::Constant(I32), vec![wire(0, 0), literal(3)]),
    ];
    let fused = vec![
        ("factor", Op::Repeat(I32), vec![phase, at_start(3)]),
        ("term", Op::Binary(Binary::Mul, I32), vec![index, wire(2, 0)]),
        ("sum", Op::Accumulate(Binary::Sub, I32), vec![phase, literal(100), wire(3, 0)]),
    ];
    for graph in [counting(plain, wire(6, 0)), counting(fused, wire(4, 0))] {
        assert_eq!([0, 1, 5].map(|n| launch(&graph, 1, n).unwrap().result), [100, 100, 70]);
    }
}

#[test]
fn a_buffer_needs_two_slots_to_pass_a_token_a_cycle() {
    let graph =
        counting(vec![("sum", Op::Accumulate(Binary::Add, I32), vec![wire(1, 1), literal(0), wire(1, 0)])], wire(2, 0));
    let per_thousand =
        |slots| launch(&graph, slots, 2000).unwrap().cycles - launch(&graph, slots, 1000).unwrap().cycles;
    assert_eq!([1, 2].map(per_thousand), [2000, 1000]);
}

#[test]
fn a_deadlock_is_reported_with_its_wait_cycle() {
    // `late` holds back every index until the loop has ended, which it cannot unless they all fit on the edge.
    let nodes = vec![
        ("last", Op::Repeat(I32), vec![wire(1, 1), wire(1, 2)]),
        ("late", Op::Binary(Binary::Add, I32), vec![wire(1, 0), wire(2, 0)]),
        ("sum", Op::Accumulate(Binary::Add, I32), vec![wire(1, 1), literal(0), wire(3, 0)]),
    ];
    let graph = counting(nodes, wire(4, 0));
    assert_eq!(launch(&graph, 8, 4).unwrap().result, 22);
    let Err(Fault::Deadlock { waits, .. }) = launch(&graph, 2, 4) else { panic!("it deadlocks") };
    assert_eq!(
        waits,
        [
            "`sum` waits for a token from `late`",
            "`late` waits for a token from `last`",
            "`last` waits for a token from `count`",
            "`count` waits for room from `sum`"
        ]
    );
}

#[test]
fn faults_name_their_op() {
    let one = |op, operands| launch(&counting(vec![("it", op, operands)], wire(2, 0)), 4, 0);
    assert_eq!(
        one(Op::Binary(Binary::SDiv, I32), vec![literal(1), wire(1, 2)]),
        Err(Fault::DivisionByZero("`it`".into()))
    );
    assert_eq!(
        one(Op::Load(I32), vec![at_start(8), literal(0)]),
        Err(Fault::BadAddress { actor: "`it`".into(), address: 8 })
    );
    let unread = counting(vec![("it", Op::Binary(Binary::Add, I32), vec![wire(1, 0), wire(1, 2)])], wire(2, 0));
    assert_eq!(launch(&unread, 4, 2), Err(Fault::Leftover("`count`".into())));
}

/// Every address holds 7, and takes any store.
struct Sevens;

impl Memory for Sevens {
    fn load(&mut self, _: u64, _: Type) -> Option<u64> {
        Some(7)
    }

    fn store(&mut self, _: u64, _: Type, _: u64) -> Option<()> {
        Some(())
    }
}

#[test]
fn a_replay_finds_a_wrong_result_a_wrong_store_and_a_stray_access() {
    let engine = |address, stored, result| {
        let store = ("store", Op::Store(I32), vec![at_start(address), literal(stored), literal(0)]);
        let total = ("total", Op::Accumulate(Binary::Add, I32), vec![wire(1, 1), at_start(result), wire(1, 0)]);
        Engine::dfg(&counting(vec![store, total], wire(3, 0)), 4, |_| 1)
    };
    // The store lies across two blocks.
    let mut recorder = Recorder::default();
    for n in [3, 9] {
        recorder.add(&mut engine(1022, 0, 1), vec![n], &mut Sevens, &|| false).unwrap();
    }
    let recording = recorder.finish();
    let replay = |mut engine| recording.replay(&mut engine, &|| false).map_err(|fault| fault.to_string());
    assert!(replay(engine(1022, 0, 1)).unwrap() > 12);
    assert!(replay(engine(1022, 0, 2)).unwrap_err().contains("it returned"));
    assert!(replay(engine(1022, 1, 1)).unwrap_err().contains("1 bytes of memory differ after launch 1"));
    assert!(replay(engine(1000, 0, 1)).unwrap_err().contains("4 bytes of memory differ"));
    assert!(replay(engine(9000, 0, 1)).unwrap_err().contains("not mapped"));
}
