//! Fused units: which are chosen, and that each computes what the ops that it replaces do.

use loom::hardware::{Builder, Fifo, Form, Pe, Unit, Units, Wire, print_mlir};
use loom::{Dataflow, Fabric};
use loom_frontend::bit_vector;
use loom_model::dataflow::{Immediate, NodeId, Op, Operand, Port, Type};
use loom_model::fabric::{self, Body, Gate, Tap};
use loom_model::{Elastic, Id, Way};
use loom_solvers::smt::{self, ast::BV};
use loom_solvers::{Budget, Outcome, Stop};
use serde_json::json;

use crate::built::Built;
use crate::support::{Sandbox, in_project};

/// Some nodes on a unit, as Z3 terms.
struct Fused<'a> {
    graph: &'a Dataflow,
    nodes: Vec<NodeId>,
    unit: &'a fabric::Unit,
    way: &'a Way,
}

impl Fused<'_> {
    /// An accumulator is whatever function of its operands, so it is compared by those.
    fn apply(op: Op, operands: &[BV]) -> BV {
        match op {
            Op::Accumulate(..) => operands[0].concat(&operands[1]).concat(&operands[2]),
            _ => bit_vector(op, operands).unwrap(),
        }
    }

    /// An operand that comes from outside the unit.
    fn given(&self, node: NodeId, position: usize) -> BV {
        let bits = self.graph.nodes[node].op.operand_types()[position].bits();
        match self.graph.nodes[node].operands[position] {
            Operand::Immediate(Immediate::Literal(value)) => BV::from_u64(value, bits),
            Operand::Triggered(_, value) | Operand::Immediate(value) => BV::new_const(format!("{value:?}"), bits),
            wire => BV::new_const(format!("{wire:?}"), bits),
        }
    }

    /// What the graph says.
    fn intended(&self, node: NodeId) -> BV {
        let operand = |(position, operand): (usize, &Operand)| match operand {
            Operand::Wire(port) if self.nodes.contains(&port.0) => self.intended(port.0),
            _ => self.given(node, position),
        };
        Self::apply(
            self.graph.nodes[node].op,
            &Vec::from_iter(self.graph.nodes[node].operands.iter().enumerate().map(operand)),
        )
    }

    /// What the unit's netlist gives, under the setting, if anything flows there.
    fn built(&self, tap: Tap) -> Option<BV> {
        let (cell, output) = match tap {
            Tap::Input(input) => {
                return self.way.inputs.get(&input).map(|&(node, position)| self.given(node, position));
            }
            Tap::Cell(cell, output) => (cell as usize, output as usize),
        };
        let (inputs, selected) = (&self.unit.cells[cell].inputs, self.way.selected[cell]);
        match self.unit.cells[cell].gate {
            Gate::Mux => self.built(inputs[selected]),
            Gate::Demux => self.built(inputs[0]).filter(|_| output == selected),
            Gate::Op(_) => {
                let op = self.graph.nodes[self.nodes[self.way.cells.iter().position(|&it| it == cell)?]].op;
                Some(Self::apply(op, &inputs.iter().map(|&tap| self.built(tap)).collect::<Option<Vec<_>>>()?))
            }
        }
    }

    fn is_proved_equal(&self) -> bool {
        let reads =
            |reader: NodeId, node| self.graph.nodes[reader].operands.iter().any(|it| it.port() == Some(Port(node, 0)));
        let last = self.nodes.iter().find(|&&node| !self.nodes.iter().any(|&reader| reads(reader, node))).unwrap();
        let (built, intended) = (self.built(self.unit.outputs[0]).unwrap(), self.intended(*last));
        matches!(
            smt::solve(&[built.eq(intended).not()], Budget { work: 100_000, stop: &Stop::default() }),
            Outcome::Infeasible(())
        )
    }
}

