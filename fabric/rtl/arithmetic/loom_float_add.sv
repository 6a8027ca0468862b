// Adds or subtracts IEEE numbers: align; add and normalise; round.
// As on x86, a NaN has the sign of the first NaN among the operands, and is otherwise negative.
module loom_float_add #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int LATENCY = 2,
    localparam int WIDTH = 1 + EXPONENT + FRACTION
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      0:0] mode,   // Subtract.
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
  localparam int EARLY = LATENCY > 2 ? 1 : 0;
  localparam int DIGITS = FRACTION + 4;
  localparam logic [WIDTH-2:0] INFINITY = {{EXPONENT{1'b1}}, FRACTION'(0)};

  logic [WIDTH-2:0] greater, lesser;
  logic [EXPONENT-1:0] greater_power, distance, power;
  logic [DIGITS-1:0] unaligned, aligned, augend, addend;
  logic [DIGITS:0] sum, normal;
  logic [$clog2(DIGITS+1)-1:0] count;
  logic b_sign, is_swapped, opposes, is_invalid, first_sign, valid, subtracts, signed_as, is_infinite, is_nan, sign, is_zero;

  always_comb begin
    {b_sign, is_swapped, greater, lesser, greater_power, distance, unaligned, aligned, opposes, is_invalid, first_sign} = 'x;
    if (go) begin
      b_sign = b[WIDTH-1] ^ mode[0];
      opposes = a[WIDTH-1] != b_sign;
      is_swapped = a[WIDTH-2:0] < b[WIDTH-2:0];
      {greater, lesser} = is_swapped ? {b[WIDTH-2:0], a[WIDTH-2:0]} : {a[WIDTH-2:0], b[WIDTH-2:0]};
      greater_power = greater[WIDTH-2:FRACTION] | EXPONENT'(greater[WIDTH-2:FRACTION] == '0);
      distance = greater_power - (lesser[WIDTH-2:FRACTION] | EXPONENT'(lesser[WIDTH-2:FRACTION] == '0));
      unaligned = {lesser[WIDTH-2:FRACTION] != '0, lesser[FRACTION-1:0], 3'b0};
      aligned = unaligned >> distance | DIGITS'(|(unaligned & ~({DIGITS{1'b1}} << distance)));
      is_invalid = greater > INFINITY || opposes && lesser == INFINITY;
      if (a[WIDTH-2:0] > INFINITY) first_sign = a[WIDTH-1];
      else if (greater > INFINITY) first_sign = b[WIDTH-1];
      else first_sign = is_invalid || (is_swapped ? b_sign : a[WIDTH-1]);
    end
  end

  loom_pipe #(.WIDTH(EXPONENT + 2 * DIGITS + 4), .CYCLES(EARLY)) pipe (
      .clk,
      .clear,
      .in_valid(go),
      .in({
        greater_power, greater[WIDTH-2:FRACTION] != '0, greater[FRACTION-1:0], 3'b0, aligned,
        opposes, first_sign, greater == INFINITY, is_invalid
      }),
      .out_valid(valid),
      .out({power, augend, addend, subtracts, signed_as, is_infinite, is_nan})
  );

  assign sum = {1'b0, augend} + (subtracts ? ~{1'b0, addend} : {1'b0, addend}) + (DIGITS + 1)'(subtracts);
  assign is_zero = sum == '0;
  assign sign = signed_as && !(is_zero && subtracts && !is_nan);

  loom_normalise #(.WIDTH(DIGITS + 1)) normalise (.is_needed(valid), .in(sum), .out(normal), .count);

  loom_round #(.EXPONENT(EXPONENT), .FRACTION(FRACTION), .CYCLES(LATENCY - 1 - EARLY)) round (
      .*,
      .go(valid),
      .exponent({3'b0, power} + 1'b1 - (EXPONENT + 3)'(count)),
      .significand({normal[DIGITS:3], |normal[2:0]})
  );
endmodule
