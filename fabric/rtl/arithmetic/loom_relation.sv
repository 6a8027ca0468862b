// Compares two integers. `predicate` is {signed, unordered, greater, equal, less}.
module loom_relation #(
    parameter int WIDTH = 64
) (
    input  logic             is_needed,
    input  logic [      4:0] predicate,
    input  logic [WIDTH-1:0] mask,
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic             holds
);
  logic [WIDTH-1:0] sign;

  always_comb begin
    {sign, holds} = 'x;
    if (is_needed) begin
      sign = predicate[4] ? mask ^ mask >> 1 : '0;
      holds = |(predicate[3:0] & (a == b ? 4'b0010 : (a ^ sign) < (b ^ sign) ? 4'b0001 : 4'b0100));
    end
  end
endmodule
