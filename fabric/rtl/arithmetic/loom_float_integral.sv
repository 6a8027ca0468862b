// Rounds an IEEE number to a whole one.
module loom_float_integral #(
    parameter int EXPONENT = 8,
    parameter int FRACTION = 23,
    parameter int LATENCY = 2,
    localparam int WIDTH = 1 + EXPONENT + FRACTION,
    localparam logic [EXPONENT-1:0] BIAS = (1 << EXPONENT - 1) - 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      2:0] mode,   // Down, up, toward zero, half away from zero, half to even.
    input  logic [WIDTH-1:0] a,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;
  logic [WIDTH-2:0] below_one, dropped;
  logic [EXPONENT-1:0] field;
  logic is_small, has_half, has_more, is_odd, grows;

  always_comb begin
    {below_one, dropped, field, is_small, has_half, has_more, is_odd, grows, value} = 'x;
    if (go) begin
      field = a[WIDTH-2:FRACTION];
      is_small = field < BIAS;
      below_one = is_small ? '1 : {(WIDTH - 1) {1'b1}} >> EXPONENT >> field - BIAS;
      dropped = a[WIDTH-2:0] & below_one;
      has_half = is_small ? field == BIAS - 1'b1 : |(dropped & ~(below_one >> 1));
      has_more = is_small ? |a[FRACTION-1:0] : |(dropped & below_one >> 1);
      is_odd = |(a[WIDTH-2:0] & ~below_one & below_one << 1);
      case (mode)
        3'd0: grows = |dropped && a[WIDTH-1];
        3'd1: grows = |dropped && !a[WIDTH-1];
        3'd2: grows = 1'b0;
        3'd3: grows = has_half;
        default: grows = has_half && (has_more || is_odd);
      endcase
      value = {a[WIDTH-1], !grows ? a[WIDTH-2:0] & ~below_one : is_small ? {BIAS, FRACTION'(0)} : (a[WIDTH-2:0] | below_one) + 1'b1};
    end
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
