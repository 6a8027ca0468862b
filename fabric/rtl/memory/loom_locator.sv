// Where an access lies in a local memory, and which bank it counts against.
//
// Its array begins at the pointer `base`, and at byte `start` of the memory. It is dealt out to `spread` banks, a stride
// at a time, from bank `first`. Nothing is divided: `step` is 2^FRACTION / (stride * spread), rounded up, so the low bits
// of `offset * step` are how far through a round the byte is, and that times `spread` is its bank.
module loom_locator #(
    parameter int BITS = 12,
    parameter int BANKS = 4,
    parameter int WORD_BYTES = 8,
    parameter int SPREAD_BITS = 8,
    localparam int FRACTION = 2 * BITS + 1,
    localparam int BANK_BITS = BANKS > 1 ? $clog2(BANKS) : 1
) (
    input  logic                   valid,
    input  logic [       BITS-1:0] address,
    input  logic [       BITS-1:0] base,
    input  logic [       BITS-1:0] start,
    input  logic [   FRACTION-1:0] step,
    input  logic [SPREAD_BITS-1:0] spread,
    input  logic [  BANK_BITS-1:0] first,
    output logic [       BITS-1:0] location,
    output logic [       BITS-1:0] word,      // The location of its word's first byte.
    output logic [  BANK_BITS-1:0] bank
);
  localparam int WIDE = BITS > 11 ? BITS : 11;

  logic [BITS-1:0] offset;
  logic [FRACTION-1:0] through, unused_rest;
  logic [SPREAD_BITS-1:0] turn;

  always_comb begin
    {offset, through, turn, unused_rest, location, word, bank} = 'x;
    if (valid) begin
      offset = address - base;
      location = start + offset;
      word = location - BITS'(WIDE'(offset) % WIDE'(WORD_BYTES));
      through = offset * step;
      {turn, unused_rest} = through * spread;
      bank = BANK_BITS'(({1'b0, turn} + (SPREAD_BITS + 1)'(first)) % (SPREAD_BITS + 1)'(BANKS));
    end
  end
endmodule
