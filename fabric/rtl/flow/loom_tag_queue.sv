// A queue for the tokens that arrive on one port with one tag.
module loom_tag_queue #(
    parameter int PORTS = 2,
    parameter int WIDTH = 64,
    parameter int TAG_BITS = 4,
    parameter int ROOM_BITS = 4,
    parameter int SLOTS = 2,
    localparam int PORT_BITS = $clog2(PORTS + 1),
    localparam int ROOMS = 1 << ROOM_BITS
) (
    input  logic                      clk,
    input  logic                      clear,
    input  logic [     PORT_BITS-1:0] port,     // Counted from 1. 0 is none.
    input  logic [      TAG_BITS-1:0] tag,
    input  logic [         PORTS-1:0] arrives,
    input  logic [PORTS*TAG_BITS-1:0] tags,
    input  logic [   PORTS*WIDTH-1:0] tokens,
    output logic [   PORTS*ROOMS-1:0] blocks,   // Its port and tag, while it is full.
    output logic                      valid,
    output logic [         WIDTH-1:0] head,
    input  logic                      pop
);
  logic [PORTS-1:0] selected;
  logic [WIDTH-1:0] tail;
  logic has_room, push;

  assign selected = PORTS'((PORTS + 1)'(1) << port >> 1);

  always_comb begin
    push = 1'b0;
    if (|(selected & arrives)) for (int p = 0; p < PORTS; p++) push |= selected[p] && tags[p*TAG_BITS+:TAG_BITS] == tag;
  end

  always_comb begin
    blocks = '0;
    if (!has_room) for (int p = 0; p < PORTS; p++) blocks[p*ROOMS+:ROOMS] = ROOMS'(selected[p]) << tag[ROOM_BITS-1:0];
  end

  loom_select #(.WORDS(PORTS), .WIDTH(WIDTH)) select (.is_needed(push), .chosen(PORTS > 1 ? selected : '1), .words(tokens), .word(tail));
  loom_queue #(.WIDTH(WIDTH), .SLOTS(SLOTS)) queue (.*);
endmodule
