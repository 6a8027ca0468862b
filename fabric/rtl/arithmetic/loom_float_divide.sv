// Divides IEEE numbers. The rounding has the last cycle.
module loom_float_divide #(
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
  localparam int LATE = LATENCY > 2 ? 1 : 0;
  localparam int STEPS = FRACTION + 3;
  localparam logic [EXPONENT+2:0] BIAS = (1 << EXPONENT - 1) - 1;

  logic [EXPONENT+2:0] a_exponent, b_exponent, exponent;
  logic [FRACTION:0] a_significand, b_significand;
  logic a_sign, a_zero, a_infinite, a_nan, b_sign, b_zero, b_infinite, b_nan;
  logic is_invalid, valid, sign, is_zero, is_infinite, is_nan;
  logic [FRACTION:0] rest;
  logic [STEPS-1:0] quotient;

  loom_unpack #(.EXPONENT(EXPONENT), .FRACTION(FRACTION)) unpack_a (
      .is_needed(go), .number(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_zero(a_zero), .is_infinite(a_infinite), .is_nan(a_nan)
  );
  loom_unpack #(.EXPONENT(EXPONENT), .FRACTION(FRACTION)) unpack_b (
      .is_needed(go), .number(b), .sign(b_sign), .exponent(b_exponent), .significand(b_significand),
      .is_zero(b_zero), .is_infinite(b_infinite), .is_nan(b_nan)
  );

  assign is_invalid = a_nan || b_nan || a_zero && b_zero || a_infinite && b_infinite;

  loom_recurrence #(.WIDTH(FRACTION + 1), .STEPS(STEPS), .CYCLES(LATENCY - 1 - LATE), .ASIDE(EXPONENT + 7)) recurrence (
      .clk,
      .clear,
      .go,
      .operand(b_significand),
      .in_rest(a_significand >> 1),
      .in_digits({a_significand[0], (STEPS - 1)'(0)}),
      .in_aside({
        a_nan ? a_sign : b_nan ? b_sign : is_invalid || a_sign != b_sign, a_exponent - b_exponent + BIAS,
        a_zero || b_infinite, a_infinite || b_zero, is_invalid
      }),
      .is_due(valid),
      .rest,
      .digits(quotient),
      .aside({sign, exponent, is_zero, is_infinite, is_nan})
  );

  loom_round #(.EXPONENT(EXPONENT), .FRACTION(FRACTION), .CYCLES(LATE)) round (
      .*,
      .go(valid),
      .exponent(exponent - (EXPONENT + 3)'(!quotient[STEPS-1])),
      .significand(quotient[STEPS-1] ? quotient | STEPS'(|rest) : {quotient[STEPS-2:0], |rest})
  );
endmodule
