// A 4x4 torus of spatial tiles: 60 PEs, 6 loads and 2 stores on 64-bit wires.
// It uses only the dialect's own ops and attributes, so all timing, names and memory banks take Loom's defaults.

!w = !fabric.bits<64>
!ram = memref<?x!fabric.bits<64>>

// Units that steer tokens.
fabric.fu @stream (!w, !w, !w) -> (!w, !w) {
^bb0(%a : !w, %b : !w, %c : !w):
  %r:2 = fabric.op [@dataflow.stream] (%a, %b, %c)
    {implementation_family = #fabric.implementation_family<LoopStream>, hw_params = {step_kind = "add"}}
    : (!w, !w, !w) -> (!w, !w)
  fabric.yield %r#0, %r#1 : !w, !w
}
fabric.fu @carry (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %r = fabric.op [@dataflow.carry] (%a, %b, %c) : (!w, !w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @invariant (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@dataflow.invariant] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @gate (!w, !w) -> (!w, !w) {
^bb0(%a : !w, %b : !w):
  %r:2 = fabric.op [@dataflow.gate] (%a, %b) : (!w, !w) -> (!w, !w)
  fabric.yield %r#0, %r#1 : !w, !w
}
fabric.fu @merge (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %r = fabric.op [@dataflow.mux] (%a, %b, %c) : (!w, !w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @branch (!w, !w) -> (!w, !w) {
^bb0(%a : !w, %b : !w):
  %r:2 = fabric.op [@dataflow.demux] (%a, %b) : (!w, !w) -> (!w, !w)
  fabric.yield %r#0, %r#1 : !w, !w
}
fabric.fu @sync (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@dataflow.sync] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @constant (!w) -> !w {
^bb0(%a : !w):
  %r = fabric.op [@dataflow.constant] (%a) : (!w) -> !w
  fabric.yield %r : !w
}

// Units that compute.
fabric.fu @add (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.addi, @arith.subi] (%a, %b)
    {implementation_family = #fabric.implementation_family<ScalarIntegerAddSub>,
     hw_params = {integer_widths = [8, 16, 32, 64]}}
    : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @logic (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @shift (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.shli, @arith.shrui, @arith.shrsi] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @compare (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.cmpi, @arith.minsi, @arith.maxsi, @arith.minui, @arith.maxui] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @select (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %r = fabric.op [@arith.select] (%a, %b, %c) : (!w, !w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @resize (!w) -> !w {
^bb0(%a : !w):
  %r = fabric.op [@arith.extsi, @arith.extui, @arith.trunci] (%a) : (!w) -> !w
  fabric.yield %r : !w
}
fabric.fu @divide (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.divsi, @arith.divui, @arith.remsi, @arith.remui] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @float_add (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.addf, @arith.subf] (%a, %b)
    {hw_params = {float_formats = ["f32", "f64"]}} : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @float_multiply (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.mulf] (%a, %b)
    {hw_params = {float_formats = ["f32", "f64"]}} : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @float_compare (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.cmpf] (%a, %b)
    {hw_params = {float_formats = ["f32", "f64"]}} : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @convert (!w) -> !w {
^bb0(%a : !w):
  %r = fabric.op [@arith.sitofp, @arith.uitofp, @arith.fptosi, @arith.fptoui, @arith.extf, @arith.truncf] (%a)
    : (!w) -> !w
  fabric.yield %r : !w
}

// a * b, or a * b + c. The demuxes keep the idle adder from being handed tokens that it would never take.
fabric.fu @multiply_add (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %product = fabric.op [@arith.muli] (%a, %b) : (!w, !w) -> !w
  %alone, %term = fabric.demux %product : !w -> 2
  %unused, %addend = fabric.demux %c : !w -> 2
  %sum = fabric.op [@arith.addi] (%term, %addend) : (!w, !w) -> !w
  %r = fabric.mux %alone, %sum : !w
  fabric.yield %r : !w
}

// Three kinds of PE. Each has the commonest units, so that a graph of any mix fills the array.
fabric.pe @control [spatial] (!w, !w, !w) -> (!w, !w) {
^bb0(%a : !w, %b : !w, %c : !w):
  fabric.instantiate @stream(%a : !w, %b : !w, %c : !w) -> (!w, !w)
  fabric.instantiate @branch(%a : !w, %b : !w) -> (!w, !w)
  fabric.instantiate @carry(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @invariant(%a : !w, %b : !w) -> !w
  fabric.instantiate @gate(%a : !w, %b : !w) -> (!w, !w)
  fabric.instantiate @merge(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @sync(%a : !w, %b : !w) -> !w
  fabric.instantiate @constant(%a : !w) -> !w
  fabric.instantiate @add(%a : !w, %b : !w) -> !w
  fabric.instantiate @resize(%a : !w) -> !w
}
fabric.pe @alu [spatial] (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  fabric.instantiate @add(%a : !w, %b : !w) -> !w
  fabric.instantiate @logic(%a : !w, %b : !w) -> !w
  fabric.instantiate @shift(%a : !w, %b : !w) -> !w
  fabric.instantiate @compare(%a : !w, %b : !w) -> !w
  fabric.instantiate @select(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @resize(%a : !w) -> !w
  fabric.instantiate @carry(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @invariant(%a : !w, %b : !w) -> !w
  fabric.instantiate @gate(%a : !w, %b : !w) -> (!w, !w)
  fabric.instantiate @merge(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @sync(%a : !w, %b : !w) -> !w
  fabric.instantiate @constant(%a : !w) -> !w
}
fabric.pe @math [spatial] (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  fabric.instantiate @multiply_add(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @divide(%a : !w, %b : !w) -> !w
  fabric.instantiate @float_add(%a : !w, %b : !w) -> !w
  fabric.instantiate @float_multiply(%a : !w, %b : !w) -> !w
  fabric.instantiate @float_compare(%a : !w, %b : !w) -> !w
  fabric.instantiate @convert(%a : !w) -> !w
  fabric.instantiate @add(%a : !w, %b : !w) -> !w
  fabric.instantiate @shift(%a : !w, %b : !w) -> !w
  fabric.instantiate @resize(%a : !w) -> !w
  fabric.instantiate @invariant(%a : !w, %b : !w) -> !w
  fabric.instantiate @gate(%a : !w, %b : !w) -> (!w, !w)
}

// A buffer for each of three operands.
fabric.module @queues(%a : !w, %b : !w, %c : !w) -> (!w, !w, !w) {
  %first = fabric.fifo %a [max_depth = 4, bypassable = false] : !w
  %second = fabric.fifo %b [max_depth = 4, bypassable = false] : !w
  %third = fabric.fifo %c [max_depth = 4, bypassable = false] : !w
  fabric.yield %first, %second, %third : !w, !w, !w
}

// What every tile has: two buffered lanes to and from each neighbour, seven wires from the tile and nine into it.
fabric.module @router(%n0 : !w, %n1 : !w, %e0 : !w, %e1 : !w, %s0 : !w, %s1 : !w, %w0 : !w, %w1 : !w,
    %up0 : !w, %up1 : !w, %up2 : !w, %up3 : !w, %up4 : !w, %up5 : !w, %up6 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w) {
  // No token turns back the way it came. The rightmost digit is %n0.
  %turn:17 = fabric.switch [spatial] %n0, %n1, %e0, %e1, %s0, %s1, %w0, %w1, %up0, %up1, %up2, %up3, %up4, %up5, %up6
    [{connectivity_table = [
      "111111111111100", "111111111111100", "111111111110011", "111111111110011",
      "111111111001111", "111111111001111", "111111100111111", "111111100111111",
      "111111111111111", "111111111111111", "111111111111111", "111111111111111", "111111111111111",
      "111111111111111", "111111111111111", "111111111111111", "111111111111111"]}]
    : (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
  %north0 = fabric.fifo %turn#0 [max_depth = 4, bypassable = false] : !w
  %north1 = fabric.fifo %turn#1 [max_depth = 4, bypassable = false] : !w
  %east0 = fabric.fifo %turn#2 [max_depth = 4, bypassable = false] : !w
  %east1 = fabric.fifo %turn#3 [max_depth = 4, bypassable = false] : !w
  %south0 = fabric.fifo %turn#4 [max_depth = 4, bypassable = false] : !w
  %south1 = fabric.fifo %turn#5 [max_depth = 4, bypassable = false] : !w
  %west0 = fabric.fifo %turn#6 [max_depth = 4, bypassable = false] : !w
  %west1 = fabric.fifo %turn#7 [max_depth = 4, bypassable = false] : !w
  fabric.yield %north0, %north1, %east0, %east1, %south0, %south1, %west0, %west1,
    %turn#8, %turn#9, %turn#10, %turn#11, %turn#12, %turn#13, %turn#14, %turn#15, %turn#16
    : !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w
}

// Five PEs share the nine wires that come down from the router.
fabric.module @compute(%n0 : !w, %n1 : !w, %e0 : !w, %e1 : !w, %s0 : !w, %s1 : !w, %w0 : !w, %w1 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w) {
  %r:17 = fabric.instantiate @router(%n0 : !w, %n1 : !w, %e0 : !w, %e1 : !w, %s0 : !w, %s1 : !w, %w0 : !w, %w1 : !w,
    %loop0#0 : !w, %loop0#1 : !w, %loop1#0 : !w, %loop1#1 : !w, %alu0 : !w, %alu1 : !w, %math : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
  %pick:15 = fabric.switch [spatial] %r#8, %r#9, %r#10, %r#11, %r#12, %r#13, %r#14, %r#15, %r#16
    [{connectivity_table = [
      "111111111", "111111111", "111111111", "111111111", "111111111", "111111111", "111111111", "111111111",
      "111111111", "111111111", "111111111", "111111111", "111111111", "111111111", "111111111"]}]
    : (!w, !w, !w, !w, !w, !w, !w, !w, !w) -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
  %q0:3 = fabric.instantiate @queues(%pick#0 : !w, %pick#1 : !w, %pick#2 : !w) -> (!w, !w, !w)
  %q1:3 = fabric.instantiate @queues(%pick#3 : !w, %pick#4 : !w, %pick#5 : !w) -> (!w, !w, !w)
  %q2:3 = fabric.instantiate @queues(%pick#6 : !w, %pick#7 : !w, %pick#8 : !w) -> (!w, !w, !w)
  %q3:3 = fabric.instantiate @queues(%pick#9 : !w, %pick#10 : !w, %pick#11 : !w) -> (!w, !w, !w)
  %q4:3 = fabric.instantiate @queues(%pick#12 : !w, %pick#13 : !w, %pick#14 : !w) -> (!w, !w, !w)
  %loop0:2 = fabric.instantiate @control(%q0#0 : !w, %q0#1 : !w, %q0#2 : !w) -> (!w, !w)
  %loop1:2 = fabric.instantiate @control(%q1#0 : !w, %q1#1 : !w, %q1#2 : !w) -> (!w, !w)
  %alu0 = fabric.instantiate @alu(%q2#0 : !w, %q2#1 : !w, %q2#2 : !w) -> !w
  %alu1 = fabric.instantiate @alu(%q3#0 : !w, %q3#1 : !w, %q3#2 : !w) -> !w
  %math = fabric.instantiate @math(%q4#0 : !w, %q4#1 : !w, %q4#2 : !w) -> !w
  fabric.yield %r#0, %r#1, %r#2, %r#3, %r#4, %r#5, %r#6, %r#7 : !w, !w, !w, !w, !w, !w, !w, !w
}

// Two loads and a store. The router's two spare wires loop back through buffers, which routes may use as slack.
fabric.module @load_store(%ram : !ram, %n0 : !w, %n1 : !w, %e0 : !w, %e1 : !w, %s0 : !w, %s1 : !w, %w0 : !w, %w1 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w) {
  %r:17 = fabric.instantiate @router(%n0 : !w, %n1 : !w, %e0 : !w, %e1 : !w, %s0 : !w, %s1 : !w, %w0 : !w, %w1 : !w,
    %port#0 : !w, %port#1 : !w, %port#2 : !w, %port#3 : !w, %port#4 : !w, %q2#1 : !w, %q2#2 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
  %q0:3 = fabric.instantiate @queues(%r#8 : !w, %r#9 : !w, %r#10 : !w) -> (!w, !w, !w)
  %q1:3 = fabric.instantiate @queues(%r#11 : !w, %r#12 : !w, %r#13 : !w) -> (!w, !w, !w)
  %q2:3 = fabric.instantiate @queues(%r#14 : !w, %r#15 : !w, %r#16 : !w) -> (!w, !w, !w)
  %port:5 = fabric.mem [spatial] mgr(%ram) load(%q0#0, %q0#1, %q0#2, %q1#0) store(%q1#1, %q1#2, %q2#0)
    [{load_group_size = 2 : i32, store_group_size = 1 : i32, data_width = 64 : i32, operation_issue_depth = 4 : i32}]
    : (!ram, !w, !w, !w, !w, !w, !w, !w) -> (!w, !w, !w, !w, !w)
  fabric.yield %r#0, %r#1, %r#2, %r#3, %r#4, %r#5, %r#6, %r#7 : !w, !w, !w, !w, !w, !w, !w, !w
}

// One load, and two wires that lead out of the tile. One wire leads in, and four spare ones loop back.
fabric.module @gateway(%ram : !ram, %in : !w,
    %n0 : !w, %n1 : !w, %e0 : !w, %e1 : !w, %s0 : !w, %s1 : !w, %w0 : !w, %w1 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w) {
  %r:17 = fabric.instantiate @router(%n0 : !w, %n1 : !w, %e0 : !w, %e1 : !w, %s0 : !w, %s1 : !w, %w0 : !w, %w1 : !w,
    %in : !w, %port#0 : !w, %port#1 : !w, %q1#1 : !w, %q1#2 : !w, %q2#0 : !w, %q2#1 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
  %q0:3 = fabric.instantiate @queues(%r#8 : !w, %r#9 : !w, %r#10 : !w) -> (!w, !w, !w)
  %q1:3 = fabric.instantiate @queues(%r#11 : !w, %r#12 : !w, %r#13 : !w) -> (!w, !w, !w)
  %q2:3 = fabric.instantiate @queues(%r#14 : !w, %r#15 : !w, %r#16 : !w) -> (!w, !w, !w)
  %port:2 = fabric.mem [spatial] mgr(%ram) load(%q0#0, %q0#1)
    [{load_group_size = 1 : i32, store_group_size = 0 : i32, data_width = 64 : i32, operation_issue_depth = 4 : i32}]
    : (!ram, !w, !w) -> (!w, !w)
  fabric.yield %r#0, %r#1, %r#2, %r#3, %r#4, %r#5, %r#6, %r#7, %q0#2, %q1#0
    : !w, !w, !w, !w, !w, !w, !w, !w, !w, !w
}

// Columns are a to d from the west, and rows 0 to 3 from the north. Each tile's results go north, east, south and west.
// A launch enters at a0, and its done token and its value leave there. The gateway c2 has its ports looped back.
fabric.module @stock(%ram : !ram, %start : !w) -> (!w, !w) {
  %a0:10 = fabric.instantiate @gateway(%ram : !ram, %start : !w,
    %a3#4 : !w, %a3#5 : !w, %b0#6 : !w, %b0#7 : !w, %a1#0 : !w, %a1#1 : !w, %d0#2 : !w, %d0#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
  %b0:8 = fabric.instantiate @compute(
    %b3#4 : !w, %b3#5 : !w, %c0#6 : !w, %c0#7 : !w, %b1#0 : !w, %b1#1 : !w, %a0#2 : !w, %a0#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %c0:8 = fabric.instantiate @load_store(%ram : !ram,
    %c3#4 : !w, %c3#5 : !w, %d0#6 : !w, %d0#7 : !w, %c1#0 : !w, %c1#1 : !w, %b0#2 : !w, %b0#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %d0:8 = fabric.instantiate @compute(
    %d3#4 : !w, %d3#5 : !w, %a0#6 : !w, %a0#7 : !w, %d1#0 : !w, %d1#1 : !w, %c0#2 : !w, %c0#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %a1:8 = fabric.instantiate @compute(
    %a0#4 : !w, %a0#5 : !w, %b1#6 : !w, %b1#7 : !w, %a2#0 : !w, %a2#1 : !w, %d1#2 : !w, %d1#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %b1:8 = fabric.instantiate @compute(
    %b0#4 : !w, %b0#5 : !w, %c1#6 : !w, %c1#7 : !w, %b2#0 : !w, %b2#1 : !w, %a1#2 : !w, %a1#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %c1:8 = fabric.instantiate @compute(
    %c0#4 : !w, %c0#5 : !w, %d1#6 : !w, %d1#7 : !w, %c2#0 : !w, %c2#1 : !w, %b1#2 : !w, %b1#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %d1:8 = fabric.instantiate @compute(
    %d0#4 : !w, %d0#5 : !w, %a1#6 : !w, %a1#7 : !w, %d2#0 : !w, %d2#1 : !w, %c1#2 : !w, %c1#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %a2:8 = fabric.instantiate @load_store(%ram : !ram,
    %a1#4 : !w, %a1#5 : !w, %b2#6 : !w, %b2#7 : !w, %a3#0 : !w, %a3#1 : !w, %d2#2 : !w, %d2#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %b2:8 = fabric.instantiate @compute(
    %b1#4 : !w, %b1#5 : !w, %c2#6 : !w, %c2#7 : !w, %b3#0 : !w, %b3#1 : !w, %a2#2 : !w, %a2#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %c2:10 = fabric.instantiate @gateway(%ram : !ram, %c2#8 : !w,
    %c1#4 : !w, %c1#5 : !w, %d2#6 : !w, %d2#7 : !w, %c3#0 : !w, %c3#1 : !w, %b2#2 : !w, %b2#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
  %d2:8 = fabric.instantiate @compute(
    %d1#4 : !w, %d1#5 : !w, %a2#6 : !w, %a2#7 : !w, %d3#0 : !w, %d3#1 : !w, %c2#2 : !w, %c2#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %a3:8 = fabric.instantiate @compute(
    %a2#4 : !w, %a2#5 : !w, %b3#6 : !w, %b3#7 : !w, %a0#0 : !w, %a0#1 : !w, %d3#2 : !w, %d3#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %b3:8 = fabric.instantiate @compute(
    %b2#4 : !w, %b2#5 : !w, %c3#6 : !w, %c3#7 : !w, %b0#0 : !w, %b0#1 : !w, %a3#2 : !w, %a3#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %c3:8 = fabric.instantiate @compute(
    %c2#4 : !w, %c2#5 : !w, %d3#6 : !w, %d3#7 : !w, %c0#0 : !w, %c0#1 : !w, %b3#2 : !w, %b3#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  %d3:8 = fabric.instantiate @compute(
    %d2#4 : !w, %d2#5 : !w, %a3#6 : !w, %a3#7 : !w, %d0#0 : !w, %d0#1 : !w, %c3#2 : !w, %c3#3 : !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w)
  fabric.yield %a0#8, %a0#9 : !w, !w
}
