// One output of a temporal switch. Each row of the table names the input whose tokens of that row's tag it takes.
// It grants one of the inputs whose token has room beyond it.
module loom_route #(
    parameter int INPUTS = 2,
    parameter int ROWS = 4,
    parameter int WIDTH = 64,
    parameter int TAG_BITS = 4,
    parameter int ROOM_BITS = 4,
    parameter bit IS_ROUND_ROBIN = 1,
    parameter bit TELLS_ROOM = 0,  // Whether a temporal switch comes before this one, with no queue between them.
    localparam int SOURCE_BITS = $clog2(INPUTS + 1),
    localparam int ROOMS = 1 << ROOM_BITS
) (
    input  logic                        clk,
    input  logic                        clear,
    input  logic [   ROWS*TAG_BITS-1:0] row_tags,
    input  logic [ROWS*SOURCE_BITS-1:0] sources,   // Counted from 1. 0 is none.
    input  logic [     ROWS*INPUTS-1:0] shows,     // For each row, the inputs that show its tag.
    input  logic [ INPUTS*TAG_BITS-1:0] tags,
    input  logic [    INPUTS*WIDTH-1:0] tokens,
    input  logic [          INPUTS-1:0] leaves,
    output logic [          INPUTS-1:0] held,      // Those whose token it has yet to take after this cycle.
    output logic [    INPUTS*ROOMS-1:0] in_room,
    output logic                        valid,
    output logic [        TAG_BITS-1:0] tag,
    output logic [           WIDTH-1:0] token,
    input  logic                        ready,
    input  logic [           ROOMS-1:0] room
);
  logic [ROWS-1:0] has_taken;
  logic [INPUTS-1:0] owed, requests, granted, taken;

  function automatic logic [INPUTS-1:0] one_hot(input logic [SOURCE_BITS-1:0] source);
    one_hot = INPUTS'((INPUTS + 1)'(1) << source >> 1);
  endfunction

  always_comb begin
    logic [INPUTS-1:0] from;
    {from, owed, requests} = '0;
    if (|shows)
      for (int r = 0; r < ROWS; r++) begin
        from = has_taken[r] ? '0 : shows[r*INPUTS+:INPUTS] & one_hot(sources[r*SOURCE_BITS+:SOURCE_BITS]);
        owed |= from;
        requests |= room[row_tags[r*TAG_BITS+:ROOM_BITS]] ? from : '0;
      end
  end

  always_comb begin
    in_room = '0;
    if (TELLS_ROOM)
      for (int r = 0; r < ROWS; r++)
        for (int i = 0; i < INPUTS; i++)
          if (sources[r*SOURCE_BITS+:SOURCE_BITS] == SOURCE_BITS'(i + 1) && !has_taken[r])
            in_room[i*ROOMS+:ROOMS] |= room & ROOMS'(1) << row_tags[r*TAG_BITS+:ROOM_BITS];
  end

  loom_arbiter #(.REQUESTS(INPUTS), .IS_ROUND_ROBIN(IS_ROUND_ROBIN)) arbiter (.clk, .clear, .requests, .granted);
  loom_select #(.WORDS(INPUTS), .WIDTH(TAG_BITS)) select_tag (.is_needed(valid), .chosen(granted), .words(tags), .word(tag));
  loom_select #(.WORDS(INPUTS), .WIDTH(WIDTH)) select (.is_needed(valid), .chosen(granted), .words(tokens), .word(token));

  assign valid = |requests;
  assign taken = ready ? granted : '0;
  assign held = owed & ~taken;

  always_ff @(posedge clk)
    if (clear) has_taken <= '0;
    else if (|(taken | leaves))
      for (int r = 0; r < ROWS; r++) begin
        logic [INPUTS-1:0] from;
        from = shows[r*INPUTS+:INPUTS] & one_hot(sources[r*SOURCE_BITS+:SOURCE_BITS]);
        has_taken[r] <= !(|(from & leaves)) && (has_taken[r] || |(from & taken));
      end
endmodule
