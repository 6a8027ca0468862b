// Bitwise logic.
module loom_logic #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      1:0] mode,   // And, or, xor.
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;

  always_comb begin
    value = 'x;
    if (go) value = mode[1] ? a ^ b : mode[0] ? a | b : a & b;
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
