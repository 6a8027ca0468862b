//! What the compiler says of a graph besides its ops: arrays, trip counts and the seal; and which waits it leaves out.

use loom::{Dataflow, print_dataflow};
use loom_frontend::{CompileOptions, Lowered, MlirKernel, Program, read_mlir};
use loom_model::Id;
use loom_model::dataflow::{Node, Op, Operand, Type};

use crate::support::{Sandbox, in_project, programs_in};

pub(crate) fn kernels(source: impl Into<std::path::PathBuf>) -> Vec<Lowered> {
    let program = Program::compile(&[source.into()], &CompileOptions::default(), &[]).unwrap();
    program.kernels.into_iter().map(|kernel| kernel.lowered.unwrap()).collect()
}

pub(crate) fn graph_of(file: &str, kernel: &str) -> Dataflow {
    let sandbox = Sandbox::with(file, format!("#include <loom/loom.h>\n{kernel}"));
    kernels(sandbox.path(file)).remove(0).graph
}

pub(crate) fn read(mlir: &str) -> Result<Dataflow, loom::Error> {
    Ok(match read_mlir(&Sandbox::with("graph.mlir", mlir).path("graph.mlir"), None)? {
        MlirKernel::Graph(graph) => graph,
        MlirKernel::Function(lowered) => lowered.graph,
    })
}

fn trips(graph: &Dataflow) -> Vec<Option<u64>> {
    graph.loops.iter().map(|it| it.trips).collect()
}

#[test]
fn constant_bounds_give_trip_counts() {
    let loops = [
        ("int i = 0; i < 10; ++i", Some(10)),
        ("int i = 3; i <= 10; i += 3", Some(3)),
        ("int i = 9; i >= -1; i -= 2", Some(6)),
        ("unsigned i = 4000000000; i > 5; --i", Some(3_999_999_995)),
        ("long i = 0; i != 12; i += 4", Some(3)),
        ("int *p = a + 1, i = 0; p != a + 7; ++p", Some(6)),
        ("unsigned i = 0; i < 4294967295; i += 2", None),
        ("int i = 0; i < n; ++i", None),
    ];
    let body = String::from_iter(loops.map(|(header, _)| format!("for ({header}) b[0] = b[0] * a[0] + i;\n")));
    let graph = graph_of("k.c", &format!("LOOM_ACCEL() void k(int *a, int *b, int n) {{\n{body}}}"));
    assert_eq!(trips(&graph), loops.map(|(_, trips)| trips));
    let lines = Vec::from_iter(graph.loops.iter().map(|it| it.source.as_ref().unwrap().1));
    assert_eq!(lines, Vec::from_iter(3..11));
}

#[test]
fn pragmas_give_the_trip_counts_of_other_loops() {
    // The two loops around the stream run as one.
    let shared = [Some(16), Some(8), Some(8), None];
    assert_eq!(trips(&kernels(in_project("tests/programs/pragmas.c"))[0].graph), shared);
    let in_cpp = kernels(in_project("tests/programs/pragmas.cpp"));
    assert_eq!(trips(&in_cpp.iter().find(|it| it.graph.name != "renamed").unwrap().graph), [Some(50), Some(64)]);

    let graph = graph_of(
        "k.cpp",
        "template <int N> constexpr int length(const int *a) {
           int i = 0;
           LOOM_TRIPCOUNT(avg = N, max = 99)
           do { if (a[i] == 7) break; } while (a[++i]);
           return i;
         }
         constexpr int few[] = {1, 2, 0};
         static_assert(length<1>(few) == 2, \"\");
         LOOM_ACCEL() int k(int *a, int n) {
           LOOM_TRIPCOUNT(77) for (int unused = 0; unused < 0; ++unused) {}
           while (a[n] > 3) --n;
           LOOM_TRIPCOUNT(5) for (int i = 0; i < 6; ++i) n ^= a[i];
           LOOM_TRIPCOUNT(9) while (n--) { if (a[n]) continue; a[n] = 1; }
           return length<20>(a) + length<30>(a + 1);
         }",
    );
    assert_eq!(trips(&graph), [None, Some(6), Some(9), Some(20), Some(30)]);
    assert_eq!(graph.loops.last().unwrap().source.as_ref().unwrap().to_string(), "k.cpp:5");
}

#[test]
fn a_local_array_has_a_size_only_if_its_own_accesses_alone_reach_it() {
    let graph = graph_of(
        "k.c",
        "LOOM_ACCEL() int k(int *a, int **out, int n) {
           int own[10], mixed[11], stored[12], number[13];
           for (int i = 0; i < n; ++i) own[i] = mixed[i] = stored[i] = number[i] = i;
           *out = stored;
           return own[n / 2] + (n & 1 ? mixed : a)[n / 3] + stored[n / 4] + *(int *)((long)number + (n & 4));
         }",
    );
    let sizes =
        Vec::from_iter(graph.parameters.iter().filter_map(|it| it.local_bytes.map(|bytes| (it.name.as_str(), bytes))));
    assert_eq!(sizes, [("own", 40)]);
    let loads = graph.nodes.iter().filter(|node| matches!(node.op, Op::Load(_)));
    let arrays =
        Vec::from_iter(loads.map(|load| load.array.map(|index| graph.parameters[index as usize].name.as_str())));
    assert_eq!(arrays, [Some("own"), None, Some("stored"), None]);
}

