// Rounds toward zero. What is out of range gives the least signed integer, as on x86, or the greatest unsigned one.
module loom_float_to_integer #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int LATENCY = 2,
    localparam int WIDTH = 1 + EXPONENT + FRACTION
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      1:0] mode,   // {64 unsigned bits, 32 signed bits}; with neither, 64 signed bits.
    input  logic [WIDTH-1:0] a,
    output logic [     63:0] y
);
  localparam logic [EXPONENT-1:0] BIAS = (1 << EXPONENT - 1) - 1;

  logic [EXPONENT-1:0] field, power;
  logic [63:0] magnitude, value;

  always_comb begin
    {field, power, magnitude, value} = 'x;
    if (go) begin
      field = a[WIDTH-2:FRACTION];
      power = field - BIAS;
      magnitude = {1'b1, a[FRACTION-1:0], (63 - FRACTION)'(0)} >> ~power[5:0];
      if (field < BIAS) value = '0;
      else if (mode[1] && !a[WIDTH-1] && !(&field && |a[FRACTION-1:0])) value = power > 63 ? '1 : magnitude;
      else if (power >= (mode[0] ? 31 : 63)) value = {1'b1, 31'b0, mode[0], 31'b0};
      else value = a[WIDTH-1] ? -magnitude : magnitude;
    end
  end

  loom_output #(.WIDTH(64), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
