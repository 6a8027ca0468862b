// Some cycles of delay, or none. A stage is written only when it has something to hold.
module loom_pipe #(
    parameter int WIDTH = 64,
    parameter int CYCLES = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             in_valid,
    input  logic [WIDTH-1:0] in,
    output logic             out_valid,
    output logic [WIDTH-1:0] out
);
  if (CYCLES == 0) begin : through
    logic unused;
    assign {unused, out_valid, out} = {clk & clear, in_valid, in};
  end else begin : delayed
    logic [CYCLES-1:0] is_full;
    logic [CYCLES*WIDTH-1:0] stages;

    assign out_valid = is_full[CYCLES-1];
    assign out = stages[(CYCLES-1)*WIDTH+:WIDTH];

    always_ff @(posedge clk) begin
      is_full <= clear ? '0 : is_full << 1 | CYCLES'(in_valid);
      if (in_valid) stages[WIDTH-1:0] <= in;
      if (|is_full) for (int s = 1; s < CYCLES; s++) if (is_full[s-1]) stages[s*WIDTH+:WIDTH] <= stages[(s-1)*WIDTH+:WIDTH];
    end
  end
endmodule
