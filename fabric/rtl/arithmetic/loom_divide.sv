// Divides integers, rounding toward zero. What a division by zero gives is not defined.
module loom_divide #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      1:0] mode,   // {remainder, signed}
    input  logic [WIDTH-1:0] mask,
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] quotient, remainder, magnitude;
  logic is_a_negative, is_b_negative, is_remainder, is_negative, is_due;

  assign is_a_negative = mode[0] && |(a & ~(mask >> 1));
  assign is_b_negative = mode[0] && |(b & ~(mask >> 1));

  loom_recurrence #(.WIDTH(WIDTH), .STEPS(WIDTH), .CYCLES(LATENCY - 1), .ASIDE(2)) recurrence (
      .clk,
      .clear,
      .go,
      .operand(is_b_negative ? -b & mask : b),
      .in_rest({WIDTH{1'b0}}),
      .in_digits(is_a_negative ? -a & mask : a),
      .in_aside({mode[1], is_a_negative ^ (is_b_negative && !mode[1])}),
      .is_due,
      .rest(remainder),
      .digits(quotient),
      .aside({is_remainder, is_negative})
  );

  assign magnitude = is_remainder ? remainder : quotient;
  assign y = !is_due ? '0 : is_negative ? -magnitude : magnitude;
endmodule
