// loom.fabric version 1
!b0 = !fabric.bits<0>
!b64 = !fabric.bits<64>
!t0_4 = !fabric.bits_tag<0, 4>
!t64_4 = !fabric.bits_tag<64, 4>

fabric.pe @pe [temporal] (!t64_4, !t64_4) -> (!t64_4, !t64_4) attributes {tag_width = 4,
    num_instruction = 8, num_reg_fifo = 4, reg_fifo_depth = 2, reg_fifo_ports = 2, operand_buffer_size = 4,
    operand_buffer_mode = #fabric.operand_buffer_mode<per_instruction>, fu_config_mode = #fabric.fu_config_mode<per_instruction_fu_config>} {
^bb0(%in0 : !b64, %in1 : !b64):
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.carry] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.invariant, @loom.repeat] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.gate] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.drain] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.constant] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.sync] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.mux] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.select] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.extsi, @arith.extui, @arith.trunci, @arith.bitcast, @arith.index_cast,
        @arith.index_castui] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> (!b64, !b64) {
    %v0:2 = fabric.op [@dataflow.demux] (%a0, %a1) {latency = 1} : (!b64, !b64) -> (!b64, !b64)
    fabric.yield %v0#0 : !b64, %v0#1 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1, hw_params = {integer_widths = [1]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.addi, @arith.subi] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.addi, @loom.accumulate.subi] (%a0, %a1, %a2) {latency = 1}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.andi, @loom.accumulate.ori, @loom.accumulate.xori] (%a0, %a1, %a2)
        {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.shli, @arith.shrui, @arith.shrsi] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.shli, @loom.accumulate.shrui, @loom.accumulate.shrsi] (%a0, %a1, %a2)
        {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.cmpi, @arith.minsi, @arith.maxsi, @arith.minui, @arith.maxui] (%a0, %a1)
        {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.minsi, @loom.accumulate.maxsi, @loom.accumulate.minui,
        @loom.accumulate.maxui] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.address] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.absi] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.ctpop, @math.ctlz, @math.cttz] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@llvm.intr.bswap, @llvm.intr.bitreverse] (%a0) {latency = 1} : (!b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64, %a3 = %in1 : !b64)
      -> !b64 {
    %v0 = fabric.op [@arith.muli] (%a0, %a1) {latency = 2} : (!b64, !b64) -> !b64
    %v1:3 = fabric.demux %v0 : !b64 -> 3
    %v2:2 = fabric.demux %a2 : !b64 -> 2
    %v3 = fabric.op [@arith.addi, @arith.subi] (%v1#1, %v2#0) {latency = 1} : (!b64, !b64)
        -> !b64
    %v4 = fabric.op [@loom.accumulate.addi, @loom.accumulate.subi] (%a3, %v2#1, %v1#2) {latency = 1}
        : (!b64, !b64, !b64) -> !b64
    %v5 = fabric.mux %v1#0, %v3, %v4 : !b64
    fabric.yield %v5 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.muli] (%a0, %a1, %a2) {latency = 2} : (!b64, !b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.addf, @arith.subf] (%a0, %a1) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.negf, @math.absf, @math.copysign] (%a0, %a1) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.cmpf, @arith.minnumf, @arith.maxnumf, @arith.minimumf, @arith.maximumf] (%a0, %a1)
        {latency = 2, hw_params = {float_formats = ["f32"]}} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.sitofp, @arith.uitofp, @arith.fptosi, @arith.fptoui, @arith.extf,
        @arith.truncf] (%a0) {latency = 2, hw_params = {float_formats = ["f32"]}} : (!b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.floor, @math.ceil, @math.trunc, @math.round, @math.roundeven] (%a0)
        {latency = 2, hw_params = {float_formats = ["f32"]}} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.addf, @loom.accumulate.subf] (%a0, %a1, %a2) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.mulf] (%a0, %a1, %a2) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64, %a3 = %in1 : !b64)
      -> !b64 {
    %v0 = fabric.op [@arith.mulf] (%a0, %a1) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64) -> !b64
    %v1:3 = fabric.demux %v0 : !b64 -> 3
    %v2:2 = fabric.demux %a2 : !b64 -> 2
    %v3 = fabric.op [@arith.addf, @arith.subf] (%v1#1, %v2#0) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64) -> !b64
    %v4 = fabric.op [@loom.accumulate.addf, @loom.accumulate.subf] (%a3, %v2#1, %v1#2) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64, !b64) -> !b64
    %v5 = fabric.mux %v1#0, %v3, %v4 : !b64
    fabric.yield %v5 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.addf, @arith.subf] (%a0, %a1) {latency = 3, hw_params = {float_formats = ["f32", "f64"]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.negf, @math.absf, @math.copysign] (%a0, %a1) {latency = 3, hw_params = {float_formats = ["f32", "f64"]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.cmpf, @arith.minnumf, @arith.maxnumf, @arith.minimumf, @arith.maximumf] (%a0, %a1)
        {latency = 3, hw_params = {float_formats = ["f32", "f64"]}} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.sitofp, @arith.uitofp, @arith.fptosi, @arith.fptoui, @arith.extf,
        @arith.truncf] (%a0) {latency = 3, hw_params = {float_formats = ["f32", "f64"]}}
        : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.floor, @math.ceil, @math.trunc, @math.round, @math.roundeven] (%a0)
        {latency = 3, hw_params = {float_formats = ["f32", "f64"]}} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.addf, @loom.accumulate.subf] (%a0, %a1, %a2) {latency = 3, hw_params = {float_formats = ["f32", "f64"]}}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.mulf] (%a0, %a1, %a2) {latency = 3, hw_params = {float_formats = ["f32", "f64"]}}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64, %a3 = %in1 : !b64)
      -> !b64 {
    %v0 = fabric.op [@arith.mulf] (%a0, %a1) {latency = 3, hw_params = {float_formats = ["f32", "f64"]}}
        : (!b64, !b64) -> !b64
    %v1:3 = fabric.demux %v0 : !b64 -> 3
    %v2:2 = fabric.demux %a2 : !b64 -> 2
    %v3 = fabric.op [@arith.addf, @arith.subf] (%v1#1, %v2#0) {latency = 3, hw_params = {float_formats = ["f32", "f64"]}}
        : (!b64, !b64) -> !b64
    %v4 = fabric.op [@loom.accumulate.addf, @loom.accumulate.subf] (%a3, %v2#1, %v1#2) {latency = 3, hw_params = {float_formats = ["f32", "f64"]}}
        : (!b64, !b64, !b64) -> !b64
    %v5 = fabric.mux %v1#0, %v3, %v4 : !b64
    fabric.yield %v5 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.divsi, @arith.divui, @arith.remsi, @arith.remui] (%a0, %a1) {latency = 8}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.divsi, @loom.accumulate.divui, @loom.accumulate.remsi,
        @loom.accumulate.remui] (%a0, %a1, %a2) {latency = 8} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.divf, @arith.remf] (%a0, %a1) {latency = 8} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.divf, @loom.accumulate.remf] (%a0, %a1, %a2) {latency = 8}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.sqrt] (%a0) {latency = 8} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.exp] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.exp2] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.log] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.log2] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.log10] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.sin] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.cos] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.tan] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.atan] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.tanh] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.erf] (%a0) {latency = 16} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@math.powf] (%a0, %a1) {latency = 16} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@math.atan2] (%a0, %a1) {latency = 16} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
}

