//! Deadlocks on fabrics with shared queues: what is learned from them, and the repairs that follow.

use loom::{ConstraintSet, Dataflow, Effort, Job, Lesson, Mapped, Mapping, Settings, Silent};
use loom_model::Id;
use loom_model::dataflow::{Binary, Immediate, Node, NodeId, Op, Operand, Parameter, Port, Predicate, Type};
use loom_simulation::{Engine, Fault, Memory, Need, Wait};

use crate::built::{Built, map};
use crate::fabrics::shared_with;
use crate::support::{Ran, Sandbox, example};

const ONE_STORE: (&str, &str) = ("per_instruction>", "all_fu_share>");

/// A run that got past deadlocks in its first launch, with its source and seed. It leaves `k.toml` and `t.vcd`.
fn repaired_run(sandbox: &Sandbox) -> (Ran, String, String) {
    let tries = (0..8).flat_map(|seed| ["crc32", "linked_list"].map(|name| (example(name), seed.to_string())));
    let outputs = ["--learned", "k.toml", "--trace", "t.vcd"];
    let mut runs = tries.map(|(source, seed)| {
        let ran = sandbox.loom(&[&["run", &source, "--fabric", "f.mlir", "--seed", &seed][..], &outputs].concat());
        (ran, source, seed)
    });
    let is_repaired =
        |ran: &Ran| ran.code == 0 && ran.stderr.contains("launch 1 of") && !ran.stderr.contains("launch 2");
    runs.find(|(ran, ..)| is_repaired(ran)).expect("some first mapping deadlocks, and is repaired")
}

#[test]
fn a_run_repairs_its_own_mapping_and_saves_the_way_to_it() {
    let sandbox = shared_with(&[ONE_STORE]);
    let (ran, source, _) = repaired_run(&sandbox);
    let ran = ran.saying("trying it again after repair 1").saying("every launch matches");
    let kernel = &ran.report["kernels"][0];
    assert!(kernel["repairs"].as_u64() > Some(0) && kernel["deadlocks"] == kernel["repairs"]);
    assert_eq!(ran.stdout, sandbox.ok(&["run", &source, "--engine", "dfg"]).stdout);

    let trace = sandbox.read("t.vcd");
    let mut parser = vcd::Parser::new(trace.as_bytes());
    assert_eq!(kernel["repairs"], parser.parse_header().unwrap().items.len() - 1);
    assert!(parser.all(|command| command.is_ok()));

    let learned = sandbox.read("k.toml");
    assert!(["# Proved: it deadlocks on this one", "# A guess", "# A wish"].iter().all(|it| learned.contains(it)));
    sandbox.ok(&["map", &source, "--fabric", "f.mlir", "--constraints", "k.toml", "-o", "m.json"]);
    let again = sandbox.ok(&["run", &source, "--mapping", "m.json"]).report;
    assert!(["cycles", "firings", "launches", "links"].iter().all(|&key| again["kernels"][0][key] == kernel[key]));
}

#[test]
fn a_given_mapping_fails_and_map_or_repair_goes_on_from_its_lesson() {
    let sandbox = shared_with(&[ONE_STORE]);
    let (_, source, seed) = repaired_run(&sandbox);
    let map = ["map", &source, "--fabric", "f.mlir", "--seed", &seed, "--constraints", "k.toml", "-o", "m.json"];
    let repair = ["repair", "m.json", "--constraints", "k.toml", "-o", "m.json"];
    let run =
        || sandbox.loom(&["run", &source, "--mapping", "m.json", "--constraints", "k.toml", "--learned", "l.toml"]);
    for (step, keeps_weights) in [(&map[..], true), (&repair, false)] {
        sandbox.write("k.toml", "# Mine.\n");
        sandbox.ok(&map);
        let failed = run().expect(1, "failed").saying("deadlock at cycle").saying("loom map --constraints l.toml");
        let kernel = &failed.report["kernels"][0];
        assert!(kernel["deadlocks"] == 1 && kernel["repairs"] == 0 && sandbox.read("l.toml").starts_with("# Mine.\n"));
        sandbox.loom(&["verify", "m.json", "--constraints", "l.toml"]).expect(1, "failed");
        let runs_in_the_end = (0..32).any(|_| {
            let learned = sandbox.read("l.toml");
            let kept = learned.split_inclusive('\n').filter(|line| keeps_weights || !line.starts_with("weight"));
            sandbox.write("k.toml", String::from_iter(kept));
            sandbox.ok(step);
            run().code == 0
        });
        assert!(runs_in_the_end, "by {}", step[0]);
    }
    let overwriting = ["run", &source, "--constraints", "k.toml", "--learned", "k.toml"];
    sandbox.loom(&overwriting).expect(2, "invalid").saying("would overwrite");
}

