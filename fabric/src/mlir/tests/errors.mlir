// Each later paragraph breaks one rule, and is read with this one ahead of it.
!w = !fabric.bits<32>
!n = !fabric.bits<8>
!t = !fabric.bits_tag<32, 2>
!ram = memref<?x!w>
fabric.fu @neg (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.op [@arith.negf] (%a) : (!w) -> !w
  fabric.yield %r : !w
}

// A comma is missing.
fabric.module @m(%a : !w) {
  %s = fabric.switch [spatial] %a : (!w !w) -> !w
}

// A body does not end.
fabric.module @m() {

// A string does not end.
fabric.module @"m() {}

// An escape is unknown.
fabric.module @"\q"() {}

// An op is misspelt.
fabric.module @m(%a : !w) {
  %q = fabric.fiffo %a [max_depth = 2] : !w
}

// A generic op is of another dialect.
fabric.module @m(%a : !w) {
  %q = "arith.addi"(%a, %a) : (!w, !w) -> !w
}

// A system has a host.
fabric.system @s {}

// A schedule is misspelt.
fabric.module @m(%a : !w) {
  %s = fabric.switch [spacial] %a : (!w) -> !w
}

// An alias is not defined.
fabric.module @m(%a : !word) {}

// A type is not a port's.
fabric.module @m(%a : i32) {}

// A tag has no bits.
fabric.module @m(%a : !fabric.bits_tag<8, 0>) {}

// A port is too wide.
fabric.module @m(%a : !fabric.bits<5000>) {
  %q = fabric.fifo %a [max_depth = 2] : !fabric.bits<5000>
}

// A tag is too wide.
fabric.switch @s [spatial] (!fabric.bits_tag<8, 17>) -> !t

// Results and names differ in number.
fabric.module @m(%a : !w) {
  %s:3 = fabric.switch [spatial] %a : (!w) -> (!w, !w)
}

// Operands and types differ in number.
fabric.module @m(%a : !w) {
  %s = fabric.switch [spatial] %a : (!w, !w) -> !w
}

// There is no module.
// Only a template.

// Hardware is outside a module.
%q = fabric.fifo %q [max_depth = 2] : !w

// A unit is outside a PE.
fabric.module @m(%a : !w) {
  %r = fabric.instantiate @neg(%a : !w) -> !w
}

// A token has two consumers.
fabric.module @m(%a : !w) -> !w {
  %q = fabric.fifo %a [max_depth = 2] : !w
  fabric.yield %a : !w
}

// A value is not defined.
fabric.module @m(%input : !w) {
  %q = fabric.fifo %inptu [max_depth = 2] : !w
}

// A result is not in its group.
fabric.module @m(%a : !w) {
  %s:2 = fabric.switch [spatial] %s#2 : (!w) -> (!w, !w)
}

// A value is defined twice.
fabric.module @m(%a : !w) {
  %a = fabric.fifo %a [max_depth = 2] : !w
}

// A value is used with another width.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 2] : !n
}

// Tagged meets untagged.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 2] : !w to !t
}

// A memref becomes a token.
fabric.module @m(%a : !ram) {
  %q = fabric.fifo %a [max_depth = 2] : !ram to !w
}

// A FIFO holds a memref.
fabric.module @m(%a : !ram) {
  %q = fabric.fifo %a [max_depth = 2] : !ram
}

// A yield has too few values.
fabric.module @m(%a : !w) -> (!w, !w) {
  fabric.yield %a : !w
}

// A yield has the wrong type.
fabric.module @m(%a : !w) -> !n {
  fabric.yield %a : !w
}

// A yield drops a tag.
fabric.module @m(%a : !t) -> !w {
  fabric.yield %a : !t to !w
}

// A yield is missing.
fabric.module @m() -> !w {}

// A yield is not last.
fabric.module @m(%a : !w) -> !w {
  fabric.yield %a : !w
  %q = fabric.fifo %q [max_depth = 2] : !w
}

// A template has a result.
%s = "fabric.switch"() {sym_name = "s"} : () -> !w

