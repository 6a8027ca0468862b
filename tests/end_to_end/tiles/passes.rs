//! Each pass from AIR to AIR has its effect, and changes no result in any order of execution.

use super::program;
use crate::support::Sandbox;

/// A product in stock dialects, in tiles of 4x4.
const TILED: &str = "
!tile = memref<4x8xi32, strided<[8, 1], offset: ?>>
func.func @squares(%from: memref<16x8xi32>, %to: memref<16x8xi32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  scf.parallel (%row) = (%c0) to (%c16) step (%c4) {
    %in = memref.subview %from[%row, 0] [4, 8] [1, 1] : memref<16x8xi32> to !tile
    %out = memref.subview %to[%row, 0] [4, 8] [1, 1] : memref<16x8xi32> to !tile
    %a = memref.alloc() : memref<4x8xi32, 2>
    %b = memref.alloc() : memref<4x8xi32, 2>
    memref.copy %in, %a : !tile to memref<4x8xi32, 2>
    linalg.mul ins(%a, %a : memref<4x8xi32, 2>, memref<4x8xi32, 2>) outs(%b : memref<4x8xi32, 2>)
    memref.copy %b, %out : memref<4x8xi32, 2> to !tile
    memref.dealloc %a : memref<4x8xi32, 2>
    memref.dealloc %b : memref<4x8xi32, 2>
  }
  return
}";

/// Reads after writes, writes after reads, writes after writes, and two puts into one channel.
const HAZARDS: &str = "
!v = memref<8xi32>
!l = memref<8xi32, 1>
air.channel @c [1] {depth = 2}
func.func @hazards(%a: !v, %b: !v, %c: !v, %d: !v) {
  %l = memref.alloc() : !l
  air.dma_memcpy_nd (%l[] [] [], %a[] [] []) : (!l, !v)
  air.dma_memcpy_nd (%c[] [] [], %l[] [] []) : (!v, !l)
  air.dma_memcpy_nd (%l[] [] [], %d[] [] []) : (!l, !v)
  air.dma_memcpy_nd (%l[] [] [], %b[] [] []) : (!l, !v)
  air.channel.put @c[] (%l[] [] []) : (!l)
  air.channel.put @c[] (%c[] [] []) : (!v)
  air.channel.get @c[] (%a[] [] []) : (!v)
  air.channel.get @c[] (%b[] [] []) : (!v)
  return
}";

/// A feeder that puts one chunk after another.
const CHUNKS: &str = "
air.channel @c [1]
func.func @gather(%from: memref<8x8xi32>, %to: memref<32xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %got = air.channel.get async @c[] (%to[] [] []) : (memref<32xi32>)
  scf.for %row = %c0 to %c8 step %c1 {
    air.channel.put @c[] (%from[%row, 2] [1, 4] [8, 1]) : (memref<8x8xi32>)
  }
  air.wait_all [%got]
  return
}";

/// Gives the text before the passes and after them, both as Loom prints it.
fn preserved(source: &str, preparation: &str, passes: &str) -> [String; 2] {
    let text = if source.contains('\n') { source.into() } else { std::fs::read_to_string(program(source)).unwrap() };
    let sandbox = Sandbox::with("source.mlir", text);
    let before = sandbox.transform("source.mlir", preparation, "before.mlir");
    let after = sandbox.transform("before.mlir", passes, "after.mlir");
    let wanted = sandbox.interpreted("before.mlir", &[]);
    for shuffle in 0..4 {
        assert!(sandbox.interpreted("after.mlir", &[&format!("--shuffle={shuffle}")]) == wanted, "{passes}: {after}");
    }
    [before, after]
}

fn counts(texts: &[String; 2], words: &str) -> [usize; 2] {
    texts.each_ref().map(|it| it.matches(words).count())
}

#[test]
fn parallel_loops_become_each_level_of_the_hierarchy() {
    for level in ["herd", "segment", "launch"] {
        let texts = preserved(TILED, "", &format!("-air-par-to-{level}"));
        assert_eq!([counts(&texts, "scf.parallel"), counts(&texts, &format!("air.{level} "))], [[1, 0], [0, 1]]);
    }
}

#[test]
fn a_launch_is_put_round_a_herd() {
    let texts = preserved(TILED, "-air-par-to-herd", "-air-insert-launch-around-herd=insert-segment=true");
    assert_eq!([counts(&texts, "air.launch "), counts(&texts, "air.segment ")], [[0, 1]; 2]);
}

#[test]
fn copies_become_transfers() {
    let texts = preserved(TILED, "-air-par-to-herd", "-air-copy-to-dma");
    assert_eq!([counts(&texts, "memref.copy"), counts(&texts, "air.dma_memcpy_nd")], [[2, 0], [0, 2]]);
}

