// Multiplies IEEE numbers: unpack; multiply; round.
module loom_float_multiply #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int LATENCY = 2,
    localparam int WIDTH = 1 + EXPONENT + FRACTION
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
  localparam int EARLY = LATENCY > 2 ? 1 : 0;
  localparam logic [EXPONENT+2:0] BIAS = (1 << EXPONENT - 1) - 1;

  logic [EXPONENT+2:0] a_exponent, b_exponent, exponent;
  logic [FRACTION:0] a_significand, b_significand;
  logic a_sign, a_zero, a_infinite, a_nan, b_sign, b_zero, b_infinite, b_nan;
  logic is_invalid, valid, sign, is_zero, is_infinite, is_nan;
  logic [FRACTION:0] multiplicand, multiplier;
  logic [2*FRACTION+1:0] product, normal;

  loom_unpack #(.EXPONENT(EXPONENT), .FRACTION(FRACTION)) unpack_a (
      .is_needed(go), .number(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_zero(a_zero), .is_infinite(a_infinite), .is_nan(a_nan)
  );
  loom_unpack #(.EXPONENT(EXPONENT), .FRACTION(FRACTION)) unpack_b (
      .is_needed(go), .number(b), .sign(b_sign), .exponent(b_exponent), .significand(b_significand),
      .is_zero(b_zero), .is_infinite(b_infinite), .is_nan(b_nan)
  );

  assign is_invalid = a_nan || b_nan || a_zero && b_infinite || a_infinite && b_zero;

  loom_pipe #(.WIDTH(EXPONENT + 2 * FRACTION + 9), .CYCLES(EARLY)) pipe (
      .clk,
      .clear,
      .in_valid(go),
      .in({
        a_nan ? a_sign : b_nan ? b_sign : is_invalid || a_sign != b_sign, a_exponent + b_exponent - BIAS,
        a_significand, b_significand, a_zero || b_zero, a_infinite || b_infinite, is_invalid
      }),
      .out_valid(valid),
      .out({sign, exponent, multiplicand, multiplier, is_zero, is_infinite, is_nan})
  );

  always_comb begin
    {product, normal} = 'x;
    if (valid) begin
      product = multiplicand * multiplier;
      normal = product << !product[2*FRACTION+1];
    end
  end

  loom_round #(.EXPONENT(EXPONENT), .FRACTION(FRACTION), .CYCLES(LATENCY - 1 - EARLY)) round (
      .*,
      .go(valid),
      .exponent(exponent + (EXPONENT + 3)'(product[2*FRACTION+1])),
      .significand({normal[2*FRACTION+1:FRACTION], |normal[FRACTION-1:0]})
  );
endmodule
