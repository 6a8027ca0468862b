// One reader of a fork. It takes its source's token when it can, and remembers that until the token leaves.
module loom_branch #(
    parameter int SOURCES = 2,
    parameter int WIDTH = 64,
    localparam int SOURCE_BITS = $clog2(SOURCES + 1)
) (
    input  logic                     clk,
    input  logic                     clear,
    input  logic [  SOURCE_BITS-1:0] source,   // Counted from 1. 0 is none.
    input  logic [      SOURCES-1:0] shows,
    input  logic [SOURCES*WIDTH-1:0] tokens,
    input  logic [      SOURCES-1:0] leaves,
    output logic [      SOURCES-1:0] awaited,  // Its source, until it has taken the token.
    output logic                     valid,
    output logic [        WIDTH-1:0] token,
    input  logic                     ready
);
  logic [SOURCES-1:0] selected;
  logic has_taken;

  assign selected = SOURCES'((SOURCES + 1)'(1) << source >> 1);
  assign awaited = has_taken ? '0 : selected;
  assign valid = |(awaited & shows);

  loom_select #(.WORDS(SOURCES), .WIDTH(WIDTH)) select (.is_needed(valid), .chosen(selected), .words(tokens), .word(token));

  always_ff @(posedge clk) has_taken <= !clear && !(|(selected & leaves)) && (has_taken || valid && ready);
endmodule
