// One operand. With no source it is always present; with one, its tokens may stand for the literal.
module loom_operand #(
    parameter int SOURCES = 2,
    parameter int WIDTH = 64,
    localparam int SOURCE_BITS = $clog2(SOURCES + 1)
) (
    input  logic                     clk,
    input  logic                     clear,
    input  logic [  SOURCE_BITS-1:0] source,
    input  logic                     is_literal,
    input  logic [        WIDTH-1:0] literal,
    input  logic [      SOURCES-1:0] shows,
    input  logic [SOURCES*WIDTH-1:0] tokens,
    input  logic [      SOURCES-1:0] leaves,
    output logic [      SOURCES-1:0] awaited,
    output logic                     valid,
    output logic [        WIDTH-1:0] token,
    input  logic                     ready
);
  logic [WIDTH-1:0] arrived;
  logic has_arrived;

  loom_branch #(.SOURCES(SOURCES), .WIDTH(WIDTH)) branch (.*, .valid(has_arrived), .token(arrived));

  assign valid = has_arrived || source == '0;
  assign token = is_literal ? literal : arrived;
endmodule
