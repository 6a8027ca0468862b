// A token shows a cycle after it is pushed, and its slot is free a cycle after it is popped.
module loom_queue #(
    parameter int WIDTH = 64,
    parameter int SLOTS = 2
) (
    input  logic             clk,
    input  logic             clear,
    output logic             has_room,
    input  logic             push,
    input  logic [WIDTH-1:0] tail,
    output logic             valid,
    output logic [WIDTH-1:0] head,
    input  logic             pop
);
  localparam int INDEX_BITS = SLOTS > 1 ? $clog2(SLOTS) : 1;
  localparam logic [INDEX_BITS-1:0] LAST = INDEX_BITS'(SLOTS - 1);

  logic [WIDTH-1:0] slots[SLOTS];
  logic [INDEX_BITS-1:0] oldest, free, after_oldest, after_free;

  assign head = slots[oldest];
  assign after_oldest = oldest == LAST ? '0 : oldest + 1'b1;
  assign after_free = free == LAST ? '0 : free + 1'b1;

  always_ff @(posedge clk) if (push) slots[free] <= tail;

  always_ff @(posedge clk)
    if (clear) begin
      oldest <= '0;
      free <= '0;
      valid <= 1'b0;
      has_room <= 1'b1;
    end else if (push || pop) begin
      if (push) free <= after_free;
      if (pop) oldest <= after_oldest;
      if (push != pop) begin
        valid <= push || after_oldest != free;
        has_room <= pop || after_free != oldest;
      end
    end
endmodule
