// Restoring division or square root, a bit in each step, with the steps spread evenly over CYCLES + 1 cycles.
// 
// To divide, `digits` starts as the dividend's low bits, and `rest` as its high ones. To take a root, both start as zero, and
// `operand` has the radicand at its top. `aside` is carried along.
module loom_recurrence #(
    parameter int WIDTH = 64,
    parameter int STEPS = 64,
    parameter int CYCLES = 7,
    parameter int ASIDE = 1,
    parameter bit IS_ROOT = 0
) (
    input  logic             clk,
    input  logic             clear,
    input  logic             go,
    input  logic [WIDTH-1:0] operand,
    input  logic [WIDTH-1:0] in_rest,
    input  logic [STEPS-1:0] in_digits,
    input  logic [ASIDE-1:0] in_aside,
    output logic             is_due,
    output logic [WIDTH-1:0] rest,
    output logic [STEPS-1:0] digits,
    output logic [ASIDE-1:0] aside
);
  localparam int STATE = 2 * WIDTH + STEPS + ASIDE;

  for (genvar c = 0; c <= CYCLES; c++) begin : stage
    localparam int OWN_STEPS = STEPS * (c + 1) / (CYCLES + 1) - STEPS * c / (CYCLES + 1);
    logic [STATE-1:0] before_steps, after_steps;
    logic valid;

    if (c == 0) begin : first
      assign {valid, before_steps} = {go, operand, in_rest, in_digits, in_aside};
    end else begin : later
      loom_pipe #(.WIDTH(STATE), .CYCLES(1)) pipe (
          .clk, .clear, .in_valid(stage[c-1].valid), .in(stage[c-1].after_steps), .out_valid(valid), .out(before_steps)
      );
    end

    always_comb begin
      logic [WIDTH-1:0] other, left;
      logic [WIDTH:0] brought_down, trial;
      logic [STEPS-1:0] found;
      logic [ASIDE-1:0] carried;
      {other, left, brought_down, trial, found, carried, after_steps} = 'x;
      if (valid) begin
        {other, left, found, carried} = before_steps;
        for (int s = 0; s < OWN_STEPS; s++) begin
          brought_down = IS_ROOT ? (WIDTH + 1)'({left, 2'(other >> WIDTH - 2)}) : {left, found[STEPS-1]};
          trial = brought_down - (IS_ROOT ? (WIDTH + 1)'({found, 2'b01}) : {1'b0, other});
          left = trial[WIDTH] ? brought_down[WIDTH-1:0] : trial[WIDTH-1:0];
          found = STEPS'({found, !trial[WIDTH]});
          if (IS_ROOT) other <<= 2;
        end
        after_steps = {other, left, found, carried};
      end
    end
  end

  logic [WIDTH-1:0] unused_operand;
  logic unused_if_no_cycles;
  assign unused_if_no_cycles = clk & clear;
  assign {is_due, unused_operand, rest, digits, aside} = {stage[CYCLES].valid, stage[CYCLES].after_steps};
endmodule
