// Sets the sign of an IEEE number.
module loom_float_sign #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int LATENCY = 2,
    localparam int WIDTH = 1 + EXPONENT + FRACTION
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      1:0] mode,   // Negate, clear, copy from b.
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;
  logic [WIDTH-2:0] unused;

  assign unused = b[WIDTH-2:0];

  always_comb begin
    value = 'x;
    if (go) value = {mode[1] ? b[WIDTH-1] : !mode[0] && !a[WIDTH-1], a[WIDTH-2:0]};
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
