// A queue for each tag, all in one row of slots that is kept in order of age. It shows the tags in turn.
module loom_shared_queue #(
    parameter int WIDTH = 64,
    parameter int TAG_BITS = 4,
    parameter int SLOTS = 4
) (
    input  logic                clk,
    input  logic                clear,
    output logic                has_room,
    input  logic                push,
    input  logic [TAG_BITS-1:0] tail_tag,
    input  logic [   WIDTH-1:0] tail,
    output logic                valid,
    output logic [TAG_BITS-1:0] head_tag,
    output logic [   WIDTH-1:0] head,
    input  logic                pop
);
  logic [SLOTS-1:0] is_full, remains, shown, moves_up, is_written;
  logic [SLOTS*TAG_BITS-1:0] tags, later_tags;
  logic [SLOTS*WIDTH-1:0] slots, later_slots;
  logic [TAG_BITS-1:0] next, wait_of_head;

  always_comb begin
    shown = '0;
    wait_of_head = '0;
    for (int s = 0; s < SLOTS; s++)
      if (is_full[s] && (s == 0 || tags[s*TAG_BITS+:TAG_BITS] - next < wait_of_head)) begin
        shown = SLOTS'(1) << s;
        wait_of_head = tags[s*TAG_BITS+:TAG_BITS] - next;
      end
  end

  loom_select #(.WORDS(SLOTS), .WIDTH(WIDTH)) select (.is_needed(valid), .chosen(shown), .words(slots), .word(head));

  assign valid = is_full[0];
  assign has_room = !is_full[SLOTS-1];
  assign head_tag = next + wait_of_head;
  assign remains = is_full >> pop;
  assign moves_up = pop ? -shown : '0;
  assign is_written = push ? remains + 1'b1 : '0;
  assign later_tags = tags >> TAG_BITS;
  assign later_slots = slots >> WIDTH;

  always_ff @(posedge clk) begin
    is_full <= clear ? '0 : remains | is_written;
    if (clear) next <= '0;
    else if (valid) next <= head_tag + 1'b1;
    for (int s = 0; s < SLOTS; s++)
      if (is_written[s] || moves_up[s]) begin
        tags[s*TAG_BITS+:TAG_BITS] <= is_written[s] ? tail_tag : later_tags[s*TAG_BITS+:TAG_BITS];
        slots[s*WIDTH+:WIDTH] <= is_written[s] ? tail : later_slots[s*WIDTH+:WIDTH];
      end
  end
endmodule