fabric.pe @pe_1 [temporal] (!t64_4, !t64_4) -> (!t64_4, !t64_4) attributes {tag_width = 4,
    num_instruction = 8, num_reg_fifo = 4, reg_fifo_depth = 2, reg_fifo_ports = 2, operand_buffer_size = 4,
    operand_buffer_mode = #fabric.operand_buffer_mode<per_instruction>, fu_config_mode = #fabric.fu_config_mode<per_instruction_fu_config>} {
^bb0(%in0 : !b64, %in1 : !b64):
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.carry] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.invariant, @loom.repeat] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.gate] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.drain] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.constant] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.sync] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.mux] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.select] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.extsi, @arith.extui, @arith.trunci, @arith.bitcast, @arith.index_cast,
        @arith.index_castui] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> (!b64, !b64) {
    %v0:2 = fabric.op [@dataflow.demux] (%a0, %a1) {latency = 1} : (!b64, !b64) -> (!b64, !b64)
    fabric.yield %v0#0 : !b64, %v0#1 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1, hw_params = {integer_widths = [1]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> (!b64, !b64, !b64) {
    %v0:3 = fabric.op [@dataflow.stream] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64)
        -> (!b64, !b64, !b64)
    fabric.yield %v0#0 : !b64, %v0#1 : !b64, %v0#2 : !b64
  }
}

fabric.pe @pe_2 [temporal] (!t64_4, !t64_4) -> (!t64_4, !t64_4) attributes {tag_width = 4,
    num_instruction = 8, num_reg_fifo = 4, reg_fifo_depth = 2, reg_fifo_ports = 2, operand_buffer_size = 4,
    operand_buffer_mode = #fabric.operand_buffer_mode<per_instruction>, fu_config_mode = #fabric.fu_config_mode<per_instruction_fu_config>} {
^bb0(%in0 : !b64, %in1 : !b64):
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.carry] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.invariant, @loom.repeat] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.gate] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.drain] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.constant] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.sync] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.mux] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.select] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.extsi, @arith.extui, @arith.trunci, @arith.bitcast, @arith.index_cast,
        @arith.index_castui] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> (!b64, !b64) {
    %v0:2 = fabric.op [@dataflow.demux] (%a0, %a1) {latency = 1} : (!b64, !b64) -> (!b64, !b64)
    fabric.yield %v0#0 : !b64, %v0#1 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1, hw_params = {integer_widths = [1]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
}

fabric.module @crossbar(%in0 : !b64, %in1 : !b64, %in2 : !b64, %in3 : !b64, %in4 : !b64,
    %in5 : !b64, %in6 : !b64, %in7 : !b64, %in8 : !b64, %in9 : !b64, %in10 : !b64, %in11 : !b64,
    %in12 : !b64, %in13 : !b64, %in14 : !b64, %in15 : !b64, %in16 : !b64, %in17 : !b64) -> (!b64,
    !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64,
    !b64, !b64, !b64, !b64, !b64, !b64) attributes {crossbar} {
  %fork0:2 = fabric.switch [spatial] %in0 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork1:2 = fabric.switch [spatial] %in1 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork2:2 = fabric.switch [spatial] %in2 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork3:2 = fabric.switch [spatial] %in3 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork4:2 = fabric.switch [spatial] %in4 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork5:2 = fabric.switch [spatial] %in5 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork6:2 = fabric.switch [spatial] %in6 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork7:2 = fabric.switch [spatial] %in7 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork8:2 = fabric.switch [spatial] %in8 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork9:2 = fabric.switch [spatial] %in9 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork10:2 = fabric.switch [spatial] %in10 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork11:2 = fabric.switch [spatial] %in11 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork12:2 = fabric.switch [spatial] %in12 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork13:2 = fabric.switch [spatial] %in13 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork14:2 = fabric.switch [spatial] %in14 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork15:2 = fabric.switch [spatial] %in15 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork16:2 = fabric.switch [spatial] %in16 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork17:2 = fabric.switch [spatial] %in17 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %slice18:14 = fabric.switch [spatial] %fork0#0, %fork1#0, %fork2#0, %fork3#0, %fork4#0,
      %fork5#0, %fork6#0, %fork7#0, %fork8#0, %fork9#0, %fork10#0, %fork11#0, %fork12#0,
      %fork13#0, %fork14#0, %fork15#0, %fork16#0, %fork17#0 [{connectivity_table = ["111111111111111111",
      "111111111111111111", "111111111111111111", "111111111111111111", "111111111111111111",
      "111111111111111111", "111111111111111111", "111111111111111111", "111111111111111111",
      "111111111111111111", "111111111111111111", "111111111111111111", "111111111111111111",
      "111111111111111111"]}] : (!b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64) -> (!b64, !b64, !b64, !b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64)
  %slice19:8 = fabric.switch [spatial] %fork0#1, %fork1#1, %fork2#1, %fork3#1, %fork4#1,
      %fork5#1, %fork6#1, %fork7#1, %fork8#1, %fork9#1, %fork10#1, %fork11#1, %fork12#1,
      %fork13#1, %fork14#1, %fork15#1, %fork16#1, %fork17#1 [{connectivity_table = ["111111111111111111",
      "111111111111111111", "111111111111111111", "111111111111111111", "111111111111111111",
      "111111111111111111", "111111111111111111", "111111111111111111"]}] : (!b64, !b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64,
      !b64, !b64) -> (!b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64)
  fabric.yield %slice18#0 : !b64, %slice18#1 : !b64, %slice18#2 : !b64, %slice18#3 : !b64,
      %slice18#4 : !b64, %slice18#5 : !b64, %slice18#6 : !b64, %slice18#7 : !b64, %slice18#8 : !b64,
      %slice18#9 : !b64, %slice18#10 : !b64, %slice18#11 : !b64, %slice18#12 : !b64, %slice18#13 : !b64,
      %slice19#0 : !b64, %slice19#1 : !b64, %slice19#2 : !b64, %slice19#3 : !b64, %slice19#4 : !b64,
      %slice19#5 : !b64, %slice19#6 : !b64, %slice19#7 : !b64
}

fabric.pe @pe_3 [spatial] (!b64, !b64, !b64) -> (!b64, !b64) {
^bb0(%in0 : !b64, %in1 : !b64, %in2 : !b64):
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.carry] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.invariant, @loom.repeat] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.gate] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.drain] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.constant] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.sync] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.mux] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.select] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.extsi, @arith.extui, @arith.trunci, @arith.bitcast, @arith.index_cast,
        @arith.index_castui] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> (!b64, !b64) {
    %v0:2 = fabric.op [@dataflow.demux] (%a0, %a1) {latency = 1} : (!b64, !b64) -> (!b64, !b64)
    fabric.yield %v0#0 : !b64, %v0#1 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1, hw_params = {integer_widths = [1]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.addi, @arith.subi] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.addi, @loom.accumulate.subi] (%a0, %a1, %a2) {latency = 1}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.andi, @loom.accumulate.ori, @loom.accumulate.xori] (%a0, %a1, %a2)
        {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.shli, @arith.shrui, @arith.shrsi] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.shli, @loom.accumulate.shrui, @loom.accumulate.shrsi] (%a0, %a1, %a2)
        {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.cmpi, @arith.minsi, @arith.maxsi, @arith.minui, @arith.maxui] (%a0, %a1)
        {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.minsi, @loom.accumulate.maxsi, @loom.accumulate.minui,
        @loom.accumulate.maxui] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.address] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.absi] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.ctpop, @math.ctlz, @math.cttz] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@llvm.intr.bswap, @llvm.intr.bitreverse] (%a0) {latency = 1} : (!b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
}

