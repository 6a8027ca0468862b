// a + (b << mode) + c, where b is signed and has the mask's width.
module loom_address #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      5:0] mode,   // The shift.
    input  logic [WIDTH-1:0] mask,
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    input  logic [WIDTH-1:0] c,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;

  always_comb begin
    value = 'x;
    if (go) value = a + ((|(b & ~(mask >> 1)) ? b | ~mask : b) << mode) + c;
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