#[test]
fn repairs_are_bounded_and_a_guess_proves_nothing() {
    let sandbox = shared_with(&[ONE_STORE]);
    let (_, source, seed) = repaired_run(&sandbox);
    sandbox.ok(&["map", &source, "--fabric", "f.mlir", "--seed", &seed, "-o", "m.json"]);
    // With every op held in place, no guess about where they are can be met.
    sandbox.ok(&["constraints", "m.json", "--keep", "placement", "-o", "held.toml"]);
    let ran = sandbox.loom(&["run", &source, "--fabric", "f.mlir", "--constraints", "held.toml", "--effort", "quick"]);
    let ran = ran.expect(1, "failed").saying("this effort allows no more");
    assert!(ran.report["kernels"][0]["repairs"] == 8 && ran.report["kernels"][0]["deadlocks"] == 9);
}

#[test]
fn two_operands_in_one_slot_are_proved_to_deadlock() {
    let sandbox = shared_with(&[("per_instruction>", "per_input_port>"), ("buffer_size = 4", "buffer_size = 1")]);
    let (source, route) = (example("dot_product"), "[[route]]\nnet = ['*.phase', 'sext_a_b']\nuse = 'pe0:in0'\n");
    let run = ["run", &source, "--fabric", "f.mlir", "--constraints", "mine.toml", "--require-mapped"];
    sandbox.write("mine.toml", format!("[[place]]\nop = 'accumulate*'\non = 'pe0'\n{route}"));
    let failed = sandbox.loom(&[&run[..], &["--learned", "k.toml", "--certificate", "c.json"]].concat());
    failed.expect(1, "failed").saying("the kernel fits the fabric, but the no-goods");
    let learned = sandbox.read("k.toml");
    assert!(learned.contains("# Proved: it deadlocks on every mapping with these decisions"));
    assert!(!sandbox.path("c.json").exists() && !learned.contains("weight ="));

    // It leaves the op free to stay, if the nets come by two ports.
    sandbox.write("mine.toml", learned.replace(route, ""));
    assert_eq!(sandbox.ok(&run).report["kernels"][0]["deadlocks"], 0);
}

#[test]
fn a_launch_is_tried_again_from_the_same_memory() {
    let text = "#include <loom/loom.h>\nLOOM_ACCEL() void k(int *a, int n) { for (int i = 0; i < n; ++i) a[i] += i; }\n\
        int a[3000];\nint main(void) { k(a, 3000); k(a, 3000); return a[2999] != 5998; }";
    let sandbox = Sandbox::with("k.c", text);
    let built = Built::new(sandbox.path("k.c"));
    let whole = map(built.graphs().next().unwrap(), "grid:5x5");
    // It makes every store, and then cannot say that it has finished.
    let mut cut = whole.clone();
    cut.routes.iter_mut().filter(|(net, _)| net.starts_with("drain")).for_each(|(_, links)| links.clear());
    let mut deadlocks = 0;
    let ending = built.run_recovering(|_| Engine::cgra(&cut).unwrap(), &mut |_, _, fault| {
        assert!(matches!(fault, Fault::Deadlock { cycle: 3000.., .. }));
        deadlocks += 1;
        Engine::cgra(if deadlocks == 1 { &cut } else { &whole }).ok()
    });
    assert!(deadlocks == 2 && ending.status.unwrap().success());
    assert_eq!(ending.usage[0].cycles, built.run(|_| Engine::cgra(&whole).unwrap()).usage[0].cycles);
}

/// `late` holds back every index until the loop has ended, which it cannot unless they all fit on the way.
fn hoarder() -> Dataflow {
    const I32: Type = Type::Int(32);
    let wire = |node, result| Operand::Wire(Port(NodeId::new(node), result));
    let literal = |bits| Operand::Immediate(Immediate::Literal(bits));
    let first = Operand::Triggered(Port(NodeId::new(0), 0), Immediate::Literal(0));
    let nodes = [
        ("start", Op::Start, vec![]),
        ("count", Op::Stream(Predicate::Slt, I32), vec![first, Operand::Immediate(Immediate::Argument(0)), literal(1)]),
        ("last", Op::Repeat(I32), vec![wire(1, 1), wire(1, 2)]),
        ("late", Op::Binary(Binary::Add, I32), vec![wire(1, 0), wire(2, 0)]),
        ("sum", Op::Accumulate(Binary::Add, I32), vec![wire(1, 1), literal(0), wire(3, 0)]),
        ("finish", Op::Finish(I32), vec![literal(0), wire(4, 0)]),
    ];
    Dataflow {
        name: "hoarder".into(),
        parameters: vec![Parameter::new("n", I32)],
        nodes: nodes.into_iter().map(|(name, op, operands)| Node::new(name, op, operands)).collect(),
        ..Dataflow::default()
    }
}

