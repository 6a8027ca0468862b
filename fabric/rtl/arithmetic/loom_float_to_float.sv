// Converts to this format from the other: float from double, or double from float.
module loom_float_to_float #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int LATENCY = 2,
    localparam int WIDTH = 1 + EXPONENT + FRACTION,
    localparam int FROM_EXPONENT = 8 + 11 - EXPONENT,
    localparam int FROM_FRACTION = 23 + 52 - FRACTION
) (
    input  logic                                 clk,
    input  logic                                 clear,
    input  logic                                 go,
    input  logic [FROM_EXPONENT+FROM_FRACTION:0] a,
    output logic [                    WIDTH-1:0] y
);
  localparam logic [13:0] REBIAS = 14'((1 << EXPONENT - 1) - (1 << FROM_EXPONENT - 1));

  logic [FROM_EXPONENT+2:0] exponent;
  logic [FROM_FRACTION:0] significand;
  logic [63:0] digits;
  logic sign, is_zero, is_infinite, is_nan;

  loom_unpack #(.EXPONENT(FROM_EXPONENT), .FRACTION(FROM_FRACTION)) unpack (.*, .is_needed(go), .number(a));

  assign digits = {significand, (63 - FROM_FRACTION)'(0)};

  loom_round #(.EXPONENT(EXPONENT), .FRACTION(FRACTION), .RANGE(14), .CYCLES(LATENCY - 1)) round (
      .*,
      .exponent(14'($signed(exponent)) + REBIAS),
      .significand({digits[63-:FRACTION+2], |digits[61-FRACTION:0]})
  );
endmodule
