// Keeps the result of a launch until the next one finishes.
module loom_finish (
    input  logic        clk,
    input  logic        clear,
    input  logic        fires,
    input  logic [63:0] value,
    output logic        has_finished,
    output logic [63:0] result
);
  always_ff @(posedge clk) begin
    has_finished <= !clear && (has_finished || fires);
    if (fires && !clear) result <= value;
  end
endmodule
