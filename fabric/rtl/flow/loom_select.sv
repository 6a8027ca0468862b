// The one word that `chosen` marks. It is undefined unless `is_needed`, which costs no gate and saves a simulator time.
module loom_select #(
    parameter int WORDS = 2,
    parameter int WIDTH = 64
) (
    input  logic                   is_needed,
    input  logic [      WORDS-1:0] chosen,
    input  logic [WORDS*WIDTH-1:0] words,
    output logic [      WIDTH-1:0] word
);
  always_comb begin
    word = 'x;
    if (is_needed) begin
      word = '0;
      for (int i = 0; i < WORDS; i++) word |= chosen[i] ? words[i*WIDTH+:WIDTH] : '0;
    end
  end
endmodule
