//! Kernels in MLIR's higher dialects, run on the DFG engine.

use loom::{Options, Silent};
use loom_model::dataflow::Type;
use loom_simulation::{Engine, Memory};

use crate::support::in_project;

struct Words(Vec<u64>);

impl Memory for Words {
    fn load(&mut self, address: u64, _: Type) -> Option<u64> {
        self.0.get(address as usize / 4).copied()
    }

    fn store(&mut self, address: u64, _: Type, value: u64) -> Option<()> {
        self.0.get_mut(address as usize / 4).map(|word| *word = value)
    }
}

#[test]
fn linalg_affine_and_scf_multiply_matrices() {
    let before = Vec::from_iter((0..26).map(|it| it * it % 11));
    let product = |at: usize| (0..4).map(|k| before[at / 2 * 4 + k] * before[12 + 2 * k + at % 2]).sum::<u64>();
    let expected = Vec::from_iter((0..6).map(|at| before[20 + at] + product(at)));
    for (name, sizes) in [("multiply", &[][..]), ("affine", &[]), ("rows", &[3, 4])] {
        let mut options = Options::default();
        options.kernel = Some(name.into());
        let graph = loom::read_graph(&[in_project("tests/dialects.mlir").into()], &options, &Silent).unwrap();
        let mut memory = Words(before.clone());
        Engine::dfg(&graph, 1, |_| 1).launch(&[&[0, 48, 80], sizes].concat(), &mut memory, &|| false).unwrap();
        assert_eq!(memory.0[20..], expected, "{name}");
        assert_eq!(graph.factors.is_empty(), name != "rows");
    }
}
