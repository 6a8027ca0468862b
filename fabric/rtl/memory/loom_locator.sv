// Where an access lies in a local memory, and which bank it counts against.
//
// Its array begins at the pointer `base`, and at byte `start` of the memory. It is dealt out to `spread` banks, `stride`
// bytes at a time, from bank `first`.
module loom_locator #(
    parameter int BITS = 12,
    parameter int BANKS = 4,
    parameter int WORD_BYTES = 8,
    localparam int BANK_BITS = BANKS > 1 ? $clog2(BANKS) : 1
) (
    input  logic                 valid,
    input  logic [     BITS-1:0] address,
    input  logic [     BITS-1:0] base,
    input  logic [     BITS-1:0] start,
    input  logic [     BITS-1:0] stride,    // Less one, as is `spread`.
    input  logic [     BITS-1:0] spread,
    input  logic [BANK_BITS-1:0] first,
    output logic [     BITS-1:0] location,
    output logic [     BITS-1:0] word,      // The location of its word's first byte.
    output logic [BANK_BITS-1:0] bank
);
  localparam int WIDE = (BITS > 10 ? BITS : 10) + 1;

  logic [BITS-1:0] offset;
  logic [BITS:0] turn;

  always_comb begin
    {offset, turn, location, word, bank} = 'x;
    if (valid) begin
      offset = address - base;
      location = start + offset;
      word = location - BITS'(WIDE'(offset) % WIDE'(WORD_BYTES));
      turn = {1'b0, offset} / ({1'b0, stride} + 1'b1) % ({1'b0, spread} + 1'b1);
      bank = BANK_BITS'((WIDE'(turn) + WIDE'(first)) % WIDE'(BANKS));
    end
  end
endmodule