fabric.pe @pe_4 [spatial] (!b64, !b64, !b64) -> (!b64, !b64, !b64) {
^bb0(%in0 : !b64, %in1 : !b64, %in2 : !b64):
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.carry] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.invariant, @loom.repeat] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.gate] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.drain] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.constant] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.sync] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.mux] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.select] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.extsi, @arith.extui, @arith.trunci, @arith.bitcast, @arith.index_cast,
        @arith.index_castui] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> (!b64, !b64) {
    %v0:2 = fabric.op [@dataflow.demux] (%a0, %a1) {latency = 1} : (!b64, !b64) -> (!b64, !b64)
    fabric.yield %v0#0 : !b64, %v0#1 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1, hw_params = {integer_widths = [1]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> (!b64, !b64, !b64) {
    %v0:3 = fabric.op [@dataflow.stream] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64)
        -> (!b64, !b64, !b64)
    fabric.yield %v0#0 : !b64, %v0#1 : !b64, %v0#2 : !b64
  }
}

fabric.pe @pe_5 [spatial] (!b64, !b64, !b64) -> (!b64, !b64) {
^bb0(%in0 : !b64, %in1 : !b64, %in2 : !b64):
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.carry] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.invariant, @loom.repeat] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.gate] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.drain] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.constant] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.sync] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.mux] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.select] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.extsi, @arith.extui, @arith.trunci, @arith.bitcast, @arith.index_cast,
        @arith.index_castui] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> (!b64, !b64) {
    %v0:2 = fabric.op [@dataflow.demux] (%a0, %a1) {latency = 1} : (!b64, !b64) -> (!b64, !b64)
    fabric.yield %v0#0 : !b64, %v0#1 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1, hw_params = {integer_widths = [1]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
}

fabric.module @crossbar_1(%in0 : !b64, %in1 : !b64, %in2 : !b64, %in3 : !b64, %in4 : !b64,
    %in5 : !b64, %in6 : !b64, %in7 : !b64, %in8 : !b64, %in9 : !b64, %in10 : !b64, %in11 : !b64,
    %in12 : !b64, %in13 : !b64, %in14 : !b64, %in15 : !b64, %in16 : !b64, %in17 : !b64, %in18 : !b64)
    -> (!b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64,
    !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64) attributes {crossbar} {
  %fork0:2 = fabric.switch [spatial] %in0 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork1:2 = fabric.switch [spatial] %in1 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork2:2 = fabric.switch [spatial] %in2 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork3:2 = fabric.switch [spatial] %in3 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork4:2 = fabric.switch [spatial] %in4 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork5:2 = fabric.switch [spatial] %in5 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork6:2 = fabric.switch [spatial] %in6 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork7:2 = fabric.switch [spatial] %in7 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork8:2 = fabric.switch [spatial] %in8 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork9:2 = fabric.switch [spatial] %in9 [{connectivity_table = ["1", "1"]}] : (!b64) -> (!b64, !b64)
  %fork10:2 = fabric.switch [spatial] %in10 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork11:2 = fabric.switch [spatial] %in11 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork12:2 = fabric.switch [spatial] %in12 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork13:2 = fabric.switch [spatial] %in13 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork14:2 = fabric.switch [spatial] %in14 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork15:2 = fabric.switch [spatial] %in15 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork16:2 = fabric.switch [spatial] %in16 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork17:2 = fabric.switch [spatial] %in17 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %fork18:2 = fabric.switch [spatial] %in18 [{connectivity_table = ["1", "1"]}] : (!b64)
      -> (!b64, !b64)
  %slice19:13 = fabric.switch [spatial] %fork0#0, %fork1#0, %fork2#0, %fork3#0, %fork4#0,
      %fork5#0, %fork6#0, %fork7#0, %fork8#0, %fork9#0, %fork10#0, %fork11#0, %fork12#0,
      %fork13#0, %fork14#0, %fork15#0, %fork16#0, %fork17#0, %fork18#0 [{connectivity_table = ["1111111111111111111",
      "1111111111111111111", "1111111111111111111", "1111111111111111111", "1111111111111111111",
      "1111111111111111111", "1111111111111111111", "1111111111111111111", "1111111111111111111",
      "1111111111111111111", "1111111111111111111", "1111111111111111111", "1111111111111111111"]}]
      : (!b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64) -> (!b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64,
      !b64, !b64, !b64, !b64)
  %slice20:11 = fabric.switch [spatial] %fork0#1, %fork1#1, %fork2#1, %fork3#1, %fork4#1,
      %fork5#1, %fork6#1, %fork7#1, %fork8#1, %fork9#1, %fork10#1, %fork11#1, %fork12#1,
      %fork13#1, %fork14#1, %fork15#1, %fork16#1, %fork17#1, %fork18#1 [{connectivity_table = ["1111111111111111111",
      "1111111111111111111", "1111111111111111111", "1111111111111111111", "1111111111111111111",
      "1111111111111111111", "1111111111111111111", "1111111111111111111", "1111111111111111111",
      "1111111111111111111", "1111111111111111111"]}] : (!b64, !b64, !b64, !b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64) -> (!b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64)
  fabric.yield %slice19#0 : !b64, %slice19#1 : !b64, %slice19#2 : !b64, %slice19#3 : !b64,
      %slice19#4 : !b64, %slice19#5 : !b64, %slice19#6 : !b64, %slice19#7 : !b64, %slice19#8 : !b64,
      %slice19#9 : !b64, %slice19#10 : !b64, %slice19#11 : !b64, %slice19#12 : !b64, %slice20#0 : !b64,
      %slice20#1 : !b64, %slice20#2 : !b64, %slice20#3 : !b64, %slice20#4 : !b64, %slice20#5 : !b64,
      %slice20#6 : !b64, %slice20#7 : !b64, %slice20#8 : !b64, %slice20#9 : !b64, %slice20#10 : !b64
}