// A symbol is defined twice.
fabric.module @neg() {}

// A symbol is not defined.
fabric.module @m(%a : !w) {
  fabric.instantiate @nge()
}

// A symbol is hidden in another module.
fabric.module @outer() { fabric.module @inner() {} }
fabric.module @m() { fabric.instantiate @inner() }

// An instance has the wrong inputs.
fabric.module @inner(%a : !n) {}
fabric.module @m(%a : !w) { fabric.instantiate @inner(%a : !w) }

// An instance has the wrong results.
fabric.module @inner() {}
fabric.module @m() { %r = fabric.instantiate @inner() -> !w }

// Modules contain each other.
fabric.module @one() { fabric.instantiate @two() }
fabric.module @two() { fabric.instantiate @one() }

// A name is given twice.
fabric.module @m(%a : !w) {
  %p = fabric.fifo %a [max_depth = 2] {name = "q"} : !w
  %q = fabric.fifo %p [max_depth = 2] {name = "q"} : !w
}

// A name has a colon.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 2] {name = "a:b"} : !w
}

// A position is not a pair.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 2] {position = [1]} : !w
}

// A key is given twice.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 2] {max_depth = 3} : !w
}

// A key is misspelt.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 2, bypasable = true] : !w
}

// A key is missing.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [bypassable = true] : !w
}

// A key is on the wrong op.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 2] {latency = 3} : !w
}

// A number is negative.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = -1] : !w
}

// A FIFO has no slots.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 0] : !w
}

// Channels are untagged.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 2] {queue_discipline = "per_tag_virtual_channel"} : !w
}

// Channels are bypassable.
fabric.module @m(%a : !t) {
  %q = fabric.fifo %a [max_depth = 2, bypassable] {queue_discipline = "per_tag_virtual_channel"} : !t
}

// A channel reserves too much.
fabric.module @m(%a : !t) {
  %q = fabric.fifo %a [max_depth = 2] {queue_discipline = "per_tag_virtual_channel", reserved_slots = 3} : !t
}

// One queue reserves slots.
fabric.module @m(%a : !t) {
  %q = fabric.fifo %a [max_depth = 2] {reserved_slots = 1} : !t
}

// An enum is misspelt.
fabric.module @m(%a : !w) {
  %q = fabric.fifo %a [max_depth = 2] {queue_discipline = #fabric.queue_discipline<strict_fif>} : !w
}

// Adding a tag changes the data.
fabric.module @m(%a : !n) {
  %b = fabric.boundary [s2t] %a : !n -> !t
}

// There is no tag to drop.
fabric.module @m(%a : !w) {
  %b = fabric.boundary [t2s] %a : !w -> !w
}

// There is no tag to rewrite.
fabric.module @m(%a : !w) {
  %b = fabric.boundary [t2t] %a : !w -> !t
}

// A rewrite has no entries.
fabric.module @m(%a : !t) {
  %b = fabric.boundary [t2t] %a {lut_size = 0} : !t -> !t
}

// Only a rewrite has a table.
fabric.module @m(%a : !w) {
  %b = fabric.boundary [s2t] %a {lut_size = 2} : !w -> !t
}

// A switch is too large.
fabric.switch @s [spatial] (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)
  -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w)

// A table has a short row.
fabric.switch @s [spatial] (!w, !w) -> (!w, !w)
  [{connectivity_table = ["11", "1"]}]

// A table has too few rows.
fabric.switch @s [spatial] (!w, !w) -> (!w, !w)
  [{connectivity_table = ["11"]}]

// A table has an empty row.
fabric.switch @s [spatial] (!w, !w) -> (!w, !w)
  [{connectivity_table = ["11", "00"]}]

// A table has an empty column.
fabric.switch @s [spatial] (!w, !w) -> (!w, !w)
  [{connectivity_table = ["01", "01"]}]

// A switch mixes tagged and untagged.
fabric.switch @s [spatial] (!w) -> !t

// A temporal switch is untagged.
fabric.switch @s [temporal] (!w, !w) -> (!w, !w)
  [{route_table_size = 2}]