#[test]
fn linalg_ops_become_calls_or_loops() {
    let texts = preserved("air/product", "", "-air-linalg-to-func=link-with=kernels.o");
    assert!(counts(&texts, "call @")[1] == 1 && texts[1].contains("kernels.o"));
    let texts = preserved("air/product", "", "-air-linalg-to-affine");
    assert_eq!([counts(&texts, "linalg."), counts(&texts, "affine.for")], [[1, 0], [0, 3]]);
}

#[test]
fn dependencies_keep_every_hazard_in_order_and_let_the_rest_overlap() {
    assert_eq!(counts(&preserved(HAZARDS, "", "-air-dependency"), " async "), [0, 8]);
    let sandbox = Sandbox::new();
    sandbox.transform(&program("air/gemm_4x4"), "-air-dependency", "async.mlir");
    let cycles = |file: &str| sandbox.ok(&["interpret", file]).report["estimated_cycles"].as_u64().unwrap();
    assert!(cycles("async.mlir") < cycles(&program("air/gemm_4x4")));
    for name in ["air/axpy", "air/convolution", "air/rows"] {
        preserved(name, "", "-air-dependency");
    }
}

#[test]
fn implied_waits_are_dropped() {
    let waits =
        |text: &String| text.split("async [").skip(1).map(|it| it[..it.find(']').unwrap()].split(',').count()).sum();
    let [before, after]: [usize; 2] =
        preserved(HAZARDS, "-air-dependency", "-air-dependency-canonicalize").each_ref().map(waits);
    assert!(after < before, "{before} {after}");
    preserved("air/axpy", "-air-dependency", "-air-dependency-canonicalize");
}

#[test]
fn broadcasts_are_found_along_the_right_axes() {
    let [_, after] = preserved("air/gemm_4x4", "-air-dependency", "-air-broadcast-detection");
    assert_eq!(after.matches("broadcast_pattern").count(), 2);
    // A's copy comes first, and depends on y.
    assert!(after.find("d1 - s0 == 0").unwrap() < after.find("d0 - s0 == 0").unwrap());
}

#[test]
fn labelled_buffers_are_doubled() {
    let label = "-air-label-scf-for-to-ping-pong";
    assert_eq!(counts(&preserved("air/axpy", "-air-dependency", label), "hoist_alloc"), [0, 2]);
    let texts = preserved("air/axpy", &format!("-air-dependency {label}"), "-air-ping-pong-transform");
    assert_eq!(counts(&texts, "memref.alloc"), [2, 4]);
}

#[test]
fn channels_are_fused() {
    assert_eq!(
        counts(&preserved("air/axpy", "", "-air-fuse-channels=aggressive-mode=L1,L2,L3"), "air.channel @"),
        [3, 2]
    );
}

#[test]
fn a_loop_of_puts_becomes_a_stride() {
    let texts = preserved(CHUNKS, "", "-air-specialize-channel-wrap-and-stride");
    assert_eq!([counts(&texts, "scf.for"), counts(&texts, "air.channel.put")], [[1, 0], [1, 1]]);
    preserved(CHUNKS, "-air-dependency", "-air-specialize-channel-wrap-and-stride");
}

#[test]
fn herds_are_placed_in_their_window() {
    let passes = "-air-place-herds -num-rows 4 -num-cols 1 -row-anchor=3 -col-anchor=5";
    let [_, after] = preserved("air/rows", "", passes);
    assert_eq!(["x_loc = 5", "y_loc = 3"].map(|it| after.matches(it).count()), [2, 2]);
    assert_eq!(Sandbox::new().opt(&[&program("air/rows"), "-air-place-herds=num-rows=3"]).code, 3);
}

#[test]
fn stock_loops_go_all_the_way_to_a_sequence() {
    let passes = "-air-par-to-herd -air-insert-launch-around-herd -air-copy-to-dma -air-to-aie=device=npu1 -air-to-std";
    let [_, after] = preserved(TILED, "", &format!("{passes} -airrt-to-npu"));
    assert_eq!(["aie.core(", "aiex.npu.dma_memcpy_nd"].map(|it| after.matches(it).count()), [4, 8]);
}

#[test]
fn an_expected_diagnostic_has_to_come() {
    let text = "// expected-error @+1 {{}}\nair.channel @c [2] {broadcast_shape = [WIDTH]}\n";
    for (width, code) in [("1", 0), ("2", 1)] {
        let sandbox = Sandbox::with("c.mlir", text.replace("WIDTH", width));
        assert_eq!(sandbox.opt(&["c.mlir", "--verify-diagnostics"]).code, code);
    }
}