fabric.pe @pe_6 [spatial] (!b64, !b64, !b64) -> (!b64, !b64) {
^bb0(%in0 : !b64, %in1 : !b64, %in2 : !b64):
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.carry] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.invariant, @loom.repeat] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.gate] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.drain] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.constant] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.sync] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@dataflow.mux] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.select] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.extsi, @arith.extui, @arith.trunci, @arith.bitcast, @arith.index_cast,
        @arith.index_castui] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> (!b64, !b64) {
    %v0:2 = fabric.op [@dataflow.demux] (%a0, %a1) {latency = 1} : (!b64, !b64) -> (!b64, !b64)
    fabric.yield %v0#0 : !b64, %v0#1 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1, hw_params = {integer_widths = [1]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.addi, @arith.subi] (%a0, %a1) {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.addi, @loom.accumulate.subi] (%a0, %a1, %a2) {latency = 1}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.andi, @arith.ori, @arith.xori] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.andi, @loom.accumulate.ori, @loom.accumulate.xori] (%a0, %a1, %a2)
        {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.shli, @arith.shrui, @arith.shrsi] (%a0, %a1) {latency = 1} : (!b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.shli, @loom.accumulate.shrui, @loom.accumulate.shrsi] (%a0, %a1, %a2)
        {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.cmpi, @arith.minsi, @arith.maxsi, @arith.minui, @arith.maxui] (%a0, %a1)
        {latency = 1} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.minsi, @loom.accumulate.maxsi, @loom.accumulate.minui,
        @loom.accumulate.maxui] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.address] (%a0, %a1, %a2) {latency = 1} : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.absi] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.ctpop, @math.ctlz, @math.cttz] (%a0) {latency = 1} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@llvm.intr.bswap, @llvm.intr.bitreverse] (%a0) {latency = 1} : (!b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64, %a3 = %in0 : !b64)
      -> !b64 {
    %v0 = fabric.op [@arith.muli] (%a0, %a1) {latency = 2} : (!b64, !b64) -> !b64
    %v1:3 = fabric.demux %v0 : !b64 -> 3
    %v2:2 = fabric.demux %a2 : !b64 -> 2
    %v3 = fabric.op [@arith.addi, @arith.subi] (%v1#1, %v2#0) {latency = 1} : (!b64, !b64)
        -> !b64
    %v4 = fabric.op [@loom.accumulate.addi, @loom.accumulate.subi] (%a3, %v2#1, %v1#2) {latency = 1}
        : (!b64, !b64, !b64) -> !b64
    %v5 = fabric.mux %v1#0, %v3, %v4 : !b64
    fabric.yield %v5 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.muli] (%a0, %a1, %a2) {latency = 2} : (!b64, !b64, !b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.addf, @arith.subf] (%a0, %a1) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.negf, @math.absf, @math.copysign] (%a0, %a1) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.cmpf, @arith.minnumf, @arith.maxnumf, @arith.minimumf, @arith.maximumf] (%a0, %a1)
        {latency = 2, hw_params = {float_formats = ["f32"]}} : (!b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@arith.sitofp, @arith.uitofp, @arith.fptosi, @arith.fptoui, @arith.extf,
        @arith.truncf] (%a0) {latency = 2, hw_params = {float_formats = ["f32"]}} : (!b64)
        -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64) -> !b64 {
    %v0 = fabric.op [@math.floor, @math.ceil, @math.trunc, @math.round, @math.roundeven] (%a0)
        {latency = 2, hw_params = {float_formats = ["f32"]}} : (!b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.addf, @loom.accumulate.subf] (%a0, %a1, %a2) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64) -> !b64 {
    %v0 = fabric.op [@loom.accumulate.mulf] (%a0, %a1, %a2) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64, !b64) -> !b64
    fabric.yield %v0 : !b64
  }
  fabric.fu (%a0 = %in0 : !b64, %a1 = %in1 : !b64, %a2 = %in2 : !b64, %a3 = %in0 : !b64)
      -> !b64 {
    %v0 = fabric.op [@arith.mulf] (%a0, %a1) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64) -> !b64
    %v1:3 = fabric.demux %v0 : !b64 -> 3
    %v2:2 = fabric.demux %a2 : !b64 -> 2
    %v3 = fabric.op [@arith.addf, @arith.subf] (%v1#1, %v2#0) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64) -> !b64
    %v4 = fabric.op [@loom.accumulate.addf, @loom.accumulate.subf] (%a3, %v2#1, %v1#2) {latency = 2, hw_params = {float_formats = ["f32"]}}
        : (!b64, !b64, !b64) -> !b64
    %v5 = fabric.mux %v1#0, %v3, %v4 : !b64
    fabric.yield %v5 : !b64
  }
}

fabric.mem @mem [temporal] (memref<?x!b64>, memref<?x!b64>, !t64_4, !t0_4, !t64_4, !t64_4,
    !t0_4) -> (!t64_4, !t0_4, !t0_4) [{load_group_size = 1, store_group_size = 1, data_width = 64,
    tag_width = 4, operation_table_size = 8, operation_issue_depth = 3, one_port = true,
    indexed = true}]

fabric.mem @mem_1 [spatial] (memref<?x!b64>, memref<?x!b64>, !b64, !b0, !b64, !b64, !b0)
    -> (!b64, !b0, !b0) [{load_group_size = 1, store_group_size = 1, data_width = 64, operation_issue_depth = 3,
    one_port = true, indexed = true}]

