//! `--propagate-annotation`, beside HEIR's `heir-opt` where `LOOM_HEIR_OPT` names one.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::Sandbox;

const OPT: &str = env!("CARGO_BIN_EXE_loom-opt");
const BOTH_WAYS: [&str; 2] =
    ["--propagate-annotation=attr-name=test.attr", "--propagate-annotation=attr-name=test.attr reverse=true"];

struct Generator {
    random: Random,
    names: usize,
    /// The values of type `i32` that are in scope.
    values: Vec<String>,
}

impl Generator {
    /// `{test.attr = N}`, or nothing.
    fn perhaps(&mut self) -> String {
        let number = self.random.random_range(0..100);
        if self.random.random_bool(0.2) { format!("{{test.attr = {number}}}") } else { String::new() }
    }

    fn lists(&mut self, operands: usize, results: usize) -> String {
        let mut list =
            |count| Vec::from_iter((0..count).map(|_| format!("{{{}}}", self.perhaps().trim_matches(['{', '}']))));
        let lists =
            format!("{{__argattrs = [{}], __resattrs = [{}]}}", list(operands).join(", "), list(results).join(", "));
        if self.random.random_bool(0.4) { lists } else { self.perhaps() }
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn value(&mut self) -> String {
        self.values[self.random.random_range(self.values.len().saturating_sub(6)..self.values.len())].clone()
    }

    fn block(&mut self, arguments: &[String], depth: usize, terminator: &str) -> String {
        let outer = self.values.len();
        self.values.extend_from_slice(arguments);
        let ops = String::from_iter((0..self.random.random_range(1..6)).map(|_| self.op(depth)));
        let text = format!("{{\n{ops}{terminator} {}, {} : i32, i32\n}}", self.value(), self.value());
        self.values.truncate(outer);
        text
    }

    fn op(&mut self, depth: usize) -> String {
        let ([a, b], [x, y, index, p, q]) = ([(); 2].map(|()| self.value()), [(); 5].map(|()| self.fresh()));
        let (note, carried) = (self.perhaps(), format!("iter_args({p} = {a}, {q} = {b}) -> (i32, i32)"));
        let (results, text) = match self.random.random_range(0..if depth > 0 { 9 } else { 6 }) {
            0 => (1, format!("arith.constant {note} 7 : i32")),
            1 => (1, format!("memref.load %m[%n] {note} : memref<?xi32>")),
            2 => return format!("memref.store {a}, %m[%n] {note} : memref<?xi32>\n"),
            3 => (2, format!("func.call @other({a}, {b}) {} : (i32, i32) -> (i32, i32)", self.lists(2, 2))),
            4 | 5 => (1, format!("arith.muli {a}, {b} {note} : i32")),
            6 => {
                let body = self.block(&[p, q], depth - 1, "scf.yield");
                (2, format!("scf.for {index} = %n to %n step %n {carried} {body} {}", self.lists(5, 2)))
            }
            7 => {
                let body = self.block(&[p, q], depth - 1, "affine.yield");
                (2, format!("affine.for {index} = 0 to 4 {carried} {body} {}", self.lists(2, 2)))
            }
            // In reverse, heir-opt stops at an op of several results that has no annotation.
            _ => {
                let [taken, other] = [(); 2].map(|()| self.block(&[], depth - 1, "scf.yield"));
                let [taken, other] =
                    [taken, other].map(|it| format!("{} : i32\n}}", it.rsplitn(3, ", ").last().unwrap()));
                (1, format!("scf.if %c -> i32 {taken} else {other} {note}"))
            }
        };
        let results = &[x, y][..results];
        self.values.extend_from_slice(results);
        format!("{} = {text}\n", results.join(", "))
    }
}

fn function(seed: u64) -> String {
    let mut it = Generator { random: Random::seed_from_u64(seed), names: 0, values: Vec::new() };
    let ([a, b, m, n, first, second], body) =
        ([(); 6].map(|()| it.perhaps()), it.block(&["%a".into(), "%b".into()], 2, "return"));
    let arguments = format!("%a: i32 {a}, %b: i32 {b}, %m: memref<?xi32> {m}, %n: index {n}, %c: i1");
    format!("func.func @f{seed}({arguments}) -> (i32 {first}, i32 {second}) {body}\n")
}

#[test]
fn it_agrees_with_heir_opt() {
    let Some(heir) = std::env::var_os("LOOM_HEIR_OPT") else { return println!("skipped: LOOM_HEIR_OPT is not set") };
    let generated = String::from_iter((0..500).map(function)) + "func.func private @other(i32, i32) -> (i32, i32)";
    let corpus =
        std::env::var("LOOM_CORPUS").into_iter().flat_map(|it| std::fs::read_dir(format!("{it}/heir")).unwrap());
    let stored = corpus
        .map(|it| it.unwrap().path())
        .filter(|it| it.extension().is_some_and(|it| it == "mlir"))
        .map(|it| std::fs::read_to_string(it).unwrap());
    for text in stored.chain([generated]) {
        let sandbox = Sandbox::with("in.mlir", text);
        for pass in BOTH_WAYS {
            sandbox.write("theirs.mlir", sandbox.tool(&heir, &["in.mlir", "--split-input-file", pass]));
            let theirs = sandbox.tool(OPT, &["theirs.mlir", "--split-input-file"]);
            let ours = sandbox.tool(OPT, &["in.mlir", "--split-input-file", pass]);
            assert_eq!(ours.matches("func.func").count(), theirs.matches("func.func").count());
            for (ours, theirs) in ours.split("func.func").zip(theirs.split("func.func")) {
                assert!(ours == theirs, "{pass} gives\n{ours}\nand heir-opt\n{theirs}");
            }
        }
    }
}

#[test]
fn it_takes_any_dialect_and_what_heir_opt_stumbles_on() {
    let source = r#"
        func.func @f(%a: i32 {test.attr = "in"}, %b: i32) -> (i32, i32 {test.attr = "out"}) {
          %0 = "some.op"(%b, %a) : (i32, i32) -> i32
          %1:2 = arith.mului_extended %b, %b : i32
          cf.br ^next(%b : i32)
        ^next(%c: i32):
          %2 = arith.addi %c, %c : i32
          return %0, %1#1 : i32, i32
        }"#;
    let sandbox = Sandbox::with("in.mlir", source);
    let run = |pass: &str| sandbox.tool(OPT, &["in.mlir", pass]);
    assert_eq!(run(&BOTH_WAYS[1].replace(' ', ",")), run(BOTH_WAYS[1]));
    assert_eq!(run("--propagate-annotation"), sandbox.tool(OPT, &["in.mlir"]));
    insta::assert_snapshot!(BOTH_WAYS.map(run).concat());
}

#[test]
fn a_target_on_a_value_reaches_what_is_computed_from_it() {
    let source = r#"
        func.func @f(%a: i32, %b: i32) -> i32 {
          %0 = arith.xori %a, %b : i32
          %1 = arith.andi %0, %a {loom.target = "pe[3,*]"} : i32
          %2 = arith.subi %1, %b : i32
          return %2 : i32
        }"#;
    let sandbox = Sandbox::with("k.mlir", source);
    sandbox.ok(&["map", "k.mlir", "-o", "m.json"]);
    let placement = sandbox.json("m.json")["placement"].as_object().unwrap().clone();
    for opcode in ["and", "sub"] {
        let site = placement.iter().find(|it| it.0.starts_with(opcode)).unwrap().1;
        assert!(site.as_str().unwrap().starts_with("pe[3,"), "{placement:?}");
    }
    sandbox.write("k.mlir", source.replace("\"pe[3,*]\"", "3"));
    sandbox.loom(&["map", "k.mlir"]).expect(2, "invalid").saying("k.mlir:4").saying("`loom.target` is not a string");
}
