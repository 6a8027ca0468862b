// A table that gives each tag a new value.
module loom_retag #(
    parameter int ENTRIES = 4,
    parameter int FROM_BITS = 4,
    parameter int TO_BITS = 4,
    parameter int FROM_ROOM_BITS = 4,
    parameter int TO_ROOM_BITS = 4,
    localparam int FROM_ROOMS = 1 << FROM_ROOM_BITS
) (
    input  logic [          ENTRIES-1:0] is_used,
    input  logic [ENTRIES*FROM_BITS-1:0] from,
    input  logic [  ENTRIES*TO_BITS-1:0] to,
    input  logic [        FROM_BITS-1:0] in_tag,
    output logic [       FROM_ROOMS-1:0] in_room,
    output logic [          TO_BITS-1:0] out_tag,
    input  logic [(1<<TO_ROOM_BITS)-1:0] out_room
);
  always_comb begin
    out_tag = '0;
    for (int e = 0; e < ENTRIES; e++)
      if (is_used[e] && from[e*FROM_BITS+:FROM_BITS] == in_tag) out_tag |= to[e*TO_BITS+:TO_BITS];
  end

  always_comb begin
    in_room = '0;
    for (int e = 0; e < ENTRIES; e++)
      if (is_used[e] && out_room[to[e*TO_BITS+:TO_ROOM_BITS]])
        in_room |= FROM_ROOMS'(1) << from[e*FROM_BITS+:FROM_ROOM_BITS];
  end
endmodule
