// Four temporal PEs and one memory port share two tag-routed switches: 48 ops and 12 accesses in little hardware.

!w = !fabric.bits<64>
!t = !fabric.bits_tag<64, 6>
!ram = memref<?x!fabric.bits<64>>

// Each of twelve rows holds an op. Register FIFOs carry values between rows without leaving the PE.
fabric.pe @worker [temporal] (!t, !t, !t) -> (!t, !t) attributes {
    tag_width = 6, num_instruction = 12, num_reg_fifo = 6, reg_fifo_depth = 2, reg_fifo_ports = 2,
    operand_buffer_size = 4, operand_buffer_mode = #fabric.operand_buffer_mode<per_instruction>,
    fu_config_mode = #fabric.fu_config_mode<per_instruction_fu_config>} {
^bb0(%a : !w, %b : !w, %c : !w):
  // Loops and branches.
  fabric.fu (%x = %a : !w, %y = %b : !w, %z = %c : !w) -> (!w, !w, !w) {
    %r:3 = fabric.op [@dataflow.stream] (%x, %y, %z) : (!w, !w, !w) -> (!w, !w, !w)
    fabric.yield %r#0, %r#1, %r#2 : !w, !w, !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w, %z = %c : !w) -> !w {
    %r = fabric.op [@dataflow.carry] (%x, %y, %z) : (!w, !w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@dataflow.invariant, @loom.repeat] (%x, %y) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@dataflow.gate] (%x, %y) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@loom.drain] (%x, %y) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w, %z = %c : !w) -> !w {
    %r = fabric.op [@dataflow.mux] (%x, %y, %z) : (!w, !w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> (!w, !w) {
    %r:2 = fabric.op [@dataflow.demux] (%x, %y) : (!w, !w) -> (!w, !w)
    fabric.yield %r#0, %r#1 : !w, !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@dataflow.sync] (%x, %y) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@dataflow.constant] (%x, %y) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  // Integers and addresses.
  fabric.fu (%x = %a : !w, %y = %b : !w, %z = %c : !w) -> !w {
    %r = fabric.op [@loom.address] (%x, %y, %z) : (!w, !w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w, %z = %c : !w) -> !w {
    %r = fabric.op [@arith.addi, @arith.subi, @loom.accumulate.addi, @loom.accumulate.subi] (%x, %y, %z)
      : (!w, !w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w, %z = %c : !w) -> !w {
    %r = fabric.op [@arith.andi, @arith.ori, @arith.xori, @loom.accumulate.xori] (%x, %y, %z) : (!w, !w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@arith.shli, @arith.shrui, @arith.shrsi] (%x, %y) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@arith.cmpi, @arith.minsi, @arith.maxsi, @arith.minui, @arith.maxui] (%x, %y) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w, %z = %c : !w) -> !w {
    %r = fabric.op [@arith.select] (%x, %y, %z) : (!w, !w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w) -> !w {
    %r = fabric.op [@arith.extsi, @arith.extui, @arith.trunci] (%x) : (!w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@arith.muli] (%x, %y) {latency = 3} : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@arith.divsi, @arith.divui, @arith.remsi, @arith.remui] (%x, %y) {latency = 12} : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  // Floats.
  fabric.fu (%x = %a : !w, %y = %b : !w, %z = %c : !w) -> !w {
    %r = fabric.op [@arith.addf, @arith.subf, @loom.accumulate.addf] (%x, %y, %z) : (!w, !w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@arith.mulf] (%x, %y) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w, %y = %b : !w) -> !w {
    %r = fabric.op [@arith.cmpf] (%x, %y) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
  fabric.fu (%x = %a : !w) -> !w {
    %r = fabric.op [@arith.sitofp, @arith.uitofp, @arith.fptosi, @arith.fptoui, @arith.extf, @arith.truncf] (%x)
      : (!w) -> !w
    fabric.yield %r : !w
  }
}

// Two lanes in one direction. Each holds sixteen tags with two slots each, so that no tag waits behind another.
// The second can also change a route's tag.
fabric.module @bridge(%a : !t, %b : !t) -> (!t, !t) {
  %plain = fabric.fifo %a [max_depth = 32, bypassable = false]
    {queue_discipline = "per_tag_virtual_channel", reserved_slots = 2} : !t
  %retag = fabric.boundary [t2t] %b {lut_size = 16} : !t -> !t
  %renamed = fabric.fifo %retag [max_depth = 32, bypassable = false]
    {queue_discipline = "per_tag_virtual_channel", reserved_slots = 2} : !t
  fabric.yield %plain, %renamed : !t, !t
}

fabric.module @shared(%dram : !ram, %start : !w) -> (!w, !w)
    attributes {memories = [{latency = 4, banks = 2}], host = {position = [0, 0]}} {
  // The west half has the fabric's ports, which are untagged. Its inputs take turns.
  %launch = fabric.boundary [s2t] %start {position = [0, 0]} : !w -> !t
  %west:10 = fabric.switch [temporal] %launch, %pe0#0, %pe0#1, %pe1#0, %pe1#1, %westward#0, %westward#1
    [{route_table_size = 64,
      grant_policy = #fabric.switch_round_robin<requester_cycle = array<i64: 0, 1, 2, 3, 4, 5, 6>,
        reset_requester = 0>}]
    {position = [0, 0]} : (!t, !t, !t, !t, !t, !t, !t) -> (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t)
  %pe0:2 = fabric.instantiate @worker(%west#0 : !t, %west#1 : !t, %west#2 : !t) -> (!t, !t) {position = [0, 0]}
  %pe1:2 = fabric.instantiate @worker(%west#3 : !t, %west#4 : !t, %west#5 : !t) -> (!t, !t) {position = [0, 0]}
  %done = fabric.boundary [t2s] %west#8 {position = [0, 0]} : !t -> !w
  %value = fabric.boundary [t2s] %west#9 {position = [0, 0]} : !t -> !w

  %eastward:2 = fabric.instantiate @bridge(%west#6 : !t, %west#7 : !t) -> (!t, !t) {position = [0, 0]}
  %westward:2 = fabric.instantiate @bridge(%east#6 : !t, %east#7 : !t) -> (!t, !t) {position = [1, 0]}

  // The east half has the memory port, whose answers go first.
  %east:13 = fabric.switch [temporal] %pe2#0, %pe2#1, %pe3#0, %pe3#1, %eastward#0, %eastward#1,
    %port#0, %port#1, %port#2
    [{route_table_size = 64,
      grant_policy = #fabric.switch_fixed_priority<requester_order = array<i64: 6, 7, 8, 4, 5, 0, 1, 2, 3>>}]
    {position = [1, 0]} : (!t, !t, !t, !t, !t, !t, !t, !t, !t) -> (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t)
  %pe2:2 = fabric.instantiate @worker(%east#0 : !t, %east#1 : !t, %east#2 : !t) -> (!t, !t) {position = [1, 0]}
  %pe3:2 = fabric.instantiate @worker(%east#3 : !t, %east#4 : !t, %east#5 : !t) -> (!t, !t) {position = [1, 0]}
  %scratchpad = fabric.mem [spatial] mgr() [{storage = {bytes = 4096, latency = 1, banks = 2}}] : () -> !ram
  %port:3 = fabric.mem [temporal] mgr(%dram, %scratchpad) load(%east#8, %east#9) store(%east#10, %east#11, %east#12)
    [{tag_width = 6, operation_table_size = 12, operation_issue_depth = 4}] {position = [1, 0]}
    : (!ram, !ram, !t, !t, !t, !t, !t) -> (!t, !t, !t)

  fabric.yield %done, %value : !w, !w
}
