// A function of the C library, such as `exp` or `fmod`. It is a black box, whose model calls that library.
// `mode` is the function's place among those that layout.json lists.
module loom_library_function #(
    parameter int WIDTH = 64,
    parameter int LATENCY = 16
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [      4:0] mode,
    input  logic             is_double,
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] y
);
`ifndef SYNTHESIS
  import "DPI-C" pure function longint loom_call(input int mode, input bit is_double, input longint a, input longint b);

  logic [WIDTH-1:0] value;

  always_comb begin
    value = 'x;
    if (go) value = WIDTH'(loom_call(32'(mode), is_double, 64'(a), 64'(b)));
  end

  loom_output #(.WIDTH(WIDTH), .CYCLES(LATENCY - 1)) last (.clk, .clear, .go, .value, .y);
`endif
endmodule