#[test]
fn both_forms_read_back_as_the_same_sealed_graph() {
    for source in [programs_in("examples"), vec![in_project("tests/programs/pragmas.c")]].concat() {
        for Lowered { structured, graph, .. } in kernels(&source) {
            assert!(graph.is_sealed(), "{source}");
            assert_eq!(read(&print_dataflow(&graph)).unwrap(), graph, "{source}");
            assert_eq!(read(&structured).unwrap().identity(), graph.identity(), "{source}");
        }
    }
}

#[test]
fn edits_void_the_seal_and_bad_notes_are_refused() {
    let text = print_dataflow(&kernels(in_project("examples/edit_distance.c"))[0].graph);
    assert!(!read(&text.replacen("dataflow.add.", "dataflow.sub.", 1)).unwrap().is_sealed());
    for (from, to, cause) in [
        ("array = 0", "array = 1", "no pointer parameter"),
        ("array = 0", "array = 99", "no pointer parameter"),
        ("array = 0", "array = -1", "not a whole number"),
        ("name = \"start\"", "array = 0", "no load or store"),
        ("local_bytes = array<i64: -1, -1", "local_bytes = array<i64: -1, 4", "no pointer"),
        ("local_bytes = array<i64: -1,", "local_bytes = array<i64:", "not an `array<i64>` of 5"),
    ] {
        let error = read(&text.replacen(from, to, 1)).unwrap_err();
        assert!(error.cause.contains(cause) && error.place.as_ref().is_some_and(|at| at.line > 0), "{to}: {error}");
    }
}

#[test]
fn an_address_with_one_wire_serves_one_access() {
    for source in programs_in("examples") {
        for Lowered { graph, .. } in kernels(&source) {
            for (port, readers) in graph.nets() {
                let node = &graph.nodes[port.0];
                let wires = node.operands.iter().filter(|it| !matches!(it, Operand::Immediate(_))).count();
                let locates =
                    |&(reader, position)| position == 0 && matches!(graph.nodes[reader].op, Op::Load(_) | Op::Store(_));
                if matches!(node.op, Op::Address { .. }) && wires == 1 && readers.iter().any(locates) {
                    assert_eq!(readers.len(), 1, "{} in {source}", node.name);
                }
            }
        }
    }
}

fn ordered_loops(graph: &Dataflow) -> Vec<usize> {
    let carries = graph.nodes.iter().filter(|node| node.op == Op::Carry(Type::None));
    carries.map(|carry| carry.in_loop.unwrap().index()).collect()
}

#[test]
fn the_rows_of_a_matrix_do_not_wait_for_each_other() {
    for (name, expected) in
        [("matmul", &[][..]), ("conv2d", &[]), ("stencil3d", &[]), ("mandelbrot", &[]), ("spmm", &[2])]
    {
        assert_eq!(ordered_loops(&kernels(in_project(&format!("examples/{name}.c")))[0].graph), expected, "{name}");
    }
}

#[test]
fn an_access_waits_only_if_it_may_meet_an_earlier_one() {
    let waiting = |body: &str| {
        let graph = graph_of("k.c", &format!("LOOM_ACCEL() void k(int *a, int n, int m) {{ {body} }}"));
        let accesses = graph.nodes.iter().filter(|node| matches!(node.op, Op::Load(_) | Op::Store(_)));
        let waits = |node: &&Node| node.operands.last().unwrap().port().is_some();
        Vec::from_iter(accesses.filter(waits).map(|node| node.name.clone())).join(" ")
    };
    let halves = "for (int i = 0; i < n / 2; ++i) a[i] = i; for (int i = n / 2; i < n; ++i) a[i] = m;";
    assert_eq!(waiting(halves), "");
    assert_eq!(waiting(&halves.replace("i < n / 2", "i <= n / 2")), "store_a_m");
    assert_eq!(waiting("if (n < 3) a[m] = 1; if (n > 5) a[n] = 2;"), "");
    assert_eq!(waiting("if (n < 7) a[m] = 1; if (n > 5) a[n] = 2;"), "store_a_n");
    assert_eq!(waiting("if (n > 0) { a[m] = 1; a[m + n] = 2; }"), "");
    assert_eq!(waiting("if (n > 0) a[m] = 1; a[m + n] = 2;"), "");
    assert_eq!(waiting("if (n >= 0) a[m] = 1; a[m + n] = 2;"), "store_a_2");
    assert_eq!(waiting("for (int i = 0; i < n; ++i) a[i] = a[i + 1];"), "store_a");
    assert_eq!(waiting("for (int i = 0; i < n; ++i) a[i + 2] = a[i] + a[i + 2];"), "load_a");
}

#[test]
fn progressions_and_sums_need_no_carry() {
    for Lowered { graph, .. } in kernels(in_project("tests/programs/progressions.c")) {
        let carries = graph.nodes.iter().any(|node| matches!(node.op, Op::Carry(_)));
        assert_eq!(carries, graph.name.starts_with("carries_"), "{}", print_dataflow(&graph));
    }
}
