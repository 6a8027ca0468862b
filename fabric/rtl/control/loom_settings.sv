// One component's block of configuration. Word 0 holds its lowest bits.
module loom_settings #(
    parameter int BITS = 32,
    localparam int WORDS = (BITS + 31) / 32,
    localparam int WORD_BITS = WORDS > 1 ? $clog2(WORDS) : 1,
    localparam int DATA_BITS = BITS < 32 ? BITS : 32
) (
    input  logic                 clk,
    input  logic                 wipe,
    input  logic                 write,
    input  logic [WORD_BITS-1:0] word,
    input  logic [DATA_BITS-1:0] data,
    output logic [     BITS-1:0] settings
);
  localparam int LAST_BITS = BITS - 32 * (WORDS - 1);

  always_ff @(posedge clk)
    if (wipe) settings <= '0;
    else if (write) begin
      for (int w = 0; w < WORDS - 1; w++) if (word == WORD_BITS'(w)) settings[32*w+:DATA_BITS] <= data;
      if (word == WORD_BITS'(WORDS - 1)) settings[BITS-1-:LAST_BITS] <= data[LAST_BITS-1:0];
    end
endmodule
