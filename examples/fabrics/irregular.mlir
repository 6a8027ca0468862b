// No two parts of this fabric are alike, and between them they have every kind of queue, arbiter and boundary.
// Several of its stores are shared, so a mapping on it may deadlock, and be repaired.

!w = !fabric.bits<64>
!half = !fabric.bits<32>
!t = !fabric.bits_tag<64, 6>
!u = !fabric.bits_tag<64, 4>
!ram = memref<?x!fabric.bits<64>>

fabric.fu @stream (!w, !w, !w) -> (!w, !w, !w) {
^bb0(%a : !w, %b : !w, %c : !w):
  %r:3 = fabric.op [@dataflow.stream] (%a, %b, %c) : (!w, !w, !w) -> (!w, !w, !w)
  fabric.yield %r#0, %r#1, %r#2 : !w, !w, !w
}
fabric.fu @carry (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %r = fabric.op [@dataflow.carry] (%a, %b, %c) : (!w, !w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @invariant (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@dataflow.invariant, @loom.repeat] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @gate (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@dataflow.gate] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @drain (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@loom.drain] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @merge (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %r = fabric.op [@dataflow.mux] (%a, %b, %c) : (!w, !w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @branch (!w, !w) -> (!w, !w) {
^bb0(%a : !w, %b : !w):
  %r:2 = fabric.op [@dataflow.demux] (%a, %b) {latency = 2} : (!w, !w) -> (!w, !w)
  fabric.yield %r#0, %r#1 : !w, !w
}
fabric.fu @sync (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@dataflow.sync] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @constant (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@dataflow.constant] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @select (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %r = fabric.op [@arith.select] (%a, %b, %c) : (!w, !w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @cast (!w) -> !w {
^bb0(%a : !w):
  %r = fabric.op [@arith.extsi, @arith.extui] (%a) : (!w) -> !w
  fabric.yield %r : !w
}
fabric.fu @address (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %r = fabric.op [@loom.address] (%a, %b, %c) : (!w, !w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @add (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %r = fabric.op [@arith.addi, @arith.subi, @loom.accumulate.addi] (%a, %b, %c) : (!w, !w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @logic (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @shift (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.shli, @arith.shrui, @arith.shrsi] (%a, %b) {latency = 3} : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @compare (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.cmpi, @arith.minsi, @arith.maxsi, @arith.minui, @arith.maxui] (%a, %b)
    : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @multiply (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.muli] (%a, %b) : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @addf (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %r = fabric.op [@arith.addf, @arith.subf, @loom.accumulate.addf] (%a, %b, %c) {latency = 4}
    : (!w, !w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @mulf (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.mulf] (%a, %b) {latency = 1} : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @divf (!w, !w) -> !w {
^bb0(%a : !w, %b : !w):
  %r = fabric.op [@arith.divf] (%a, %b) {latency = 5, float_formats = ["f32"]} : (!w, !w) -> !w
  fabric.yield %r : !w
}
fabric.fu @sqrt (!w) -> !w {
^bb0(%a : !w):
  %r = fabric.op [@math.sqrt] (%a) {latency = 2, float_formats = ["f32"]} : (!w) -> !w
  fabric.yield %r : !w
}
fabric.fu @exp (!w) -> !w {
^bb0(%a : !w):
  %r = fabric.op [@math.exp] (%a) {latency = 6} : (!w) -> !w
  fabric.yield %r : !w
}
// A sum, alone or of a product.
fabric.fu @fused (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  %way:2 = fabric.demux %a : !w -> 2
  %product = fabric.op [@arith.muli] (%way#0, %b) {latency = 3} : (!w, !w) -> !w
  %term = fabric.mux %product, %way#1 : !w
  %r = fabric.op [@arith.addi] (%c, %term) : (!w, !w) -> !w
  fabric.yield %r : !w
}

// Each input has one store for all its operands, and a register is not written and read at once.
fabric.pe @steering [temporal] (!t, !t, !t) -> (!t, !t) attributes {
    num_instruction = 14, operand_buffer_size = 12, operand_buffer_mode = "per_input_port",
    num_reg_fifo = 4, reg_fifo_depth = 3, reg_fifo_ports = 1} {
^bb0(%a : !w, %b : !w, %c : !w):
  fabric.instantiate @stream(%a : !w, %b : !w, %c : !w) -> (!w, !w, !w)
  fabric.instantiate @carry(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @invariant(%a : !w, %b : !w) -> !w
  fabric.instantiate @gate(%a : !w, %b : !w) -> !w
  fabric.instantiate @drain(%a : !w, %b : !w) -> !w
  fabric.instantiate @merge(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @branch(%a : !w, %b : !w) -> (!w, !w)
  fabric.instantiate @sync(%a : !w, %b : !w) -> !w
  fabric.instantiate @constant(%a : !w, %b : !w) -> !w
  fabric.instantiate @select(%a : !w, %b : !w, %c : !w) -> !w
}

// All its operands share one store, and each unit has one configuration.
fabric.pe @counting [temporal] (!t, !t, !t) -> (!t, !t) attributes {
    num_instruction = 6, operand_buffer_size = 13, operand_buffer_mode = "all_fu_share",
    fu_config_mode = "per_fu_config"} {
^bb0(%a : !w, %b : !w, %c : !w):
  fabric.instantiate @add(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @logic(%a : !w, %b : !w) -> !w
  fabric.instantiate @shift(%a : !w, %b : !w) -> !w
  fabric.instantiate @compare(%a : !w, %b : !w) -> !w
  fabric.instantiate @cast(%a : !w) -> !w
  fabric.instantiate @address(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @carry(%a : !w, %b : !w, %c : !w) -> !w
}

// Each operand has a queue of one slot.
fabric.pe @general [temporal] (!t, !t, !t) -> (!t, !t) attributes {
    num_instruction = 12, operand_buffer_size = 1, num_reg_fifo = 2, reg_fifo_depth = 1, reg_fifo_ports = 1} {
^bb0(%a : !w, %b : !w, %c : !w):
  fabric.instantiate @invariant(%a : !w, %b : !w) -> !w
  fabric.instantiate @carry(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @gate(%a : !w, %b : !w) -> !w
  fabric.instantiate @merge(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @branch(%a : !w, %b : !w) -> (!w, !w)
  fabric.instantiate @select(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @cast(%a : !w) -> !w
  fabric.instantiate @address(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @add(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @logic(%a : !w, %b : !w) -> !w
  fabric.instantiate @compare(%a : !w, %b : !w) -> !w
  fabric.instantiate @multiply(%a : !w, %b : !w) -> !w
  fabric.instantiate @fused(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @addf(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @mulf(%a : !w, %b : !w) -> !w
}

// A spatial PE with the slow units.
fabric.pe @slow [spatial] (!w, !w, !w) -> !w {
^bb0(%a : !w, %b : !w, %c : !w):
  fabric.instantiate @divf(%a : !w, %b : !w) -> !w
  fabric.instantiate @sqrt(%a : !w) -> !w
  fabric.instantiate @exp(%a : !w) -> !w
  fabric.instantiate @mulf(%a : !w, %b : !w) -> !w
  fabric.instantiate @fused(%a : !w, %b : !w, %c : !w) -> !w
}

// Another, that can run a loop.
fabric.pe @quick [spatial] (!w, !w, !w) -> (!w, !w, !w) {
^bb0(%a : !w, %b : !w, %c : !w):
  fabric.instantiate @stream(%a : !w, %b : !w, %c : !w) -> (!w, !w, !w)
  fabric.instantiate @branch(%a : !w, %b : !w) -> (!w, !w)
  fabric.instantiate @drain(%a : !w, %b : !w) -> !w
  fabric.instantiate @addf(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @add(%a : !w, %b : !w, %c : !w) -> !w
  fabric.instantiate @shift(%a : !w, %b : !w) -> !w
}

fabric.module @irregular(%dram : !ram, %start : !w, %restart : !t) -> (!w, !t)
    attributes {memories = [{latency = 3, banks = 3, word_bytes = 4}]} {
  %hub:14 = fabric.switch [temporal] %a#0, %a#1, %b#0, %b#1, %c#0, %c#1, %shared, %strict, %laned, %up#0, %up#1, %tag2,
    %tag3, %restart
    [{route_table_size = 48,
      grant_policy = #fabric.switch_round_robin<
        requester_cycle = array<i64: 7, 0, 2, 4, 6, 8, 10, 12, 1, 3, 5, 9, 11, 13>, reset_requester = 6>}]
    : (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t)
    -> (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t)
  %a:2 = fabric.instantiate @steering(%hub#0 : !t, %hub#1 : !t, %hub#2 : !t) -> (!t, !t)
  %b:2 = fabric.instantiate @counting(%hub#3 : !t, %hub#4 : !t, %hub#5 : !t) -> (!t, !t)
  %c:2 = fabric.instantiate @general(%hub#6 : !t, %hub#7 : !t, %hub#8 : !t) -> (!t, !t)

  // No queue parts the hub from this switch, unless a mapping turns one on. It lacks some crosspoints.
  %optional = fabric.fifo %hub#10 [max_depth = 3, bypassable = true] : !t
  %renamed = fabric.boundary [t2t] %hub#11 {lut_size = 5} : !t -> !t
  %edge:11 = fabric.switch [temporal] %hub#9, %optional, %renamed, %rows#0, %rows#1, %rows#2
    [{route_table_size = 24,
      connectivity_table = ["001111", "110111", "001111", "001111", "110111", "111000", "111000", "111000",
        "001111", "000111", "111111"],
      grant_policy = #fabric.switch_round_robin<requester_cycle = array<i64: 5, 4, 3, 2, 1, 0>, reset_requester = 2>}]
    : (!t, !t, !t, !t, !t, !t) -> (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t)
  %scratchpad = fabric.mem [spatial] mgr() [{storage = {bytes = 3000, latency = 2, banks = 3, word_bytes = 6}}]
    : () -> !ram
  %rows:3 = fabric.mem [temporal] mgr(%dram, %scratchpad) load(%edge#0, %edge#1) store(%edge#2, %edge#3, %edge#4)
    [{operation_table_size = 5, operation_issue_depth = 3}] : (!ram, !ram, !t, !t, !t, !t, !t) -> (!t, !t, !t)

  // Three ways back: tags that share slots, one queue for all, and a channel for each of three short tags.
  %shared = fabric.fifo %edge#5 [max_depth = 7, bypassable = false] {queue_discipline = "per_tag_virtual_channel"} : !t
  %strict = fabric.fifo %edge#6 [max_depth = 5, bypassable = false] : !t
  %short = fabric.boundary [t2t] %edge#7 {lut_size = 3} : !t -> !u
  %lanes = fabric.fifo %short [max_depth = 7, bypassable = false]
    {queue_discipline = "per_tag_virtual_channel", reserved_slots = 2} : !u
  %laned = fabric.boundary [t2t] %lanes {lut_size = 3} : !u -> !t

  // The spatial half.
  %down0 = fabric.boundary [t2s] %edge#8 : !t -> !w
  %down1 = fabric.boundary [t2s] %edge#9 : !t -> !w
  %down2 = fabric.boundary [t2s] %hub#12 : !t -> !w
  %down3 = fabric.boundary [t2s] %hub#13 : !t -> !w
  %cross:16 = fabric.switch [spatial] %start, %down0, %down1, %down2, %down3, %d, %e#0, %e#1, %e#2,
    %port#0, %port#1, %port#2
    : (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
    -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
  %deep = fabric.fifo %cross#0 [max_depth = 5, bypassable = true] : !w
  %narrow = fabric.fifo %cross#2 [max_depth = 1, bypassable = false] : !w to !half
  %d = fabric.instantiate @slow(%deep : !w, %cross#1 : !w, %narrow : !half to !w) -> !w
  %e:3 = fabric.instantiate @quick(%cross#3 : !w, %cross#4 : !w, %cross#5 : !w) -> (!w, !w, !w)
  %port:3 = fabric.mem [spatial] mgr(%dram, %scratchpad) load(%cross#6, %cross#7) store(%cross#8, %cross#9, %cross#10)
    [{operation_issue_depth = 2, one_port = true, indexed = false}] : (!ram, !ram, !w, !w, !w, !w, !w) -> (!w, !w, !w)
  %tag0 = fabric.boundary [s2t] %cross#11 : !w -> !t
  %tag1 = fabric.boundary [s2t] %cross#12 : !w -> !t
  %tag2 = fabric.boundary [s2t] %cross#13 : !w -> !t
  %tag3 = fabric.boundary [s2t] %cross#14 : !w -> !t
  %up:2 = fabric.switch [spatial] %tag0, %tag1 : (!t, !t) -> (!t, !t)

  fabric.yield %cross#15, %edge#10 : !w, !t
}
