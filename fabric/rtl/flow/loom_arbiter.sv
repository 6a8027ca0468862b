// Grants the lowest request; or, in round robin, the next after the one that it last granted.
module loom_arbiter #(
    parameter int REQUESTS = 2,
    parameter bit IS_ROUND_ROBIN = 1
) (
    input  logic                clk,
    input  logic                clear,
    input  logic [REQUESTS-1:0] requests,
    output logic [REQUESTS-1:0] granted
);
  logic [REQUESTS-1:0] after_last, in_turn;

  assign in_turn = IS_ROUND_ROBIN && |(requests & after_last) ? requests & after_last : requests;
  assign granted = in_turn & -in_turn;

  always_ff @(posedge clk)
    if (clear) after_last <= '0;
    else if (|requests) after_last <= in_turn ^ -in_turn;
endmodule
