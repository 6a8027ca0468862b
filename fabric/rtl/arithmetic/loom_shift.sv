// Shifts by the low five bits of b, or six if the integers have over 32, as x86 and RISC-V do.
module loom_shift #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      1:0] mode,   // Left, right, right with the sign.
    input  logic [WIDTH-1:0] mask,
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;
  logic [5:0] amount;
  logic is_negative;

  always_comb begin
    {amount, is_negative, value} = 'x;
    if (go) begin
      amount = 6'(b & WIDTH'({|(mask >> 32), 5'h1f}));
      is_negative = mode[1] && |(a & ~(mask >> 1));
      value = (is_negative ? ~a & mask : a) >> amount;
      value = mode == 2'd0 ? a << amount : is_negative ? ~value : value;
    end
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
