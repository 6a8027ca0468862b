//! The operators against the host's own arithmetic, and the configuration port against another fabric's image.

use std::io::{BufReader, BufWriter, Read, Write};
use std::process::{Command, Stdio};

use loom_fabric::Tools;
use loom_fabric::rtl::{Design, Image, OperatorBench, every_op};
use loom_model::dataflow::{Binary, Cast, Op, Type, Unary};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::{Rtl, verilator, while_idle};
use crate::firing::{Action, State, fire};

/// Each cuts an operator into stages differently.
const LATENCIES: [u32; 4] = [1, 2, 3, 8];

fn float(ty: Type, number: f64) -> u64 {
    if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() }
}

fn fraction_bits(ty: Type) -> u32 {
    if ty == Type::F32 { 23 } else { 52 }
}

fn edge_cases(ty: Type) -> Vec<u64> {
    let sign = 1 << (ty.bits() - 1);
    if !ty.is_float() {
        let near = [
            0,
            1,
            2,
            3,
            7,
            31,
            32,
            33,
            63,
            64,
            (1 << 24) + 1,
            (1 << 25) + 6,
            (1 << 53) + 1,
            sign,
            sign + 1,
            sign + (sign >> 24) + 1,
        ];
        return near.into_iter().flat_map(|it: u64| [it, it.wrapping_neg()]).map(|it| ty.truncate(it)).collect();
    }
    let (least_normal, infinity) = (1 << fraction_bits(ty), float(ty, f64::INFINITY));
    let powers =
        [7, 8, 15, 23, 24, 31, 32, 52, 53, 63, 64, -23, -24, -52, -53, -126, -149, -150, 128].map(|it| 2_f64.powi(it));
    let numbers =
        [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, f32::MAX.into()].into_iter().chain(powers).map(|it| float(ty, it));
    let centres =
        numbers.chain([1, 3, least_normal / 2, least_normal, 2 * least_normal, infinity - least_normal, infinity]);
    let around =
        centres.flat_map(|it| [it.saturating_sub(1), it, it + 1]).chain([infinity | least_normal >> 1, sign - 1]);
    around.flat_map(|it| [it, it | sign]).collect()
}

/// Plain random bits seldom cancel, tie or underflow, so most are given runs of bits, and an exponent that is near
/// something: the other operand's, one, the ends of the range, or where a product would leave it.
fn random_operand(ty: Type, other: u64, random: &mut Random) -> u64 {
    let (noise, run) = (random.random::<u64>(), u64::MAX >> random.random_range(0..64));
    let bits = [noise, noise, noise & run, noise | run, noise & !run, other ^ noise & run][random.random_range(0..6)];
    if !ty.is_float() || random.random_ratio(1, 4) {
        return ty.truncate(bits);
    }
    let (shift, top) = (fraction_bits(ty), float(ty, f64::INFINITY) >> fraction_bits(ty));
    let (bias, of_other) = (top / 2, other >> shift & top);
    let centres =
        [of_other, bias, bias + 32, 0, top, bias.wrapping_sub(of_other), of_other + bias, bias.wrapping_sub(126)];
    let spread = [2, 30, 60][random.random_range(0..3)];
    let exponent =
        centres[random.random_range(0..centres.len())].wrapping_add_signed(random.random_range(-spread..=spread));
    ty.truncate(bits & !(top << shift) | (exponent & top) << shift)
}

fn operands(op: Op, count: usize, random: &mut Random) -> Vec<[u64; 3]> {
    let types = op.operand_types();
    let edges = [0, 1].map(|position| types.get(position).map_or(vec![0], |&ty| edge_cases(ty)));
    let mut all = Vec::from_iter(edges[0].iter().flat_map(|&a| edges[1].iter().map(move |&b| [a, b, a])));
    all.extend((0..count).map(|_| {
        let mut last = 0;
        [0, 1, 2].map(|position| {
            last = types.get(position).map_or(0, |&ty| random_operand(ty, last, random));
            last
        })
    }));
    all
}

/// Payloads are not kept. A NaN that is computed has to be quiet, and unless it comes of two, to have the host's sign.
fn are_like_nans(op: Op, operands: &[u64; 3], [found, wanted]: [u64; 2]) -> bool {
    use {Binary::*, Cast::FPToFP, Unary::Sqrt};
    let (ty, types) = (op.results()[0].0, op.operand_types());
    let is_computed = matches!(op, Op::Binary(FAdd | FSub | FMul | FDiv, _) | Op::Unary(Sqrt, _))
        || matches!(op, Op::Cast(FPToFP, from, to) if from != to);
    let has_one_source = types.iter().zip(operands).filter(|&(ty, &it)| ty.is_nan(it)).count() < 2;
    let fixed =
        u64::from(is_computed) << (fraction_bits(ty) - 1) | u64::from(is_computed && has_one_source) << (ty.bits() - 1);
    ty.is_nan(found) && ty.is_nan(wanted) && (found ^ wanted) & fixed == 0
}

