// Compares IEEE numbers, or picks the lesser or the greater. Picking passes over a NaN, and takes -0 as less than +0.
module loom_float_compare #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int LATENCY = 2,
    localparam int WIDTH = 1 + EXPONENT + FRACTION
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      4:0] mode,   // {picks, unordered, greater, equal, less}
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;
  logic a_nan, b_nan, is_less, is_equal;

  always_comb begin
    {a_nan, b_nan, is_less, is_equal, value} = 'x;
    if (go) begin
      a_nan = &a[WIDTH-2:FRACTION] && |a[FRACTION-1:0];
      b_nan = &b[WIDTH-2:FRACTION] && |b[FRACTION-1:0];
      is_less = a[WIDTH-1] != b[WIDTH-1] ? a[WIDTH-1] : a[WIDTH-1] != a[WIDTH-2:0] < b[WIDTH-2:0];
      is_equal = a == b || (a[WIDTH-2:0] | b[WIDTH-2:0]) == '0;
      if (mode[4]) value = b_nan || !a_nan && is_less == mode[0] ? a : b;
      else value = WIDTH'(|(mode[3:0] & (a_nan || b_nan ? 4'b1000 : is_equal ? 4'b0010 : is_less ? 4'b0001 : 4'b0100)));
    end
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