// A temporal switch has no rows.
fabric.switch @s [temporal] (!t) -> !t [{route_table_size = 0}]

// A grant policy is missing.
fabric.switch @s [temporal] (!t, !t) -> (!t, !t)
  [{route_table_size = 2}]

// A grant policy is needless.
fabric.switch @s [temporal] (!t, !t) -> (!t, !t)
  [{route_table_size = 2, connectivity_table = ["01", "10"],
  grant_policy = #fabric.switch_fixed_priority<requester_order = array<i64: 0, 1>>}]

// A grant policy leaves an input out.
fabric.switch @s [temporal] (!t, !t) -> (!t, !t)
  [{route_table_size = 2, grant_policy = #fabric.switch_fixed_priority<requester_order = array<i64: 0, 0>>}]

// Turns start at an input that is not there.
fabric.switch @s [temporal] (!t, !t) -> !t [{route_table_size = 2,
  grant_policy = #fabric.switch_round_robin<requester_cycle = array<i64: 0, 1>, reset_requester = 2>}]

// A grant policy is of no known kind.
fabric.switch @s [temporal] (!t, !t) -> (!t, !t)
  [{route_table_size = 2, grant_policy = "fair"}]

// A spatial switch has a grant policy.
fabric.switch @s [spatial] (!w, !w) -> (!w, !w)
  [{grant_policy = #fabric.switch_fixed_priority<requester_order = array<i64: 0, 1>>}]

// A switch is configured.
fabric.module @m(%a : !w) {
  %s = fabric.switch [spatial] %a [{connectivity_table = ["1"]}] {route_table = ["1"]} : (!w) -> !w
}

// A crossbar holds a FIFO.
fabric.module @m(%a : !w) -> !w attributes {crossbar} {
  %q = fabric.fifo %a [max_depth = 2] : !w
  fabric.yield %q : !w
}

// A crossbar has a bottleneck.
fabric.module @m(%a : !w, %b : !w) -> (!w, !w) attributes {crossbar} {
  %one = fabric.switch [spatial] %a, %b : (!w, !w) -> !w
  %two:2 = fabric.switch [spatial] %one : (!w) -> (!w, !w)
  fabric.yield %two#0, %two#1 : !w, !w
}

// A crossbar has two paths.
fabric.module @m(%a : !w) -> !w attributes {crossbar} {
  %two:2 = fabric.switch [spatial] %a : (!w) -> (!w, !w)
  %one = fabric.switch [spatial] %two#0, %two#1 : (!w, !w) -> !w
  fabric.yield %one : !w
}

// A crossbar has a cycle.
fabric.module @m(%a : !w) -> !w attributes {crossbar} {
  %s:2 = fabric.switch [spatial] %s#0, %a : (!w, !w) -> (!w, !w)
  fabric.yield %s#1 : !w
}

// A crossbar narrows.
fabric.module @m(%a : !w) -> !w attributes {crossbar} {
  %s = fabric.switch [spatial] %a : (!w to !n) -> !w
  fabric.yield %s : !w
}

// A crossbar mixes schedules.
fabric.module @m(%a : !t) -> !t attributes {crossbar} {
  %s = fabric.switch [spatial] %a : (!t) -> !t
  %r = fabric.switch [temporal] %s [{route_table_size = 2}] : (!t) -> !t
  fabric.yield %r : !t
}

// A crossbar grants out of order.
fabric.module @m(%a : !t, %b : !t) -> !t attributes {crossbar,
    grant_policy = #fabric.switch_fixed_priority<requester_order = array<i64: 0, 1>>} {
  %s = fabric.switch [temporal] %a, %b [{route_table_size = 2,
    grant_policy = #fabric.switch_fixed_priority<requester_order = array<i64: 1, 0>>}] : (!t, !t) -> !t
  fabric.yield %s : !t
}

// A PE has no unit.
fabric.pe @p [spatial] (!w) -> !w { ^bb0(%a : !w):
}

// A PE has ports of two widths.
fabric.pe @p [spatial] (!w) -> !n { ^bb0(%a : !w):
  fabric.instantiate @neg(%a : !w) -> !w
}

// A spatial PE is too large.
fabric.pe @p [spatial] (!w) -> (!w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w,
    !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w,
    !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w, !w) { ^bb0(%a : !w):
  fabric.instantiate @neg(%a : !w) -> !w
}

// A spatial PE is tagged.
fabric.pe @p [spatial] (!t) -> !t { ^bb0(%a : !w):
  fabric.instantiate @neg(%a : !w) -> !w
}

// A spatial PE has rows.
fabric.pe @p [spatial] (!w) -> !w attributes {num_instruction = 4} { ^bb0(%a : !w):
  fabric.instantiate @neg(%a : !w) -> !w
}

// A temporal PE has no rows.
fabric.pe @p [temporal] (!t) -> !t attributes {num_instruction = 0} { ^bb0(%a : !w):
  fabric.instantiate @neg(%a : !w) -> !w
}

// A tag width differs from the ports.
fabric.pe @p [temporal] (!t) -> !t attributes {num_instruction = 2, tag_width = 3} { ^bb0(%a : !w):
  fabric.instantiate @neg(%a : !w) -> !w
}

// A register FIFO has three ports.
fabric.pe @p [temporal] (!t) -> !t attributes {num_instruction = 2, reg_fifo_ports = 3} { ^bb0(%a : !w):
  fabric.instantiate @neg(%a : !w) -> !w
}

// A temporal PE is fed without a tag.
fabric.module @m(%a : !w) {
  %p = fabric.pe [temporal] (%x = %a : !w) -> !t attributes {num_instruction = 2} {
    fabric.instantiate @neg(%x : !w) -> !w
  }
}

// A block differs from its template's ports.
fabric.pe @p [spatial] (!n) -> !n { ^bb0(%a : !w):
  fabric.instantiate @neg(%a : !w) -> !w
}

// A PE holds a FIFO.
fabric.pe @p [spatial] (!w) -> !w { ^bb0(%a : !w):
  %q = fabric.fifo %a [max_depth = 2] : !w
}

// A unit reads a unit.
fabric.pe @p [spatial] (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.instantiate @neg(%a : !w) -> !w
  fabric.instantiate @neg(%r : !w) -> !w
}

// A unit reads past its own inputs.
fabric.pe @p [spatial] (!w) -> !w { ^bb0(%a : !w):
  fabric.fu (%x = %a : !w) -> !w {
    %r = fabric.op [@arith.addi] (%x, %a) : (!w, !w) -> !w
    fabric.yield %r : !w
  }
}

// A unit narrows its result.
fabric.pe @p [spatial] (!w) -> !w { ^bb0(%a : !w):
  fabric.fu (%x = %a : !w) -> !n {
    %r = fabric.op [@arith.negf] (%x) : (!w) -> !w
    fabric.yield %r : !w to !n
  }
}

// A unit has no op.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.mux %a, %a : !w
  fabric.yield %r : !w
}

// A unit holds a FIFO.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.fifo %a [max_depth = 2] : !w
  fabric.yield %r : !w
}

// A unit has a tag.
fabric.fu @u (!w) -> !t { ^bb0(%a : !w):
  %r = fabric.op [@arith.negf] (%a) : (!w) -> !t
  fabric.yield %r : !t
}

// A mux has one input.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.mux %a : !w
  fabric.yield %r : !w
}

// A demux has one output.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.demux %a : !w -> 1
  fabric.yield %r : !w
}

// A demux changes the width.
fabric.fu @u (!w) -> () { ^bb0(%a : !w):
  %r:2 = "fabric.demux"(%a) : (!w) -> (!w, !n)
}

// A unit has too many settings.
fabric.fu @u (!w) -> () { ^bb0(%a : !w):
  %p:300 = fabric.demux %a : !w -> 300
  %q:300 = fabric.demux %a : !w -> 300
  %r = fabric.op [@arith.addi] (%p#0, %q#0) : (!w, !w) -> !w
}

// A mux is configured.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.mux %a, %a {sel = 1} : !w
  fabric.yield %r : !w
}

// An op mixes families.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.op [@arith.addi, @arith.muli] (%a, %a) : (!w, !w) -> !w
  fabric.yield %r : !w
}

// An op lists nothing.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.op [] (%a, %a) : (!w, !w) -> !w
  fabric.yield %r : !w
}

// An op's name is misspelt.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.op [@arith.adi] (%a, %a) : (!w, !w) -> !w
  fabric.yield %r : !w
}

// An op takes no time.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.op [@arith.addi] (%a, %a) {latency = 0} : (!w, !w) -> !w
  fabric.yield %r : !w
}

// A parameter is misspelt.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.op [@arith.addi] (%a, %a) {hw_params = {integer_width = [8]}} : (!w, !w) -> !w
  fabric.yield %r : !w
}

// A predicate is unknown.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.op [@arith.cmpi] (%a, %a) {predicates = ["lt"]} : (!w, !w) -> !w
  fabric.yield %r : !w
}