fabric.module @"mesh:2x2"(%external : memref<?x!b64>, %in0 : !b64) -> (!b64, !b64) attributes {memories = [{name = "external",
    latency = 2, banks = 4, word_bytes = 8}], host = {name = "host", position = [0, 1]}} {
  %scratchpad = fabric.mem [spatial] mgr() [{storage = {bytes = 4096, latency = 1, banks = 4,
      word_bytes = 8}}] {name = "scratchpad"} : () -> memref<?x!b64>
  %switch_0_0:10 = fabric.switch [spatial] %untag_0_0_0, %untag_0_0_1, %untag_0_0_2, %untag_0_0_3,
      %link_1_0_W_0, %link_1_0_W_1, %link_1_0_W_2, %link_0_1_S_0, %link_0_1_S_1, %link_0_1_S_2
      [{connectivity_table = ["1111111111", "1111111111", "1111111111", "1111111111", "1111111111",
      "1111111111", "1111111111", "1111111111", "1111111111", "1111111111"]}] {name = "switch[0,0]", position = [0, 0]}
      : (!b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64) -> (!b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64)
  %router_0_0:17 = fabric.switch [temporal] %tag_0_0_0, %tag_0_0_1, %tag_0_0_2, %tag_0_0_3,
      %pe_0_0#0, %pe_0_0#1, %ctl_0_0_0#0, %ctl_0_0_0#1, %ctl_0_0_1#0, %ctl_0_0_1#1, %mem_0_0_0#0,
      %mem_0_0_0#1, %mem_0_0_0#2, %link_1_0_W_3, %link_0_1_S_3 [{connectivity_table = ["111111111111111",
      "111111111111111", "111111111111111", "111111111111111", "111111111111111", "111111111111111",
      "111111111111111", "111111111111111", "111111111111111", "111111111111111", "111111111111111",
      "111111111111111", "111111111111111", "111111111111111", "111111111111111", "111111111111111",
      "111111111111111"], route_table_size = 16, grant_policy = #fabric.switch_round_robin<requester_cycle = array<i64: 0,
      1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14>, reset_requester = 0>}] {name = "router[0,0]", position = [0, 0]}
      : (!t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4,
      !t64_4, !t0_4 to !t64_4, !t0_4 to !t64_4, !t64_4, !t64_4) -> (!t64_4, !t64_4, !t64_4,
      !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4, !t64_4,
      !t64_4, !t64_4, !t64_4)
  %tag_0_0_0 = fabric.boundary [s2t] %switch_0_0#0 {name = "tag[0,0,0]", position = [0, 0]}
      : (!b64) -> !t64_4
  %untag_0_0_0 = fabric.boundary [t2s] %router_0_0#0 {name = "untag[0,0,0]", position = [0, 0]}
      : (!t64_4) -> !b64
  %tag_0_0_1 = fabric.boundary [s2t] %switch_0_0#1 {name = "tag[0,0,1]", position = [0, 0]}
      : (!b64) -> !t64_4
  %untag_0_0_1 = fabric.boundary [t2s] %router_0_0#1 {name = "untag[0,0,1]", position = [0, 0]}
      : (!t64_4) -> !b64
  %tag_0_0_2 = fabric.boundary [s2t] %switch_0_0#2 {name = "tag[0,0,2]", position = [0, 0]}
      : (!b64) -> !t64_4
  %untag_0_0_2 = fabric.boundary [t2s] %router_0_0#2 {name = "untag[0,0,2]", position = [0, 0]}
      : (!t64_4) -> !b64
  %tag_0_0_3 = fabric.boundary [s2t] %switch_0_0#3 {name = "tag[0,0,3]", position = [0, 0]}
      : (!b64) -> !t64_4
  %untag_0_0_3 = fabric.boundary [t2s] %router_0_0#3 {name = "untag[0,0,3]", position = [0, 0]}
      : (!t64_4) -> !b64
  %pe_0_0:2 = fabric.instantiate @pe(%router_0_0#4 : !t64_4, %router_0_0#5 : !t64_4) -> (!t64_4, !t64_4)
      {name = "pe[0,0]", position = [0, 0]}
  %ctl_0_0_0:2 = fabric.instantiate @pe_1(%router_0_0#6 : !t64_4, %router_0_0#7 : !t64_4)
      -> (!t64_4, !t64_4) {name = "ctl[0,0,0]", position = [0, 0]}
  %ctl_0_0_1:2 = fabric.instantiate @pe_2(%router_0_0#8 : !t64_4, %router_0_0#9 : !t64_4)
      -> (!t64_4, !t64_4) {name = "ctl[0,0,1]", position = [0, 0]}
  %switch_1_0:22 = fabric.instantiate @crossbar(%untag_1_0_0 : !b64, %untag_1_0_1 : !b64,
      %pe_1_0#0 : !b64, %pe_1_0#1 : !b64, %ctl_1_0_0#0 : !b64, %ctl_1_0_0#1 : !b64, %ctl_1_0_0#2 : !b64,
      %ctl_1_0_1#0 : !b64, %ctl_1_0_1#1 : !b64, %mem_1_0_0#0 : !b64, %mem_1_0_0#1 : !b0 to !b64,
      %mem_1_0_0#2 : !b0 to !b64, %link_0_0_E_0 : !b64, %link_0_0_E_1 : !b64, %link_0_0_E_2 : !b64,
      %link_1_1_S_0 : !b64, %link_1_1_S_1 : !b64, %link_1_1_S_2 : !b64) -> (!b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64) {name = "switch[1,0]", position = [1, 0]}
  %router_1_0:4 = fabric.switch [temporal] %tag_1_0_0, %tag_1_0_1, %link_0_0_E_3, %link_1_1_S_3
      [{connectivity_table = ["1111", "1111", "1111", "1111"], route_table_size = 16, grant_policy = #fabric.switch_round_robin<requester_cycle = array<i64: 0,
      1, 2, 3>, reset_requester = 0>}] {name = "router[1,0]", position = [1, 0]} : (!t64_4,
      !t64_4, !t64_4, !t64_4) -> (!t64_4, !t64_4, !t64_4, !t64_4)
  %tag_1_0_0 = fabric.boundary [s2t] %switch_1_0#0 {name = "tag[1,0,0]", position = [1, 0]}
      : (!b64) -> !t64_4
  %untag_1_0_0 = fabric.boundary [t2s] %router_1_0#0 {name = "untag[1,0,0]", position = [1, 0]}
      : (!t64_4) -> !b64
  %tag_1_0_1 = fabric.boundary [s2t] %switch_1_0#1 {name = "tag[1,0,1]", position = [1, 0]}
      : (!b64) -> !t64_4
  %untag_1_0_1 = fabric.boundary [t2s] %router_1_0#1 {name = "untag[1,0,1]", position = [1, 0]}
      : (!t64_4) -> !b64
  %pe_1_0_fifo0 = fabric.fifo %switch_1_0#2 [max_depth = 16, bypassable = true] {name = "pe[1,0].fifo0", position = [1, 0]} : !b64
  %pe_1_0_fifo1 = fabric.fifo %switch_1_0#3 [max_depth = 16, bypassable = true] {name = "pe[1,0].fifo1", position = [1, 0]} : !b64
  %pe_1_0_fifo2 = fabric.fifo %switch_1_0#4 [max_depth = 16, bypassable = true] {name = "pe[1,0].fifo2", position = [1, 0]} : !b64
  %pe_1_0:2 = fabric.instantiate @pe_3(%pe_1_0_fifo0 : !b64, %pe_1_0_fifo1 : !b64, %pe_1_0_fifo2 : !b64)
      -> (!b64, !b64) {name = "pe[1,0]", position = [1, 0]}
  %ctl_1_0_0_fifo0 = fabric.fifo %switch_1_0#5 [max_depth = 16, bypassable = true] {name = "ctl[1,0,0].fifo0", position = [1, 0]} : !b64
  %ctl_1_0_0_fifo1 = fabric.fifo %switch_1_0#6 [max_depth = 16, bypassable = true] {name = "ctl[1,0,0].fifo1", position = [1, 0]} : !b64
  %ctl_1_0_0_fifo2 = fabric.fifo %switch_1_0#7 [max_depth = 16, bypassable = true] {name = "ctl[1,0,0].fifo2", position = [1, 0]} : !b64
  %ctl_1_0_0:3 = fabric.instantiate @pe_4(%ctl_1_0_0_fifo0 : !b64, %ctl_1_0_0_fifo1 : !b64, %ctl_1_0_0_fifo2 : !b64)
      -> (!b64, !b64, !b64) {name = "ctl[1,0,0]", position = [1, 0]}
  %ctl_1_0_1_fifo0 = fabric.fifo %switch_1_0#8 [max_depth = 16, bypassable = true] {name = "ctl[1,0,1].fifo0", position = [1, 0]} : !b64
  %ctl_1_0_1_fifo1 = fabric.fifo %switch_1_0#9 [max_depth = 16, bypassable = true] {name = "ctl[1,0,1].fifo1", position = [1, 0]} : !b64
  %ctl_1_0_1_fifo2 = fabric.fifo %switch_1_0#10 [max_depth = 16, bypassable = true] {name = "ctl[1,0,1].fifo2", position = [1, 0]} : !b64
  %ctl_1_0_1:2 = fabric.instantiate @pe_5(%ctl_1_0_1_fifo0 : !b64, %ctl_1_0_1_fifo1 : !b64, %ctl_1_0_1_fifo2 : !b64)
      -> (!b64, !b64) {name = "ctl[1,0,1]", position = [1, 0]}
  %switch_0_1:24 = fabric.instantiate @crossbar_1(%untag_0_1_0 : !b64, %untag_0_1_1 : !b64,
      %pe_0_1#0 : !b64, %pe_0_1#1 : !b64, %ctl_0_1_0#0 : !b64, %ctl_0_1_0#1 : !b64, %ctl_0_1_0#2 : !b64,
      %ctl_0_1_1#0 : !b64, %ctl_0_1_1#1 : !b64, %mem_0_1_0#0 : !b64, %mem_0_1_0#1 : !b0 to !b64,
      %mem_0_1_0#2 : !b0 to !b64, %link_0_0_N_0 : !b64, %link_0_0_N_1 : !b64, %link_0_0_N_2 : !b64,
      %link_1_1_W_0 : !b64, %link_1_1_W_1 : !b64, %link_1_1_W_2 : !b64, %in0 : !b64) -> (!b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64) {name = "switch[0,1]", position = [0, 1]}
  %router_0_1:4 = fabric.switch [temporal] %tag_0_1_0, %tag_0_1_1, %link_0_0_N_3, %link_1_1_W_3
      [{connectivity_table = ["1111", "1111", "1111", "1111"], route_table_size = 16, grant_policy = #fabric.switch_round_robin<requester_cycle = array<i64: 0,
      1, 2, 3>, reset_requester = 0>}] {name = "router[0,1]", position = [0, 1]} : (!t64_4,
      !t64_4, !t64_4, !t64_4) -> (!t64_4, !t64_4, !t64_4, !t64_4)
  %tag_0_1_0 = fabric.boundary [s2t] %switch_0_1#0 {name = "tag[0,1,0]", position = [0, 1]}
      : (!b64) -> !t64_4
  %untag_0_1_0 = fabric.boundary [t2s] %router_0_1#0 {name = "untag[0,1,0]", position = [0, 1]}
      : (!t64_4) -> !b64
  %tag_0_1_1 = fabric.boundary [s2t] %switch_0_1#1 {name = "tag[0,1,1]", position = [0, 1]}
      : (!b64) -> !t64_4
  %untag_0_1_1 = fabric.boundary [t2s] %router_0_1#1 {name = "untag[0,1,1]", position = [0, 1]}
      : (!t64_4) -> !b64
  %pe_0_1_fifo0 = fabric.fifo %switch_0_1#2 [max_depth = 16, bypassable = true] {name = "pe[0,1].fifo0", position = [0, 1]} : !b64
  %pe_0_1_fifo1 = fabric.fifo %switch_0_1#3 [max_depth = 16, bypassable = true] {name = "pe[0,1].fifo1", position = [0, 1]} : !b64
  %pe_0_1_fifo2 = fabric.fifo %switch_0_1#4 [max_depth = 16, bypassable = true] {name = "pe[0,1].fifo2", position = [0, 1]} : !b64
  %pe_0_1:2 = fabric.instantiate @pe_3(%pe_0_1_fifo0 : !b64, %pe_0_1_fifo1 : !b64, %pe_0_1_fifo2 : !b64)
      -> (!b64, !b64) {name = "pe[0,1]", position = [0, 1]}
  %ctl_0_1_0_fifo0 = fabric.fifo %switch_0_1#5 [max_depth = 16, bypassable = true] {name = "ctl[0,1,0].fifo0", position = [0, 1]} : !b64
  %ctl_0_1_0_fifo1 = fabric.fifo %switch_0_1#6 [max_depth = 16, bypassable = true] {name = "ctl[0,1,0].fifo1", position = [0, 1]} : !b64
  %ctl_0_1_0_fifo2 = fabric.fifo %switch_0_1#7 [max_depth = 16, bypassable = true] {name = "ctl[0,1,0].fifo2", position = [0, 1]} : !b64
  %ctl_0_1_0:3 = fabric.instantiate @pe_4(%ctl_0_1_0_fifo0 : !b64, %ctl_0_1_0_fifo1 : !b64, %ctl_0_1_0_fifo2 : !b64)
      -> (!b64, !b64, !b64) {name = "ctl[0,1,0]", position = [0, 1]}
  %ctl_0_1_1_fifo0 = fabric.fifo %switch_0_1#8 [max_depth = 16, bypassable = true] {name = "ctl[0,1,1].fifo0", position = [0, 1]} : !b64
  %ctl_0_1_1_fifo1 = fabric.fifo %switch_0_1#9 [max_depth = 16, bypassable = true] {name = "ctl[0,1,1].fifo1", position = [0, 1]} : !b64
  %ctl_0_1_1_fifo2 = fabric.fifo %switch_0_1#10 [max_depth = 16, bypassable = true] {name = "ctl[0,1,1].fifo2", position = [0, 1]} : !b64
  %ctl_0_1_1:2 = fabric.instantiate @pe_5(%ctl_0_1_1_fifo0 : !b64, %ctl_0_1_1_fifo1 : !b64, %ctl_0_1_1_fifo2 : !b64)
      -> (!b64, !b64) {name = "ctl[0,1,1]", position = [0, 1]}
  %switch_1_1:22 = fabric.instantiate @crossbar(%untag_1_1_0 : !b64, %untag_1_1_1 : !b64,
      %pe_1_1#0 : !b64, %pe_1_1#1 : !b64, %ctl_1_1_0#0 : !b64, %ctl_1_1_0#1 : !b64, %ctl_1_1_0#2 : !b64,
      %ctl_1_1_1#0 : !b64, %ctl_1_1_1#1 : !b64, %mem_1_1_0#0 : !b64, %mem_1_1_0#1 : !b0 to !b64,
      %mem_1_1_0#2 : !b0 to !b64, %link_1_0_N_0 : !b64, %link_1_0_N_1 : !b64, %link_1_0_N_2 : !b64,
      %link_0_1_E_0 : !b64, %link_0_1_E_1 : !b64, %link_0_1_E_2 : !b64) -> (!b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64, !b64,
      !b64, !b64, !b64, !b64, !b64) {name = "switch[1,1]", position = [1, 1]}
  %router_1_1:4 = fabric.switch [temporal] %tag_1_1_0, %tag_1_1_1, %link_1_0_N_3, %link_0_1_E_3
      [{connectivity_table = ["1111", "1111", "1111", "1111"], route_table_size = 16, grant_policy = #fabric.switch_round_robin<requester_cycle = array<i64: 0,
      1, 2, 3>, reset_requester = 0>}] {name = "router[1,1]", position = [1, 1]} : (!t64_4,
      !t64_4, !t64_4, !t64_4) -> (!t64_4, !t64_4, !t64_4, !t64_4)
  %tag_1_1_0 = fabric.boundary [s2t] %switch_1_1#0 {name = "tag[1,1,0]", position = [1, 1]}
      : (!b64) -> !t64_4
  %untag_1_1_0 = fabric.boundary [t2s] %router_1_1#0 {name = "untag[1,1,0]", position = [1, 1]}
      : (!t64_4) -> !b64
  %tag_1_1_1 = fabric.boundary [s2t] %switch_1_1#1 {name = "tag[1,1,1]", position = [1, 1]}
      : (!b64) -> !t64_4
  %untag_1_1_1 = fabric.boundary [t2s] %router_1_1#1 {name = "untag[1,1,1]", position = [1, 1]}
      : (!t64_4) -> !b64
  %pe_1_1_fifo0 = fabric.fifo %switch_1_1#2 [max_depth = 16, bypassable = true] {name = "pe[1,1].fifo0", position = [1, 1]} : !b64
  %pe_1_1_fifo1 = fabric.fifo %switch_1_1#3 [max_depth = 16, bypassable = true] {name = "pe[1,1].fifo1", position = [1, 1]} : !b64
  %pe_1_1_fifo2 = fabric.fifo %switch_1_1#4 [max_depth = 16, bypassable = true] {name = "pe[1,1].fifo2", position = [1, 1]} : !b64
  %pe_1_1:2 = fabric.instantiate @pe_6(%pe_1_1_fifo0 : !b64, %pe_1_1_fifo1 : !b64, %pe_1_1_fifo2 : !b64)
      -> (!b64, !b64) {name = "pe[1,1]", position = [1, 1]}
  %ctl_1_1_0_fifo0 = fabric.fifo %switch_1_1#5 [max_depth = 16, bypassable = true] {name = "ctl[1,1,0].fifo0", position = [1, 1]} : !b64
  %ctl_1_1_0_fifo1 = fabric.fifo %switch_1_1#6 [max_depth = 16, bypassable = true] {name = "ctl[1,1,0].fifo1", position = [1, 1]} : !b64
  %ctl_1_1_0_fifo2 = fabric.fifo %switch_1_1#7 [max_depth = 16, bypassable = true] {name = "ctl[1,1,0].fifo2", position = [1, 1]} : !b64
  %ctl_1_1_0:3 = fabric.instantiate @pe_4(%ctl_1_1_0_fifo0 : !b64, %ctl_1_1_0_fifo1 : !b64, %ctl_1_1_0_fifo2 : !b64)
      -> (!b64, !b64, !b64) {name = "ctl[1,1,0]", position = [1, 1]}
  %ctl_1_1_1_fifo0 = fabric.fifo %switch_1_1#8 [max_depth = 16, bypassable = true] {name = "ctl[1,1,1].fifo0", position = [1, 1]} : !b64
  %ctl_1_1_1_fifo1 = fabric.fifo %switch_1_1#9 [max_depth = 16, bypassable = true] {name = "ctl[1,1,1].fifo1", position = [1, 1]} : !b64
  %ctl_1_1_1_fifo2 = fabric.fifo %switch_1_1#10 [max_depth = 16, bypassable = true] {name = "ctl[1,1,1].fifo2", position = [1, 1]} : !b64
  %ctl_1_1_1:2 = fabric.instantiate @pe_5(%ctl_1_1_1_fifo0 : !b64, %ctl_1_1_1_fifo1 : !b64, %ctl_1_1_1_fifo2 : !b64)
      -> (!b64, !b64) {name = "ctl[1,1,1]", position = [1, 1]}
  %mem_0_0_0:3 = fabric.instantiate @mem(%external : memref<?x!b64>, %scratchpad : memref<?x!b64>,
      %router_0_0#10 : !t64_4, %router_0_0#11 : !t64_4 to !t0_4, %router_0_0#12 : !t64_4,
      %router_0_0#13 : !t64_4, %router_0_0#14 : !t64_4 to !t0_4) -> (!t64_4, !t0_4, !t0_4)
      {name = "mem[0,0,0]", position = [0, 0]}
  %mem_0_1_0_fifo0 = fabric.fifo %switch_0_1#11 [max_depth = 64, bypassable = true] {name = "mem[0,1,0].fifo0", position = [0, 1]} : !b64
  %mem_0_1_0_fifo1 = fabric.fifo %switch_0_1#12 [max_depth = 16, bypassable = true] {name = "mem[0,1,0].fifo1", position = [0, 1]} : !b64
  %mem_0_1_0_fifo2 = fabric.fifo %switch_0_1#13 [max_depth = 64, bypassable = true] {name = "mem[0,1,0].fifo2", position = [0, 1]} : !b64
  %mem_0_1_0_fifo3 = fabric.fifo %switch_0_1#14 [max_depth = 16, bypassable = true] {name = "mem[0,1,0].fifo3", position = [0, 1]} : !b64
  %mem_0_1_0_fifo4 = fabric.fifo %switch_0_1#15 [max_depth = 16, bypassable = true] {name = "mem[0,1,0].fifo4", position = [0, 1]} : !b64
  %mem_0_1_0:3 = fabric.instantiate @mem_1(%external : memref<?x!b64>, %scratchpad : memref<?x!b64>,
      %mem_0_1_0_fifo0 : !b64, %mem_0_1_0_fifo1 : !b64 to !b0, %mem_0_1_0_fifo2 : !b64, %mem_0_1_0_fifo3 : !b64,
      %mem_0_1_0_fifo4 : !b64 to !b0) -> (!b64, !b0, !b0) {name = "mem[0,1,0]", position = [0, 1]}
  %mem_1_0_0_fifo0 = fabric.fifo %switch_1_0#11 [max_depth = 64, bypassable = true] {name = "mem[1,0,0].fifo0", position = [1, 0]} : !b64
  %mem_1_0_0_fifo1 = fabric.fifo %switch_1_0#12 [max_depth = 16, bypassable = true] {name = "mem[1,0,0].fifo1", position = [1, 0]} : !b64
  %mem_1_0_0_fifo2 = fabric.fifo %switch_1_0#13 [max_depth = 64, bypassable = true] {name = "mem[1,0,0].fifo2", position = [1, 0]} : !b64
  %mem_1_0_0_fifo3 = fabric.fifo %switch_1_0#14 [max_depth = 16, bypassable = true] {name = "mem[1,0,0].fifo3", position = [1, 0]} : !b64
  %mem_1_0_0_fifo4 = fabric.fifo %switch_1_0#15 [max_depth = 16, bypassable = true] {name = "mem[1,0,0].fifo4", position = [1, 0]} : !b64
  %mem_1_0_0:3 = fabric.instantiate @mem_1(%external : memref<?x!b64>, %scratchpad : memref<?x!b64>,
      %mem_1_0_0_fifo0 : !b64, %mem_1_0_0_fifo1 : !b64 to !b0, %mem_1_0_0_fifo2 : !b64, %mem_1_0_0_fifo3 : !b64,
      %mem_1_0_0_fifo4 : !b64 to !b0) -> (!b64, !b0, !b0) {name = "mem[1,0,0]", position = [1, 0]}
  %mem_1_1_0_fifo0 = fabric.fifo %switch_1_1#11 [max_depth = 64, bypassable = true] {name = "mem[1,1,0].fifo0", position = [1, 1]} : !b64
  %mem_1_1_0_fifo1 = fabric.fifo %switch_1_1#12 [max_depth = 16, bypassable = true] {name = "mem[1,1,0].fifo1", position = [1, 1]} : !b64
  %mem_1_1_0_fifo2 = fabric.fifo %switch_1_1#13 [max_depth = 64, bypassable = true] {name = "mem[1,1,0].fifo2", position = [1, 1]} : !b64
  %mem_1_1_0_fifo3 = fabric.fifo %switch_1_1#14 [max_depth = 16, bypassable = true] {name = "mem[1,1,0].fifo3", position = [1, 1]} : !b64
  %mem_1_1_0_fifo4 = fabric.fifo %switch_1_1#15 [max_depth = 16, bypassable = true] {name = "mem[1,1,0].fifo4", position = [1, 1]} : !b64
  %mem_1_1_0:3 = fabric.instantiate @mem_1(%external : memref<?x!b64>, %scratchpad : memref<?x!b64>,
      %mem_1_1_0_fifo0 : !b64, %mem_1_1_0_fifo1 : !b64 to !b0, %mem_1_1_0_fifo2 : !b64, %mem_1_1_0_fifo3 : !b64,
      %mem_1_1_0_fifo4 : !b64 to !b0) -> (!b64, !b0, !b0) {name = "mem[1,1,0]", position = [1, 1]}
  %link_0_0_N_0 = fabric.fifo %switch_0_0#4 [max_depth = 4, bypassable = false] {name = "link[0,0,N,0]", position = [0, 0]} : !b64
  %link_0_0_N_1 = fabric.fifo %switch_0_0#5 [max_depth = 4, bypassable = false] {name = "link[0,0,N,1]", position = [0, 0]} : !b64
  %link_0_0_N_2 = fabric.fifo %switch_0_0#6 [max_depth = 4, bypassable = false] {name = "link[0,0,N,2]", position = [0, 0]} : !b64
  %link_0_0_N_3 = fabric.fifo %router_0_0#15 [max_depth = 8, bypassable = false] {queue_discipline = "per_tag_virtual_channel",
      reserved_slots = 2, name = "link[0,0,N,3]", position = [0, 0]} : !t64_4
  %link_0_0_E_0 = fabric.fifo %switch_0_0#7 [max_depth = 4, bypassable = false] {name = "link[0,0,E,0]", position = [0, 0]} : !b64
  %link_0_0_E_1 = fabric.fifo %switch_0_0#8 [max_depth = 4, bypassable = false] {name = "link[0,0,E,1]", position = [0, 0]} : !b64
  %link_0_0_E_2 = fabric.fifo %switch_0_0#9 [max_depth = 4, bypassable = false] {name = "link[0,0,E,2]", position = [0, 0]} : !b64
  %link_0_0_E_3 = fabric.fifo %router_0_0#16 [max_depth = 8, bypassable = false] {queue_discipline = "per_tag_virtual_channel",
      reserved_slots = 2, name = "link[0,0,E,3]", position = [0, 0]} : !t64_4
  %link_1_0_N_0 = fabric.fifo %switch_1_0#16 [max_depth = 4, bypassable = false] {name = "link[1,0,N,0]", position = [1, 0]} : !b64
  %link_1_0_N_1 = fabric.fifo %switch_1_0#17 [max_depth = 4, bypassable = false] {name = "link[1,0,N,1]", position = [1, 0]} : !b64
  %link_1_0_N_2 = fabric.fifo %switch_1_0#18 [max_depth = 4, bypassable = false] {name = "link[1,0,N,2]", position = [1, 0]} : !b64
  %link_1_0_N_3 = fabric.fifo %router_1_0#2 [max_depth = 8, bypassable = false] {queue_discipline = "per_tag_virtual_channel",
      reserved_slots = 2, name = "link[1,0,N,3]", position = [1, 0]} : !t64_4
  %link_1_0_W_0 = fabric.fifo %switch_1_0#19 [max_depth = 4, bypassable = false] {name = "link[1,0,W,0]", position = [1, 0]} : !b64
  %link_1_0_W_1 = fabric.fifo %switch_1_0#20 [max_depth = 4, bypassable = false] {name = "link[1,0,W,1]", position = [1, 0]} : !b64
  %link_1_0_W_2 = fabric.fifo %switch_1_0#21 [max_depth = 4, bypassable = false] {name = "link[1,0,W,2]", position = [1, 0]} : !b64
  %link_1_0_W_3 = fabric.fifo %router_1_0#3 [max_depth = 8, bypassable = false] {queue_discipline = "per_tag_virtual_channel",
      reserved_slots = 2, name = "link[1,0,W,3]", position = [1, 0]} : !t64_4
  %link_0_1_E_0 = fabric.fifo %switch_0_1#16 [max_depth = 4, bypassable = false] {name = "link[0,1,E,0]", position = [0, 1]} : !b64
  %link_0_1_E_1 = fabric.fifo %switch_0_1#17 [max_depth = 4, bypassable = false] {name = "link[0,1,E,1]", position = [0, 1]} : !b64
  %link_0_1_E_2 = fabric.fifo %switch_0_1#18 [max_depth = 4, bypassable = false] {name = "link[0,1,E,2]", position = [0, 1]} : !b64
  %link_0_1_E_3 = fabric.fifo %router_0_1#2 [max_depth = 8, bypassable = false] {queue_discipline = "per_tag_virtual_channel",
      reserved_slots = 2, name = "link[0,1,E,3]", position = [0, 1]} : !t64_4
  %link_0_1_S_0 = fabric.fifo %switch_0_1#19 [max_depth = 4, bypassable = false] {name = "link[0,1,S,0]", position = [0, 1]} : !b64
  %link_0_1_S_1 = fabric.fifo %switch_0_1#20 [max_depth = 4, bypassable = false] {name = "link[0,1,S,1]", position = [0, 1]} : !b64
  %link_0_1_S_2 = fabric.fifo %switch_0_1#21 [max_depth = 4, bypassable = false] {name = "link[0,1,S,2]", position = [0, 1]} : !b64
  %link_0_1_S_3 = fabric.fifo %router_0_1#3 [max_depth = 8, bypassable = false] {queue_discipline = "per_tag_virtual_channel",
      reserved_slots = 2, name = "link[0,1,S,3]", position = [0, 1]} : !t64_4
  %link_1_1_S_0 = fabric.fifo %switch_1_1#16 [max_depth = 4, bypassable = false] {name = "link[1,1,S,0]", position = [1, 1]} : !b64
  %link_1_1_S_1 = fabric.fifo %switch_1_1#17 [max_depth = 4, bypassable = false] {name = "link[1,1,S,1]", position = [1, 1]} : !b64
  %link_1_1_S_2 = fabric.fifo %switch_1_1#18 [max_depth = 4, bypassable = false] {name = "link[1,1,S,2]", position = [1, 1]} : !b64
  %link_1_1_S_3 = fabric.fifo %router_1_1#2 [max_depth = 8, bypassable = false] {queue_discipline = "per_tag_virtual_channel",
      reserved_slots = 2, name = "link[1,1,S,3]", position = [1, 1]} : !t64_4
  %link_1_1_W_0 = fabric.fifo %switch_1_1#19 [max_depth = 4, bypassable = false] {name = "link[1,1,W,0]", position = [1, 1]} : !b64
  %link_1_1_W_1 = fabric.fifo %switch_1_1#20 [max_depth = 4, bypassable = false] {name = "link[1,1,W,1]", position = [1, 1]} : !b64
  %link_1_1_W_2 = fabric.fifo %switch_1_1#21 [max_depth = 4, bypassable = false] {name = "link[1,1,W,2]", position = [1, 1]} : !b64
  %link_1_1_W_3 = fabric.fifo %router_1_1#3 [max_depth = 8, bypassable = false] {queue_discipline = "per_tag_virtual_channel",
      reserved_slots = 2, name = "link[1,1,W,3]", position = [1, 1]} : !t64_4
  fabric.yield %switch_0_1#22 : !b64, %switch_0_1#23 : !b64
}