/// Proves each fusion of integer ops that the fabric's PEs offer, and gives their opcodes.
fn prove_fusions(graph: &Dataflow, fabric: &Fabric) -> Vec<String> {
    let (elastic, mut proved) = (Elastic::new(graph, fabric), Vec::new());
    for (id, fusion) in elastic.problem.fusions.entries() {
        let site = elastic.problem.kinds[fusion.kind].sites[0];
        let Body::Pe(pe) = fabric.body(elastic.component(site)) else { continue };
        let nodes = Vec::from_iter(fusion.tasks.iter().map(|task| NodeId::new(task.index())));
        let opcodes = Vec::from_iter(nodes.iter().map(|&node| graph.nodes[node].op.opcode())).join("+");
        assert!(nodes.iter().all(|&node| matches!(graph.nodes[node].op.results()[0].0, Type::Int(_))));
        for way in elastic.ways_to_fuse(id, site) {
            let fused = Fused { graph, nodes: nodes.clone(), unit: &pe.units[way.unit], way };
            assert!(fused.is_proved_equal(), "{opcodes} of {}", graph.name);

            // The proof can fail: it does if the first input and the last change places.
            let (mut crossed, first, last) = (way.clone(), *way.inputs.keys().next().unwrap(), 2);
            crossed.inputs.extend([(first, way.inputs[&last]), (last, way.inputs[&first])]);
            assert!(!Fused { way: &crossed, ..fused }.is_proved_equal(), "{opcodes} of {}", graph.name);
        }
        proved.push(opcodes);
    }
    proved
}

fn kernels(bodies: &[&str]) -> Built {
    let kernel = |(number, body)| {
        format!("LOOM_ACCEL() T k{number}(const T *p, int n) {{ T a = p[0], b = p[1], c = p[2]; {body} }}\n")
    };
    let text = format!(
        "#include <loom/loom.h>\ntypedef unsigned T;\n{}int main(void) {{}}",
        String::from_iter(bodies.iter().enumerate().map(kernel))
    );
    Built::new(Sandbox::with("k.c", text).path("k.c"))
}

#[test]
fn z3_proves_each_integer_fusion_of_the_presets() {
    let cases = [
        ("return a * b + c;", "mul+add"),
        ("return c + a * b;", "mul+add"),
        ("return a * 7 - c;", "mul+sub"),
        ("return c - a * b;", ""),
        ("T product = a * b; return (product + c) ^ product;", ""),
        ("for (int i = 0; i < n; ++i) c += p[i] * p[i + n]; return c;", "accumulate+mul"),
        ("for (int i = 0; i < n; ++i) c -= p[i] * p[i + n]; return c;", "accumulate+mul"),
    ];
    let (built, fabric) = (kernels(&cases.map(|(body, _)| body)), loom::read_fabric("small").unwrap());
    for (graph, (body, expected)) in built.graphs().zip(cases) {
        assert_eq!(prove_fusions(graph, &fabric).join(" "), expected, "{body}");
    }
}

/// `((a << b) - c) ^ a`, in which one input has two readers. The PE that has it is `links` links from the rest.
fn with_a_special_unit(links: usize) -> Fabric {
    let (mut unit, [a, b, c]) = Unit::new();
    let shifted = unit.op(&["arith.shli", "arith.shrui"], 1, &[a, b]);
    let difference = unit.op(&["arith.addi", "arith.subi"], 1, &[shifted, c]);
    let mixed = unit.op(&["arith.xori"], 1, &[difference, a]);

    let (mut builder, wire) = (Builder::new("special"), Wire::bits(64));
    let [main, annex] = ["main", "annex"].map(|name| builder.switch(name, wire));
    let load = Unit::single(&["dataflow.load"], 2, 2, 2);
    let plain = builder.pe_kind(&Pe::spatial(Units::Integer.into_iter().chain([load])), wire, 3, 2);
    let special = builder.pe_kind(&Pe::spatial([unit.yielding(mixed)]), wire, 3, 1);
    for (number, (switch, kind)) in [(annex, special)].into_iter().chain([(main, plain); 8]).enumerate() {
        let operands = builder.outputs(switch, 3);
        let results = builder.pe(format!("pe{number}"), kind, operands);
        builder.feed(switch, results);
    }
    (0..links).for_each(|lane| builder.link(format!("out{lane}"), main, annex, Fifo::new(2)));
    builder.link("back", annex, main, Fifo::new(2));
    builder.host(main);
    builder.finish().unwrap()
}

