// The queue of one result. A slot is reserved when the op fires, so the pipeline before it never stalls.
module loom_result #(
    parameter int WIDTH = 64,
    parameter int SLOTS = 2,
    parameter int TARGETS = 2,
    parameter bit FALLS_THROUGH = 0,  // Whether a value shows in the cycle in which it arrives, as a memory's does.
    localparam int TARGET_BITS = $clog2(TARGETS + 1),
    localparam int COUNT_BITS = $clog2(SLOTS + 1)
) (
    input  logic                   clk,
    input  logic                   clear,
    input  logic                   is_read,   // A result that nothing reads is dropped.
    input  logic [TARGET_BITS-1:0] target,    // A port or a register, counted from 1. 0 is none.
    input  logic [ COUNT_BITS-1:0] limit,
    output logic                   has_room,
    input  logic                   reserve,
    input  logic                   arrives,
    input  logic [      WIDTH-1:0] value,
    output logic                   valid,
    output logic [      WIDTH-1:0] head,
    output logic [    TARGETS-1:0] offers,
    input  logic [    TARGETS-1:0] accepts,
    input  logic                   is_held,   // By an op of the same row.
    output logic                   leaves,
    output logic                   busy
);
  logic [COUNT_BITS-1:0] reserved;
  logic [WIDTH-1:0] oldest;
  logic is_queued, is_passing, is_sent, unused_room;

  assign is_passing = FALLS_THROUGH && !is_queued;
  assign valid = is_passing ? arrives && is_read : is_queued;
  assign head = is_passing ? value : oldest;
  assign offers = valid && !is_sent ? TARGETS'((TARGETS + 1)'(1) << target >> 1) : '0;
  assign leaves = valid && !is_held && !(|(offers & ~accepts));
  assign has_room = reserved != limit;
  assign busy = reserved != '0;

  loom_queue #(.WIDTH(WIDTH), .SLOTS(SLOTS)) queue (
      .clk,
      .clear,
      .has_room(unused_room),
      .push(arrives && is_read && !(is_passing && leaves)),
      .tail(value),
      .valid(is_queued),
      .head(oldest),
      .pop(leaves && !is_passing)
  );

  always_ff @(posedge clk) begin
    reserved <= clear ? '0 : reserved + COUNT_BITS'(reserve && is_read) - COUNT_BITS'(leaves);
    is_sent <= !clear && !leaves && (is_sent || |(offers & accepts));
  end
endmodule
