// The end of every operator. An operator takes its operands on `go`, and gives `y` a cycle short of its latency, since the
// result's queue takes the last. `y` is zero at all other times, so that operators can share a lane.
// 
// An integer has zeros above its width, which `mask` marks. Bits of `y` above the result's width are dropped afterwards.
module loom_output #(
    parameter int WIDTH = 64,
    parameter int CYCLES = 0
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [WIDTH-1:0] value,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] delayed;
  logic is_due;

  loom_pipe #(.WIDTH(WIDTH), .CYCLES(CYCLES)) pipe (.clk, .clear, .in_valid(go), .in(value), .out_valid(is_due), .out(delayed));

  assign y = is_due ? delayed : '0;
endmodule
