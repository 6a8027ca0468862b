// The operator of the ops that only steer a value, or drop its high bits.
module loom_pass #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [WIDTH-1:0] a,
    output logic [WIDTH-1:0] y
);
  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value(a), .y);
endmodule
