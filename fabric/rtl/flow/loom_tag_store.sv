// Tag queues that draw on one store of slots. A token enters all the queues that match it at once, and where the slots
// do not suffice for all ports, the lowest ports have them.
module loom_tag_store #(
    parameter int PORTS = 2,
    parameter int QUEUES = 4,
    parameter int WIDTH = 64,
    parameter int TAG_BITS = 4,
    parameter int ROOM_BITS = 4,
    parameter int SLOTS = 4,
    localparam int ROOMS = 1 << ROOM_BITS,
    localparam int COUNT_BITS = $clog2(SLOTS + 1)
) (
    input  logic                         clk,
    input  logic                         clear,
    input  logic [       COUNT_BITS-1:0] share,       // The most that one queue may hold.
    input  logic [     PORTS*QUEUES-1:0] listeners,   // For each port, its queues.
    input  logic [  QUEUES*TAG_BITS-1:0] queue_tags,
    input  logic [QUEUES*COUNT_BITS-1:0] copies,      // How many queues have each one's port and tag.
    input  logic [            PORTS-1:0] shows,
    input  logic [   PORTS*TAG_BITS-1:0] tags,
    input  logic [      PORTS*WIDTH-1:0] tokens,
    output logic [            PORTS-1:0] arrives,
    output logic [      PORTS*ROOMS-1:0] room,
    output logic [           QUEUES-1:0] valid,
    output logic [     QUEUES*WIDTH-1:0] heads,       // Zero where not valid.
    input  logic [           QUEUES-1:0] pops
);
  // Each slot has its queue, one-hot, and the number of tokens before it there.
  logic [SLOTS*QUEUES-1:0] owners, claims;
  logic [SLOTS*COUNT_BITS-1:0] places;
  logic [SLOTS*WIDTH-1:0] slots;
  logic [QUEUES*COUNT_BITS-1:0] counts;
  logic [COUNT_BITS-1:0] free;
  logic [QUEUES-1:0] pushes;

  always_comb begin
    free = '0;
    valid = '0;
    heads = '0;
    for (int s = 0; s < SLOTS; s++) begin
      free += COUNT_BITS'(owners[s*QUEUES+:QUEUES] == '0);
      valid |= owners[s*QUEUES+:QUEUES];
      if (|owners[s*QUEUES+:QUEUES] && places[s*COUNT_BITS+:COUNT_BITS] == '0)
        for (int q = 0; q < QUEUES; q++) heads[q*WIDTH+:WIDTH] |= owners[s*QUEUES+q] ? slots[s*WIDTH+:WIDTH] : '0;
    end
  end

  always_comb begin
    room = '1;
    for (int q = 0; q < QUEUES; q++)
      if (counts[q*COUNT_BITS+:COUNT_BITS] == share || copies[q*COUNT_BITS+:COUNT_BITS] > free)
        for (int p = 0; p < PORTS; p++)
          room[p*ROOMS+:ROOMS] &= ~(ROOMS'(listeners[p*QUEUES+q]) << queue_tags[q*TAG_BITS+:ROOM_BITS]);
  end

  always_comb begin
    logic [COUNT_BITS-1:0] left, wanted;
    logic [QUEUES-1:0] matching;
    logic [ROOMS-1:0] rooms;
    left = free;
    pushes = '0;
    for (int p = 0; p < PORTS; p++) begin
      wanted = '0;
      for (int q = 0; q < QUEUES; q++) begin
        matching[q] = listeners[p*QUEUES+q] && queue_tags[q*TAG_BITS+:TAG_BITS] == tags[p*TAG_BITS+:TAG_BITS];
        wanted |= matching[q] ? copies[q*COUNT_BITS+:COUNT_BITS] : '0;
      end
      rooms = room[p*ROOMS+:ROOMS];
      arrives[p] = shows[p] && rooms[tags[p*TAG_BITS+:ROOM_BITS]] && wanted <= left;
      left -= arrives[p] ? wanted : '0;
      pushes |= arrives[p] ? matching : '0;
    end
  end

  always_comb begin
    logic [QUEUES-1:0] unserved;
    unserved = pushes;
    for (int s = 0; s < SLOTS; s++) begin
      claims[s*QUEUES+:QUEUES] = |owners[s*QUEUES+:QUEUES] ? '0 : unserved & -unserved;
      unserved &= ~claims[s*QUEUES+:QUEUES];
    end
  end

  always_ff @(posedge clk)
    if (clear) begin
      owners <= '0;
      counts <= '0;
    end else if (|(pushes | pops)) begin
      for (int q = 0; q < QUEUES; q++)
        counts[q*COUNT_BITS+:COUNT_BITS] <= counts[q*COUNT_BITS+:COUNT_BITS] + COUNT_BITS'(pushes[q]) - COUNT_BITS'(pops[q]);
      for (int s = 0; s < SLOTS; s++)
        if (|claims[s*QUEUES+:QUEUES]) begin
          owners[s*QUEUES+:QUEUES] <= claims[s*QUEUES+:QUEUES];
          for (int q = 0; q < QUEUES; q++)
            if (claims[s*QUEUES+q]) places[s*COUNT_BITS+:COUNT_BITS] <= counts[q*COUNT_BITS+:COUNT_BITS] - COUNT_BITS'(pops[q]);
          for (int p = 0; p < PORTS; p++)
            if (|(claims[s*QUEUES+:QUEUES] & listeners[p*QUEUES+:QUEUES])) slots[s*WIDTH+:WIDTH] <= tokens[p*WIDTH+:WIDTH];
        end else if (|(owners[s*QUEUES+:QUEUES] & pops)) begin
          if (places[s*COUNT_BITS+:COUNT_BITS] == '0) owners[s*QUEUES+:QUEUES] <= '0;
          places[s*COUNT_BITS+:COUNT_BITS] <= places[s*COUNT_BITS+:COUNT_BITS] - 1'b1;
        end
    end
endmodule
