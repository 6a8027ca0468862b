// The storage of a local memory. Synthesis leaves it as a macro, for the process's own RAM to replace.
// Each port reads eight bytes from any location, which show a cycle later, or writes up to eight.
module loom_ram #(
    parameter int PORTS = 1,
    parameter int BITS = 12
) (
    input  logic                  clk,
    input  logic [     PORTS-1:0] enable,
    input  logic [     PORTS-1:0] is_store,
    input  logic [   PORTS*3-1:0] sizes,      // Bytes, less one.
    input  logic [PORTS*BITS-1:0] locations,
    input  logic [  PORTS*64-1:0] written,
    output logic [  PORTS*64-1:0] read
);
`ifndef SYNTHESIS
  logic [7:0] bytes[1<<BITS];

  // Only this process touches the bytes, and no load meets a store to its own.
  /* verilator lint_off BLKSEQ */
  always_ff @(posedge clk)
    for (int p = 0; p < PORTS; p++)
      if (enable[p])
        for (int b = 0; b < 8; b++)
          if (!is_store[p]) read[64*p+8*b+:8] <= bytes[locations[p*BITS+:BITS]+BITS'(b)];
          else if (3'(b) <= sizes[3*p+:3]) bytes[locations[p*BITS+:BITS]+BITS'(b)] = written[64*p+8*b+:8];
  /* verilator lint_on BLKSEQ */
`endif
endmodule
