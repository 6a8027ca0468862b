func.func private @op1(!spatial.queue<none>)
func.func private @op2(!spatial.queue<none>, !spatial.queue<none>)
func.func private @op3(!spatial.queue<none>, !spatial.queue<none>, !spatial.queue<none>)
%start_q = spatial.queue<1>() {name = "start"} : !spatial.queue<none>
%stream_i_q = spatial.queue<1>() {name = "stream_i"} : !spatial.queue<none>
%stream_i_phase_q = spatial.queue<1>() {name = "stream_i.phase"} : !spatial.queue<none>
%address_from_q = spatial.queue<1>() {name = "address_from"} : !spatial.queue<none>
%load_from_q = spatial.queue<1>() {name = "load_from"} : !spatial.queue<none>
%add_from_q = spatial.queue<1>() {name = "add_from"} : !spatial.queue<none>
%address_to_q = spatial.queue<1>() {name = "address_to"} : !spatial.queue<none>
%store_to_q = spatial.queue<1>() {name = "store_to"} : !spatial.queue<none>
%drain_to_q = spatial.queue<1>() {name = "drain_to"} : !spatial.queue<none>
%start = spatial.node @op1(%start_q) {name = "start"} : (!spatial.queue<none>) -> !spatial.node
%stream_i = spatial.node @op3(%start_q, %stream_i_q, %stream_i_phase_q) {name = "stream_i"} : (!spatial.queue<none>, !spatial.queue<none>, !spatial.queue<none>) -> !spatial.node
%address_from = spatial.node @op2(%stream_i_q, %address_from_q) {name = "address_from"} : (!spatial.queue<none>, !spatial.queue<none>) -> !spatial.node
%load_from = spatial.node @op2(%address_from_q, %load_from_q) {name = "load_from"} : (!spatial.queue<none>, !spatial.queue<none>) -> !spatial.node
%add_from = spatial.node @op2(%load_from_q, %add_from_q) {name = "add_from"} : (!spatial.queue<none>, !spatial.queue<none>) -> !spatial.node
%address_to = spatial.node @op2(%stream_i_q, %address_to_q) {name = "address_to"} : (!spatial.queue<none>, !spatial.queue<none>) -> !spatial.node
%store_to = spatial.node @op3(%add_from_q, %address_to_q, %store_to_q) {name = "store_to"} : (!spatial.queue<none>, !spatial.queue<none>, !spatial.queue<none>) -> !spatial.node
%drain_to = spatial.node @op3(%stream_i_phase_q, %store_to_q, %drain_to_q) {name = "drain_to"} : (!spatial.queue<none>, !spatial.queue<none>, !spatial.queue<none>) -> !spatial.node
%finish = spatial.node @op1(%drain_to_q) {name = "finish"} : (!spatial.queue<none>) -> !spatial.node
layout.platform<"mesh:2x2,temporal=0,control_pes=1"> {
  layout.device<"loom"> {
    layout.place<"host:start">(%start : !spatial.node)
    layout.place<"ctl[0,1,0]">(%stream_i : !spatial.node)
    layout.place<"mem[1,1,0]:load0">(%address_from : !spatial.node)
    layout.place<"mem[1,1,0]:load0">(%load_from : !spatial.node)
    layout.place<"pe[1,1]">(%add_from : !spatial.node)
    layout.place<"mem[0,1,0]:store0">(%address_to : !spatial.node)
    layout.place<"mem[0,1,0]:store0">(%store_to : !spatial.node)
    layout.place<"pe[0,1]">(%drain_to : !spatial.node)
    layout.place<"host:finish">(%finish : !spatial.node)
    layout.route<[]>(%start : !spatial.node -> %start_q : !spatial.queue<none>)
    layout.route<[]>(%start_q : !spatial.queue<none> -> %stream_i : !spatial.node)
    layout.route<[]>(%stream_i : !spatial.node -> %stream_i_q : !spatial.queue<none>)
    layout.route<["link[0,1,E,0]"]>(%stream_i_q : !spatial.queue<none> -> %address_from : !spatial.node)
    layout.route<[]>(%stream_i_q : !spatial.queue<none> -> %address_to : !spatial.node)
    layout.route<[]>(%stream_i : !spatial.node -> %stream_i_phase_q : !spatial.queue<none>)
    layout.route<[]>(%stream_i_phase_q : !spatial.queue<none> -> %drain_to : !spatial.node)
    layout.route<[]>(%address_from : !spatial.node -> %address_from_q : !spatial.queue<none>)
    layout.route<[]>(%address_from_q : !spatial.queue<none> -> %load_from : !spatial.node)
    layout.route<[]>(%load_from : !spatial.node -> %load_from_q : !spatial.queue<none>)
    layout.route<[]>(%load_from_q : !spatial.queue<none> -> %add_from : !spatial.node)
    layout.route<[]>(%add_from : !spatial.node -> %add_from_q : !spatial.queue<none>)
    layout.route<["link[1,1,W,0]"]>(%add_from_q : !spatial.queue<none> -> %store_to : !spatial.node)
    layout.route<[]>(%address_to : !spatial.node -> %address_to_q : !spatial.queue<none>)
    layout.route<[]>(%address_to_q : !spatial.queue<none> -> %store_to : !spatial.node)
    layout.route<[]>(%store_to : !spatial.node -> %store_to_q : !spatial.queue<none>)
    layout.route<[]>(%store_to_q : !spatial.queue<none> -> %drain_to : !spatial.node)
    layout.route<[]>(%drain_to : !spatial.node -> %drain_to_q : !spatial.queue<none>)
    layout.route<[]>(%drain_to_q : !spatial.queue<none> -> %finish : !spatial.node)
  } {loom.clauses = {
    buffer = [
      {off = "*", on = ["pe[0,1].fifo0", "pe[0,1].fifo1", "pe[1,1].fifo0", "mem[0,1,0].fifo2", "mem[0,1,0].fifo3", "mem[1,1,0].fifo0"]}],
    fuse = [
      {op = ["address_from", "load_from"]},
      {op = ["address_to", "store_to"]}],
    made_for = {fabric = "mesh:2x2,temporal=0,control_pes=1", fabric_identity = "sha256:def9e5de7334a7f6a2fc5ccc0f714ad636696c948274c40f44407f33a4521758", kernel = "twice", kernel_identity = "sha256:ee5ddb76b30582e4760a61751df050d0eb726a9009a29ee8cb99b0df9a629086", ops = {add_from = "12b0c581", address_from = "28728d0a", address_to = "1704ffc7", drain_to = "b54d4b70", finish = "3938bcad", load_from = "24af2e2d", start = "322011cb", store_to = "c3b8f5ac", stream_i = "631d0b4f"}},
    port = [
      {input = 0, net = "start", op = "stream_i"},
      {input = 0, net = "load_from", op = "add_from"},
      {input = 0, net = "stream_i.phase", op = "drain_to"},
      {input = 1, net = "store_to", op = "drain_to"},
      {input = 0, net = "drain_to", op = "finish"}],
    version = 1}}
} {loom.graph = "twice"}