// A float format is unknown.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.op [@arith.addf] (%a, %a) {float_formats = ["single"]} : (!w, !w) -> !w
  fabric.yield %r : !w
}

// An attribute is a byte array.
fabric.fu @u (!w) -> !w { ^bb0(%a : !w):
  %r = fabric.op [@arith.addi] (%a, %a) {capability = array<i8: 1, 2>} : (!w, !w) -> !w
  fabric.yield %r : !w
}

// A mem has a contract.
fabric.module @m(%a : !ram) {
  fabric.mem contract #fabric.memory_contract<engine = array<i8: 0, 1>> mgr(%a) : (!ram) -> ()
}

// A load lacks its order.
fabric.module @m(%ram : !ram, %a : !w) {
  %r:2 = fabric.mem [spatial] mgr(%ram) load(%a) : (!ram, !w) -> (!w, !w)
}

// A load lacks its done.
fabric.module @m(%ram : !ram, %a : !w, %b : !w) {
  %r = fabric.mem [spatial] mgr(%ram) load(%a, %b) : (!ram, !w, !w) -> !w
}

// A token is a manager.
fabric.module @m(%ram : !ram, %a : !w) {
  fabric.mem [spatial] mgr(%ram, %a) : (!ram, !w) -> ()
}

// A memref is not first.
fabric.mem @e [spatial] (!w, !w, !ram) -> (!w, !w) [{}]

