#here = loc("spellings.mlir":1:1)
#fork = {connectivity_table = ["1", "1"]}
!byte = !fabric.bits<8>
!word = !fabric.bits<32>
!tagged = !fabric.bits_tag<32,2>
!ram = memref<?x!word>

module @wrapper attributes {note = "ignored", scale = 1.5e-3 : f32, map = affine_map<(d0) -> (d0)>} {
  fabric.module @never_used() {}

  fabric.module @"the \22top\22\0A"(%in : !word loc(#here), %dram : !ram, %tag : !fabric.bits<2>) -> (!byte, !ram, !word)
      attributes {memories = [{name = "main memory", latency = 9}], host = {name = "cpu", position = [7, 7]}} {
    %0:2 = fabric.instantiate @library::@fork(%in : !word) -> (!word, !word) loc(#below)
    %tile = fabric.instantiate @library(%0#0 : !word to !byte) -> !word {position = [10, 20]}
    %tagged = fabric.boundary [s2t] %tile, %tag : (!word, !fabric.bits<2>) -> !tagged
    %pe = fabric.pe [temporal] (%a = %tagged : !tagged to !word) -> !tagged attributes {
        num_instruction = 0x4 : i32, operand_buffer_mode = "all_fu_share",
        fu_config_mode = #fabric<fu_config_mode per_fu_config>} {
      fabric.fu @compare (!byte) -> !word {
      ^entry(%x : !byte):
        %y = fabric.op [@arith.cmpi] (%x, %x) {behavior = #fabric.behavior<{wrap}, 2 x 3>,
          hw_params = [{integer_widths = array<i32: 1, 8, 4>, predicates = [2 : i64, "EQ", #arith.predicate<ult>],
            index_widths = [32], element_widths = [8], max_payload_bits = 64}]} : (!byte, !byte) -> !byte
        fabric.yield %y : !byte to !word
      }
      fabric.instantiate @compare(%a : !word to !byte) -> !word
      %ignored = "fabric.fu"(%a) ({
      ^bb0(%x: !word):
        %sum = "fabric.op"(%x, %sum) <{op_list = [@arith.addf]}> {float_formats = [f16, "f32", 64, bf16]}
          : (!word, !word) -> !word
        "fabric.yield"(%sum) : (!word) -> ()
      }) : (!word) -> !word
    }
    %retag = fabric.boundary [t2t] %pe : (!tagged) -> !fabric.bits_tag<32, 3>
    %data, %its_tag = fabric.boundary [t2s] %retag : !fabric.bits_tag<32, 3> to !tagged -> (!word, !fabric.bits<2>)
    %view, %cache:2 = fabric.instantiate @cached(%dram, %data, %its_tag : !ram, !word, !fabric.bits<2> to !fabric.bits<0>)
      -> (!ram, !word, !fabric.bits<0>) {name = "cache"}
    %loaded:2 = fabric.mem [spatial] mgr(%view, %dram) load(%cache#0, %cache#1) [{dispatch_eligibility = ["01"]}]
      : (!ram, memref<?xi32>, !word, !fabric.bits<0>) -> (!byte, !fabric.bits<0>)
    fabric.yield %loaded#0 : !byte, %view : !ram, %0#1 : !word
  }

  fabric.mem @cached [spatial] (!ram, !word, !fabric.bits<0>) -> (!ram, !word, !fabric.bits<0>)
    [{storage = {bytes = 256}, dispatch_eligibility = {operation_port_requests = [[0, 1]], subordinate_requests = [[1]]}}]

  fabric.module @library(%narrow : !byte) -> !word {
    fabric.switch @fork [spatial] (!word) -> (!word, !word) [#fork]
    %wide = fabric.fifo %narrow [max_depth = 1 : i32, bypassable = true] {position = [1, 2]} : !byte to !word
    %1 = fabric.fifo %wide [max_depth = 1, bypassable = true] : !word
    fabric.yield %1 : !word
  }
}
#below = loc(callsite("f" at "g":2:3))
