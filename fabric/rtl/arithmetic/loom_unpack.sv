// An IEEE number with its top bit made explicit, and set even if it is subnormal. The exponent keeps its bias.
module loom_unpack #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23
) (
    input  logic                       is_needed,
    input  logic [EXPONENT+FRACTION:0] number,
    output logic                       sign,
    output logic [       EXPONENT+2:0] exponent,
    output logic [         FRACTION:0] significand,
    output logic                       is_zero,
    output logic                       is_infinite,
    output logic                       is_nan
);
  logic [EXPONENT-1:0] field;
  logic [FRACTION-1:0] fraction;
  logic [$clog2(FRACTION+1)-1:0] count;

  assign {sign, field, fraction} = number;
  assign is_zero = field == '0 && fraction == '0;
  assign is_infinite = &field && fraction == '0;
  assign is_nan = &field && fraction != '0;
  assign exponent = field == '0 ? (EXPONENT + 3)'(1) - (EXPONENT + 3)'(count) : {3'b0, field};

  loom_normalise #(.WIDTH(FRACTION + 1)) normalise (.is_needed, .in({field != '0, fraction}), .out(significand), .count);
endmodule
