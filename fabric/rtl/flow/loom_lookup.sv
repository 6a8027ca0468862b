// For each row of a temporal switch's table, the inputs that show a token with its tag.
module loom_lookup #(
    parameter int INPUTS = 2,
    parameter int ROWS = 4,
    parameter int TAG_BITS = 4
) (
    input  logic [  ROWS*TAG_BITS-1:0] row_tags,
    input  logic [         INPUTS-1:0] valid,
    input  logic [INPUTS*TAG_BITS-1:0] tags,
    output logic [    ROWS*INPUTS-1:0] shows
);
  always_comb begin
    shows = '0;
    for (int i = 0; i < INPUTS; i++)
      if (valid[i])
        for (int r = 0; r < ROWS; r++) shows[r*INPUTS+i] = tags[i*TAG_BITS+:TAG_BITS] == row_tags[r*TAG_BITS+:TAG_BITS];
  end
endmodule