fabric.system @"mesh:2x2,cores=2" {
  fabric.host @host {isa = "rv64gc", abi = "lp64d", speed = 100, launch_cycles = 16, position = [0, 0]}
  fabric.core @core0 : @"mesh:2x2" {isa = "rv64gc", abi = "lp64d", contexts = 64, cache_bytes = 32768,
      position = [1, 0]}
  fabric.router @router0 {position = [1, 0]}
  fabric.core @core1 : @"mesh:2x2" {isa = "rv64gc", abi = "lp64d", contexts = 64, cache_bytes = 32768,
      position = [2, 0]}
  fabric.router @router1 {position = [2, 0]}
  fabric.memory @dram {bandwidth = 16, latency = 40, position = [0, 1]}
  fabric.link @core0 -> @router0 {bandwidth = 32, latency = 2, channels = 4}
  fabric.link @router0 -> @core0 {bandwidth = 32, latency = 2, channels = 4}
  fabric.link @core1 -> @router1 {bandwidth = 32, latency = 2, channels = 4}
  fabric.link @router1 -> @core1 {bandwidth = 32, latency = 2, channels = 4}
  fabric.link @router0 -> @router1 {bandwidth = 32, latency = 2, channels = 4}
  fabric.link @router1 -> @router0 {bandwidth = 32, latency = 2, channels = 4}
  fabric.link @host -> @router0 {bandwidth = 32, latency = 2, channels = 4}
  fabric.link @router0 -> @host {bandwidth = 32, latency = 2, channels = 4}
  fabric.link @dram -> @router0 {bandwidth = 32, latency = 2, channels = 4}
  fabric.link @router0 -> @dram {bandwidth = 32, latency = 2, channels = 4}
}
