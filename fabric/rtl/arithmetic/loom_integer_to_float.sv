// The IEEE number that is nearest to an integer.
module loom_integer_to_float #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int LATENCY = 2,
    localparam int WIDTH = 1 + EXPONENT + FRACTION
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      0:0] mode,   // Signed.
    input  logic [     63:0] mask,
    input  logic [     63:0] a,
    output logic [WIDTH-1:0] y
);
  localparam logic [EXPONENT+2:0] BIAS = (1 << EXPONENT - 1) - 1;

  logic [63:0] normal;
  logic [5:0] count;
  logic sign;

  assign sign = mode[0] && |(a & ~(mask >> 1));

  loom_normalise #(.WIDTH(64)) normalise (.is_needed(go), .in(sign ? -a & mask : a), .out(normal), .count);

  loom_round #(.EXPONENT(EXPONENT), .FRACTION(FRACTION), .CYCLES(LATENCY - 1)) round (
      .*,
      .exponent(BIAS + 63 - (EXPONENT + 3)'(count)),
      .significand({normal[63-:FRACTION+2], |normal[61-FRACTION:0]}),
      .is_zero(a == '0),
      .is_infinite(1'b0),
      .is_nan(1'b0)
  );
endmodule
