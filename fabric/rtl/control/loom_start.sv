// The token that begins a launch, on each of the outputs that are to have it.
module loom_start #(
    parameter int OUTPUTS = 1
) (
    input  logic               clk,
    input  logic               clear,
    input  logic [OUTPUTS-1:0] is_used,
    output logic [OUTPUTS-1:0] valid,
    input  logic [OUTPUTS-1:0] ready,
    output logic               busy
);
  logic has_fired;

  assign busy = !has_fired || |valid;

  always_ff @(posedge clk) begin
    has_fired <= !clear;
    valid <= clear ? '0 : has_fired ? valid & ~ready : is_used;
  end
endmodule