#[test]
fn a_unit_of_the_users_is_matched_by_its_graph() {
    let cases = [
        ("return ((a << b) - c) ^ a;", "shl+sub+xor"),
        ("return a ^ (c + (a >> b));", "lshr+add+xor"),
        ("return ((a << b) - c) ^ b;", ""),
        ("return (c - (a << b)) ^ a;", ""),
    ];
    for (graph, (body, expected)) in kernels(&cases.map(|(body, _)| body)).graphs().zip(cases) {
        assert_eq!(prove_fusions(graph, &with_a_special_unit(3)).join(" "), expected, "{body}");
    }
}

#[test]
fn a_cover_that_does_not_route_is_reopened() {
    let text =
        "#include <loom/loom.h>\nLOOM_ACCEL() unsigned k(unsigned *p) { return ((p[0] << p[1]) - p[2]) ^ p[0]; }";
    let sandbox = Sandbox::with("k.c", format!("{text}\nint main(void) {{ return k((unsigned[]){{3, 2, 9}}); }}"));
    let fused = |links| {
        sandbox.write("f.mlir", print_mlir(&with_a_special_unit(links), Form::Custom));
        sandbox.ok(&["map", "k.c", "--fabric", "f.mlir", "-o", "m.json"]);
        sandbox.ok(&["run", "k.c", "--mapping", "m.json"]);
        sandbox.json("m.json")["fused"].clone()
    };
    assert_eq!([3, 2].map(fused), [json!([["shl_p", "sub_p", "xor_p"]]), json!(null)]);
}

#[test]
fn the_presets_fuse_addresses_with_accesses_and_products_with_sums() {
    let sandbox = Sandbox::with("loom-config.yaml", "loops: {length: {unroll: off}}");
    sandbox.ok(&["map", &in_project("examples/normalize.c"), "--kernel", "length", "-o", "m.json"]);
    assert_eq!(
        sandbox.json("m.json")["fused"],
        json!([["accumulate_squares", "fmul_vector"], ["address_vector", "load_vector"]])
    );
}

#[test]
fn an_op_is_expanded_if_its_units_are_too_few() {
    let (sandbox, source) = (Sandbox::new(), in_project("examples/crc32.c"));
    let stock = in_project("examples/fabrics/stock.mlir");
    sandbox.ok(&["map", &source, "--fabric", &stock, "-o", "m.json"]);

    // Only the first PE that can count keeps a part that can.
    let mut fabric = loom::read_fabric(&stock).unwrap();
    let counts =
        |unit: &fabric::Unit| matches!(&unit.cells[0].gate, Gate::Op(it) if it.ops[0].name() == "dataflow.stream");
    let counters =
        fabric.components.ids().filter(|&id| matches!(fabric.body(id), Body::Pe(pe) if pe.units.iter().any(counts)));
    for id in Vec::from_iter(counters.skip(1)) {
        let mut part = fabric.part(id).clone();
        let Body::Pe(pe) = &mut part.body else { unreachable!() };
        pe.units.retain(|unit| !counts(unit));
        fabric.components[id].part = fabric.parts.push(part);
    }
    sandbox.write("f.mlir", print_mlir(&fabric, Form::Custom));
    sandbox.ok(&["map", &source, "--fabric", "f.mlir", "-o", "n.json"]);
    assert_eq!(["m.json", "n.json"].map(|file| sandbox.read(file).matches(r#""op":"stream"#).count()), [2, 1]);
    sandbox.ok(&["run", &source, "--mapping", "n.json"]);
}