/// One core runs `body`, with `%a` and `%b` in L3.
fn on_one_core(body: &str) -> String {
    format!(
        "!far = memref<64xi32>
        !near = memref<16xi32, 2>
        func.func @f(%from: !far, %to: !far) {{
          %one = arith.constant 1 : index
          air.herd tile (%x, %y) in (%w = %one, %h = %one) args(%a = %from, %b = %to) : !far, !far {{
            %c0 = arith.constant 0 : index
            %c16 = arith.constant 16 : index
            %c64 = arith.constant 64 : index
            %u = memref.alloc() : !near
            {body}
          }}
          return
        }}"
    )
}

#[test]
fn doubling_keeps_inner_loops_and_views_right() {
    let passes = "-air-label-scf-for-to-ping-pong -air-ping-pong-transform";
    let nested = "scf.for %i = %c0 to %c64 step %c16 {
          air.dma_memcpy_nd (%u[] [] [], %a[%i] [16] [1]) : (!near, !far)
          scf.for %j = %c0 to %c16 step %c16 { air.dma_memcpy_nd (%b[%i] [16] [1], %u[] [] []) : (!far, !near) }
        }";
    assert_eq!(counts(&preserved(&on_one_core(nested), "", passes), "memref.alloc"), [1, 2]);
    let viewed = "%v = memref.expand_shape %u [[0, 1]] output_shape [4, 4] : !near into memref<4x4xi32, 2>
        scf.for %i = %c0 to %c64 step %c16 {
          air.dma_memcpy_nd (%u[] [] [], %a[%i] [16] [1]) : (!near, !far)
          air.dma_memcpy_nd (%b[%i] [16] [1], %v[] [] []) : (!far, memref<4x4xi32, 2>)
        }";
    assert_eq!(counts(&preserved(&on_one_core(viewed), "", passes), "memref.alloc"), [1, 1]);
}

#[test]
fn a_feeder_is_not_made_to_wait_for_the_herd_that_it_feeds() {
    let source = "air.channel @c []
        func.func @f(%a: memref<32xi32>) {
          %one = arith.constant 1 : index
          %herd = air.herd async tile (%x, %y) in (%w = %one, %h = %one) args(%b = %a) : memref<32xi32> {
            %u = memref.alloc() : memref<16xi32, 2>
            air.channel.get @c[] (%u[] [] []) : (memref<16xi32, 2>)
            air.dma_memcpy_nd (%b[%x] [16] [1], %u[] [] []) : (memref<32xi32>, memref<16xi32, 2>)
          }
          air.channel.put @c[] (%a[16] [16] [1]) : (memref<32xi32>)
          air.wait_all [%herd]
          return
        }";
    preserved(source, "", "-air-dependency");
}

#[test]
fn lowering_keeps_writes_in_order() {
    let lowering = "-air-to-aie=device=npu1 -air-to-std -airrt-to-npu";
    let twice = "air.dma_memcpy_nd (%u[] [] [], %a[0] [16] [1]) : (!near, !far)
        air.dma_memcpy_nd (%b[0] [16] [1], %u[] [] []) : (!far, !near)
        linalg.add ins(%u, %u : !near, !near) outs(%u : !near)
        air.dma_memcpy_nd (%b[8] [16] [1], %u[] [] []) : (!far, !near)";
    preserved(&on_one_core(twice), "", lowering);
    let staged = "!far = memref<16xi32>
        !mid = memref<16xi32, 1>
        func.func @f(%a: !far, %b: !far, %c: !far) {
          %m = memref.alloc() : !mid
          air.dma_memcpy_nd (%m[] [] [], %a[] [] []) : (!mid, !far)
          air.dma_memcpy_nd (%m[4] [4] [1], %b[0] [4] [1]) : (!mid, !far)
          air.dma_memcpy_nd (%c[] [] [], %m[] [] []) : (!far, !mid)
          return
        }";
    preserved(staged, "", lowering);
}

#[test]
fn cores_that_share_a_buffer_are_refused() {
    let herd = |name: &str, copy: &str| {
        format!(
            "air.herd @{name} tile (%x, %y) in (%w = %one, %h = %one) args(%b = %a, %u = %l) : !far, !near {{ air.dma_memcpy_nd {copy} }}\n"
        )
    };
    let text = "!far = memref<16xi32>\n!near = memref<16xi32, 2>\nfunc.func @f(%a: !far) {\n%one = arith.constant 1 : index\n%l = memref.alloc() : !near\n";
    let herds =
        herd("p", "(%u[] [] [], %b[] [] []) : (!near, !far)") + &herd("q", "(%b[] [] [], %u[] [] []) : (!far, !near)");
    let sandbox = Sandbox::with("shared.mlir", format!("{text}{herds}return\n}}"));
    sandbox.loom(&["map", "shared.mlir"]).expect(5, "unsupported").saying("its own L1");
}
