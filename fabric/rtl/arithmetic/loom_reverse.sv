// Reverses the order of bytes or of bits.
module loom_reverse #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      0:0] mode,   // Bits.
    input  logic [      5:0] bits,   // The integer's width, less one.
    input  logic [WIDTH-1:0] a,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;
  logic [63:0] wide, reversed;

  always_comb begin
    {wide, reversed, value} = 'x;
    if (go) begin
      wide = 64'(a);
      for (int i = 0; i < 64; i++) reversed[i] = mode[0] ? wide[63-i] : wide[63-i^7];
      value = WIDTH'(reversed >> ~bits);
    end
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