/// `LOOM_RANDOM_OPERANDS` says how many each op on floats gets, beside every pair of edge cases.
#[test]
fn each_operator_matches_the_host() {
    let floats = std::env::var("LOOM_RANDOM_OPERANDS").map_or(20_000, |it| it.parse().unwrap());
    let mut ops = every_op(&[Type::BOOL, Type::Int(8), Type::Int(32), Type::Int(47), Type::I64, Type::F32, Type::F64]);
    let computes =
        |op: &Op| matches!(op, Op::Binary(..) | Op::Unary(..) | Op::Compare(..) | Op::Cast(..) | Op::Address { .. });
    ops.retain(|op| computes(op) && op.is_well_typed());
    let (bench, harness) = (OperatorBench::new(&ops, &LATENCIES), include_str!("../../harness/operators.cpp"));
    let executable =
        verilator::build(bench.sources(), harness, "--top-module loom_fabric", &Tools::default(), (&|| {}, &|| false))
            .unwrap();
    let (random, mut checked) = (&mut Random::seed_from_u64(7), 0);
    for op in ops {
        let result = op.results()[0].0;
        let is_float = result.is_float() || op.operand_types()[0].is_float();
        let cases = operands(op, if is_float { floats } else { 1000 }, random);
        let mut child = Command::new(&executable).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) =
            (BufWriter::new(child.stdin.take().unwrap()), BufReader::new(child.stdout.take().unwrap()));
        // Operands follow each other without a gap, in runs that go to each latency in turn.
        let runs = || cases.chunks(61).zip(LATENCIES.into_iter().cycle());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut send =
                    |cycle: [u64; 5]| cycle.iter().try_for_each(|it| input.write_all(&it.to_ne_bytes())).ok();
                send([0; 5]);
                for (run, latency) in runs() {
                    let instruction = bench.instruction(op, latency).unwrap().into();
                    run.iter().for_each(|&[a, b, c]| _ = send([1, instruction, a, b, c]));
                    (1..latency).for_each(|_| _ = send([0; 5]));
                }
                drop(input);
            });
            let mut receive = move || {
                let mut bytes = [0; 8];
                output.read_exact(&mut bytes).unwrap();
                u64::from_ne_bytes(bytes)
            };
            receive();
            for (run, latency) in runs() {
                (1..latency).for_each(|_| assert_eq!(receive(), 0, "{op} gives something before its time"));
                for case in run {
                    let (found, firing) =
                        (result.truncate(receive()), fire(Some(op), State::Idle, |it| Some(case[it])).ok().unwrap());
                    let wanted = firing.emits[0].unwrap();
                    let is_equal = found == wanted || are_like_nans(op, case, [found, wanted]);
                    assert!(
                        is_equal || matches!(firing.action, Action::DivideByZero),
                        "{op} in {latency} cycles on {case:x?} gives {found:#x}, and the host {wanted:#x}"
                    );
                    checked += 1;
                }
            }
        });
        assert!(child.wait().unwrap().success());
    }
    println!("{checked} results checked");
}

#[test]
fn the_port_takes_nothing_without_the_key() {
    let designs = ["grid:1x1", "grid:2x1"].map(|it| Design::new(&loom_fabric::elaborate(it).unwrap()).unwrap());
    let rtl = Rtl::start(&designs[0], &Tools::default(), None, &|| {}, &|| false).unwrap();
    let (registers, mut board) = (rtl.layout.registers, rtl.board());
    let layout: serde_json::Value = serde_json::from_str(&rtl.layout.to_json()).unwrap();
    let block = layout["components"][0]["address"].as_u64().unwrap() as u32;
    let image = |design: &Design| {
        let symbols = serde_json::json!({"seats": {}, "disabled": [], "graph": {"name": "", "nodes": []}});
        let (fabric, identity, key) = (design.layout.fabric.clone(), design.layout.identity, design.layout.key);
        let symbols = serde_json::from_value(symbols).unwrap();
        Image { fabric, identity, key, words: vec![(block, 1)], arguments: vec![], arrays: vec![], symbols }.into()
    };
    let refusal = board.load(&image(&designs[1]), &rtl.layout).unwrap_err();
    assert_eq!(refusal.to_string(), format!("the RTL is at fault: it refused a write to address {block:#x}"));
    assert!(board.write([(registers.command, 1)]).is_err(), "a launch needs the key too");
    board.load(&image(&designs[0]), &rtl.layout).unwrap();
    assert_eq!(
        board.read_pair(registers.key).unwrap(),
        u64::from(rtl.layout.key[0]) | u64::from(rtl.layout.key[1]) << 32
    );
    assert!(board.write([(block + 1, 0)]).is_err() && board.harness.read(block, &mut while_idle).is_err());

    let words = layout["blocks"][0]["bits"].as_u64().unwrap().div_ceil(32) as u32;
    assert!(board.write([(block + 4 * words - 4, 0)]).is_ok() && board.write([(block + 4 * words, 0)]).is_err());

    // With nothing set, a launch never finishes, and settings stay locked until it is stopped.
    board.write([(block, 0), (registers.command, 1)]).unwrap();
    assert!(board.write([(block, 1)]).is_err());
    board.write([(registers.command, 2), (block, 1)]).unwrap();
}
