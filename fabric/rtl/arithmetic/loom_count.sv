// Counts bits. The zeros at one end are the ones of what is left when the other end is smeared over them.
module loom_count #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1,
    localparam int COUNT_BITS = $clog2(WIDTH + 1)
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      1:0] mode,   // Ones, leading zeros, trailing zeros.
    input  logic [WIDTH-1:0] mask,
    input  logic [WIDTH-1:0] a,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;
  logic [WIDTH-1:0] counted;
  logic [COUNT_BITS-1:0] count;

  always_comb begin
    {counted, count, value} = 'x;
    if (go) begin
      counted = a;
      for (int k = 1; k < WIDTH; k *= 2) counted |= mode[1] ? counted << k : counted >> k;
      counted = mode == 2'd0 ? a : ~counted & mask;
      count = '0;
      for (int i = 0; i < WIDTH; i++) count += COUNT_BITS'(counted[i]);
      value = WIDTH'(count);
    end
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
