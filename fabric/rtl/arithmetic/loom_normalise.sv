// Shifts left until the top bit is set, and counts the places.
module loom_normalise #(
    parameter int WIDTH = 24,
    localparam int COUNT_BITS = WIDTH > 1 ? $clog2(WIDTH) : 1
) (
    input  logic                  is_needed,
    input  logic [     WIDTH-1:0] in,
    output logic [     WIDTH-1:0] out,
    output logic [COUNT_BITS-1:0] count
);
  always_comb begin
    {out, count} = 'x;
    if (is_needed) begin
      out = in;
      for (int k = COUNT_BITS - 1; k >= 0; k--) begin
        count[k] = out >> WIDTH - (1 << k) == '0;
        if (count[k]) out <<= 1 << k;
      end
    end
  end
endmodule
