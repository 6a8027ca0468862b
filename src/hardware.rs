//! Describing hardware in Rust, with the builder that the templates use, and printing it as Fabric MLIR.
//!
//! Nothing has to be a grid, or have coordinates. This fabric is a one-way ring of three unlike clusters, with a short
//! cut across it:
//!
//! ```
//! use loom::hardware::{Arbitration, Builder, Fifo, Form, Memory, MemoryPort, Pe, Unit, Units, Wire};
//! use loom::{Mapped, Options, Silent};
//!
//! let (plain, tagged) = (Wire::bits(64), Wire::bits(64).tagged(3));
//! let mut builder = Builder::new("ring");
//! let [west, east] = ["west", "east"].map(|name| builder.switch(name, plain));
//! let hub = builder.temporal_switch("hub", tagged, 8, Arbitration::RoundRobin);
//!
//! // The west has the host, and two ports to memory.
//! builder.host(west);
//! let memory = builder.memory("main", Memory::external(3).banks(4, 8));
//! for name in ["port0", "port1"] {
//!     let requests = builder.outputs(west, 5);
//!     let answers = builder.memory_port(name, &MemoryPort::new(&[memory], 1, 1, 4), requests);
//!     builder.feed(west, answers);
//! }
//!
//! // The east has one spatial PE, whose unit multiplies, or multiplies and adds.
//! let (mut unit, [a, b, c]) = Unit::new();
//! let product = unit.op(&["arith.muli"], 2, &[a, b]);
//! let [alone, addend] = unit.demux(product);
//! let sum = unit.op(&["arith.addi", "arith.subi"], 1, &[addend, c]);
//! let result = unit.mux(&[alone, sum]);
//! let multiplier = builder.pe_kind(&Pe::spatial([unit.yielding(result)]), plain, 3, 1);
//! let operands = builder.outputs(east, 3);
//! let results = builder.pe("multiplier", multiplier, operands);
//! builder.feed(east, results);
//!
//! // The hub has one temporal PE for everything else.
//! let units = [Units::Steering, Units::Stream, Units::Integer].into_iter().flatten();
//! let shared = builder.pe_kind(&Pe::temporal(units, 12, 2).registers(8, 2, 2), tagged, 2, 2);
//! let operands = builder.outputs(hub, 2);
//! let results = builder.pe("shared", shared, operands);
//! builder.feed(hub, results);
//!
//! for lane in 0..6 {
//!     builder.link(format!("across{lane}"), west, east, Fifo::new(2));
//!     let (up, down) = (builder.output(east), builder.output(hub));
//!     let up = builder.add_tag(format!("tag{lane}"), up, 3);
//!     let down = builder.drop_tag(format!("untag{lane}"), down);
//!     builder.feed(hub, [up]);
//!     builder.feed(west, [down]);
//! }
//! builder.link("short_cut", east, west, Fifo::new(8));
//! let fabric = builder.finish()?;
//! assert!(loom::hardware::print_mlir(&fabric, Form::Custom).contains("fabric.module @ring"));
//!
//! let options = Options::default();
//! let graph = loom::read_graph(&["examples/dot_product.c".into()], &options, &Silent)?;
//! let Mapped::Verified(mapping) = loom::map(&graph, &fabric, &options.search, &Silent) else {
//!     panic!("a dot product fits the ring");
//! };
//! assert_eq!(mapping.placement["mul_a_b"], "multiplier");
//! # Ok::<(), loom::Error>(())
//! ```

pub use loom_fabric::builder::{
    Arbitration, Builder, Endpoint, Fifo, Memory, MemoryId, MemoryPort, Pe, PeKind, Processor, Signal, Store, Switch,
    SystemBuilder, Transport, Unit, Units, Value, Wire,
};
pub use loom_fabric::mlir::{Form, print_mlir};
