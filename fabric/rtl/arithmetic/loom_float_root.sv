// The square root of an IEEE number. The rounding has the last cycle.
module loom_float_root #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int LATENCY = 2,
    localparam int WIDTH = 1 + EXPONENT + FRACTION
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [WIDTH-1:0] a,
    output logic [WIDTH-1:0] y
);
  localparam int LATE = LATENCY > 2 ? 1 : 0;
  localparam int STEPS = FRACTION + 2;
  localparam logic [EXPONENT+2:0] BIAS = (1 << EXPONENT - 1) - 1;

  logic [EXPONENT+2:0] a_exponent, exponent;
  logic [FRACTION:0] a_significand;
  logic [STEPS+1:0] rest;
  logic [STEPS-1:0] root;
  logic a_sign, a_zero, a_infinite, a_nan, valid, sign, is_zero, is_infinite, is_nan;

  loom_unpack #(.EXPONENT(EXPONENT), .FRACTION(FRACTION)) unpack_a (
      .is_needed(go), .number(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_zero(a_zero), .is_infinite(a_infinite), .is_nan(a_nan)
  );

  // An odd power of two gives one factor to the radicand. The bias is odd.
  loom_recurrence #(
      .WIDTH(STEPS + 2), .STEPS(STEPS), .CYCLES(LATENCY - 1 - LATE), .ASIDE(EXPONENT + 7), .IS_ROOT(1)
  ) recurrence (
      .clk,
      .clear,
      .go,
      .operand({a_significand, 3'b0} >> a_exponent[0]),
      .in_rest((STEPS + 2)'(0)),
      .in_digits(STEPS'(0)),
      .in_aside({a_sign, a_exponent + BIAS >> 1, a_zero, a_infinite, a_nan || a_sign && !a_zero}),
      .is_due(valid),
      .rest,
      .digits(root),
      .aside({sign, exponent, is_zero, is_infinite, is_nan})
  );

  loom_round #(.EXPONENT(EXPONENT), .FRACTION(FRACTION), .CYCLES(LATE)) round (
      .*,
      .go(valid),
      .exponent,
      .significand({root, |rest})
  );
endmodule
