// The magnitude of a signed integer.
module loom_absolute #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [WIDTH-1:0] mask,
    input  logic [WIDTH-1:0] a,
    output logic [WIDTH-1:0] y
);
  logic [WIDTH-1:0] value;

  always_comb begin
    value = 'x;
    if (go) value = |(a & ~(mask >> 1)) ? -a : a;
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
endmodule
