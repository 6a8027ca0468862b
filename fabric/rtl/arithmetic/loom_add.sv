// Adds or subtracts.
module loom_add #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      0:0] mode,   // Subtract.
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;

  always_comb begin
    value = 'x;
    if (go) value = a + (mode[0] ? ~b : b) + WIDTH'(mode[0]);
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