struct NoMemory;

impl Memory for NoMemory {
    fn load(&mut self, _: u64, _: Type) -> Option<u64> {
        None
    }

    fn store(&mut self, _: u64, _: Type, _: u64) -> Option<()> {
        None
    }
}

fn map_hoarder(fabric: &str, clauses: &str, seed: u64) -> Mapping {
    let mut job = Job::new(hoarder(), loom::read_fabric(fabric).unwrap());
    job.constraints = ConstraintSet::parse("k.toml".as_ref(), clauses).unwrap();
    match job.map(&Settings::default().with_seed(seed).with_effort(Effort::Quick), &Silent).unwrap() {
        Mapped::Verified(mapping) => mapping,
        _ => panic!("it does not map on {fabric} under {clauses}"),
    }
}

/// The least number of iterations with which it deadlocks, and the wait cycle then.
fn first_deadlock(mapping: &Mapping) -> (u64, Vec<Wait>) {
    let mut engine = Engine::cgra(mapping).unwrap();
    let deadlock = |n| match engine.launch(&[n], &mut NoMemory, &|| false) {
        Err(Fault::Deadlock { wait_cycle, .. }) => Some((n, wait_cycle)),
        _ => None,
    };
    (1..200).find_map(deadlock).unwrap()
}

#[test]
fn every_mapping_that_a_no_good_over_a_cycle_excludes_deadlocks() {
    for fabric in ["small", "mesh:3x3,temporal=100"] {
        let mapping = map_hoarder(fabric, "", 0);
        let (iterations, cycle) = first_deadlock(&mapping);
        let lesson = Lesson::new(&mapping, &cycle);
        let clauses = lesson.clauses();
        assert!(lesson.is_over_cycle() && !clauses.contains("weight") && !clauses.contains("finish"), "{clauses}");
        let set = ConstraintSet::parse("k.toml".as_ref(), &clauses).unwrap();

        // The inside of the `forbid` is a set of its own.
        let (_, decisions) = clauses.split_once("kernel = \"hoarder\"\n").unwrap();
        for seed in 1..5 {
            let excluded = map_hoarder(fabric, decisions, seed);
            assert!(!loom::check(&excluded, &set).unwrap().violations.is_empty());
            assert!(first_deadlock(&excluded).0 <= iterations);
        }
        assert!(map_hoarder(fabric, &clauses, 0) != mapping);
    }
}

#[test]
fn a_part_of_a_divided_store_proves_nothing_of_other_mappings() {
    let sandbox = shared_with(&[ONE_STORE, ("buffer_size = 4", "buffer_size = 36")]);
    let apart = "[[place]]\nop = 'count'\non = 'pe0'\n[[place]]\nop = ['last', 'late', 'sum']\non = 'pe1'";
    let mapping = map_hoarder(sandbox.path("f.mlir").to_str().unwrap(), apart, 0);
    let (_, cycle) = first_deadlock(&mapping);
    assert!(cycle.iter().any(|wait| wait.need == Need::Room) && cycle.iter().all(|wait| wait.need != Need::Slot));
    let lesson = Lesson::new(&mapping, &cycle);
    assert!(!lesson.is_over_cycle() && lesson.clauses().contains("weight = 1"));
}

#[test]
fn nets_that_meet_in_a_strict_fifo_are_guessed_to_blame() {
    let sandbox = shared_with(&[(r#""per_tag_virtual_channel", reserved_slots = 2"#, r#""strict_fifo""#)]);
    let across = "[[place]]\nop = 'count'\non = 'pe0'\n[[place]]\nop = ['last', 'late', 'sum']\non = 'pe2'\n\
        [[route]]\nnet = { from = 'count' }\nuse = 'eastward/plain'";
    let mapping = map_hoarder(sandbox.path("f.mlir").to_str().unwrap(), across, 0);
    let (_, cycle) = first_deadlock(&mapping);
    assert!(cycle.iter().any(|wait| wait.need == Need::Turn));
    let clauses = Lesson::new(&mapping, &cycle).clauses();
    assert_eq!(clauses.matches(r#"use = "eastward/plain""#).count(), 2, "{clauses}");
    let compliance = loom::check(&mapping, &ConstraintSet::parse("k.toml".as_ref(), &clauses).unwrap()).unwrap();
    assert_eq!((compliance.violations.len(), compliance.unmet.len()), (1, 1));
}
