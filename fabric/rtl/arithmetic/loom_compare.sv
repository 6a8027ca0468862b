// Compares integers, or picks one of them by a comparison.
module loom_compare #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      5:0] mode,   // {picks a if it holds and else b, a predicate of loom_relation}
    input  logic [WIDTH-1:0] mask,
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;
  logic holds;

  loom_relation #(.WIDTH(WIDTH)) relation (.is_needed(go), .predicate(mode[4:0]), .mask, .a, .b, .holds);

  assign value = !mode[5] ? WIDTH'(holds) : holds ? a : b;

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
