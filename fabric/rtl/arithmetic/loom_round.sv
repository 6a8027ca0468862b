// Rounds to nearest even, and packs. The first of its cycles comes before that, and the others after.
// 
// The exponent is signed and biased. The significand has its top bit set, and ends in a guard bit and a sticky bit. A NaN is quiet,
// and has no payload.
module loom_round #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int RANGE = EXPONENT + 3,
    parameter int CYCLES = 1,
    localparam int WIDTH = 1 + EXPONENT + FRACTION
) (
    input  logic                clk,
    input  logic                clear,
    input  logic                go,
    input  logic                sign,
    input  logic [   RANGE-1:0] exponent,
    input  logic [FRACTION+2:0] significand,
    input  logic                is_zero,
    input  logic                is_infinite,
    input  logic                is_nan,
    output logic [   WIDTH-1:0] y
);
  localparam int BEFORE = CYCLES > 0 ? 1 : 0;
  localparam int SHIFT_BITS = $clog2(FRACTION + 4);
  localparam logic [EXPONENT-1:0] ONES = '1;

  logic [RANGE-1:0] power, lack;
  logic [FRACTION+2:0] digits, kept;
  logic [SHIFT_BITS-1:0] shift;
  logic [WIDTH-1:0] value;
  logic valid, is_negative, zero, infinite, nan, is_subnormal, is_sticky;

  loom_pipe #(.WIDTH(RANGE + FRACTION + 7), .CYCLES(BEFORE)) pipe (
      .clk,
      .clear,
      .in_valid(go),
      .in({sign, exponent, significand, is_zero, is_infinite, is_nan}),
      .out_valid(valid),
      .out({is_negative, power, digits, zero, infinite, nan})
  );

  always_comb begin
    {is_subnormal, lack, shift, kept, is_sticky, value} = 'x;
    if (valid) begin
      is_subnormal = power[RANGE-1] || power == '0;
      lack = is_subnormal ? RANGE'(1) - power : '0;
      shift = |(lack >> SHIFT_BITS) ? '1 : SHIFT_BITS'(lack);
      kept = digits >> shift;
      is_sticky = kept[0] || |(digits & ~({(FRACTION + 3) {1'b1}} << shift));
      // A carry out of the fraction goes on into the exponent, and from the greatest number to infinity.
      value = {is_negative, kept[FRACTION+2] ? EXPONENT'(power) : ~ONES, kept[FRACTION+1:2]} + WIDTH'(kept[1] && (is_sticky || kept[2]));
      if (nan) value = {is_negative, ONES, 1'b1, (FRACTION - 1)'(0)};
      else if (infinite || !zero && !is_subnormal && power >= RANGE'(ONES)) value = {is_negative, ONES, FRACTION'(0)};
      else if (zero) value = {is_negative, (WIDTH - 1)'(0)};
    end
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(CYCLES - BEFORE)) last (.clk, .clear, .go(valid), .value, .y);
endmodule