// A group size differs from the ports.
fabric.mem @e [spatial] (!ram, !w, !w) -> (!w, !w) [{load_group_size = 2}]

// A mem has no target.
fabric.mem @e [spatial] (!w, !w) -> (!w, !w) [{}]

// A port reaches a target that is not there.
fabric.mem @e [spatial] (!ram, !w, !w) -> (!w, !w) [{dispatch_eligibility = [[1]]}]

// A port reaches no target.
fabric.mem @e [spatial] (!ram, !w, !w) -> (!w, !w) [{dispatch_eligibility = [[]]}]

// A temporal mem is untagged.
fabric.mem @e [temporal] (!ram, !w, !w) -> (!w, !w) [{operation_table_size = 2}]

// A mem can issue nothing.
fabric.mem @e [spatial] (!ram, !w, !w) -> (!w, !w) [{operation_issue_depth = 0}]

// Storage has no banks.
fabric.mem @e [spatial] (!ram, !w, !w) -> (!w, !w) [{storage = {bytes = 64, banks = 0}}]

// Storage has an unknown key.
fabric.mem @e [spatial] (!ram, !w, !w) -> (!w, !w) [{storage = {bytes = 64, ways = 2}}]

// A memref leads only to itself.
fabric.module @m() {
  %ram, %r:2 = fabric.mem [spatial] mgr(%ram) load(%r#0, %r#1) : (!ram, !w, !w) -> (!ram, !w, !w)
}

// A memory is described and is not there.
fabric.module @m() attributes {memories = [{latency = 3}]} {}
