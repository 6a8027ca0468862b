// One op of a PE: its firing rule, its state, and the way back from the operator that it issues to.
// The rules are those of the manual's page on dataflow.
module loom_op #(
    parameter int WIDTH = 64,
    parameter logic [12:0] RULES = '1,  // A bit for each rule that it has.
    parameter int LANES = 1,  // Operators of one latency share a lane, since only one issues in a cycle.
    parameter logic [16*LANES-1:0] LATENCIES = 1,  // Ascending.
    localparam int LANE_BITS = LANES > 1 ? $clog2(LANES) : 1
) (
    input  logic                   clk,
    input  logic                   clear,
    input  logic [            3:0] rule,
    input  logic [            4:0] predicate,    // A stream's, as for loom_compare.
    input  logic [            5:0] result_bits,  // Less one.
    input  logic [  LANE_BITS-1:0] lane,
    input  logic [            2:0] present,
    input  logic [      WIDTH-1:0] operand0,
    input  logic [      WIDTH-1:0] operand1,
    input  logic [      WIDTH-1:0] operand2,
    input  logic [            2:0] has_room,
    output logic                   request,
    input  logic                   fires,
    output logic [            2:0] takes,
    output logic [            2:0] reserves,
    output logic [      WIDTH-1:0] a,
    output logic [      WIDTH-1:0] b,
    input  logic [LANES*WIDTH-1:0] lanes,
    output logic [           15:0] limit,
    output logic [            2:0] arrives,
    output logic [      WIDTH-1:0] value,
    output logic [      WIDTH-1:0] second_value,
    output logic                   busy
);
  localparam int COMPUTE = 1, SELECT = 2, CONSTANT = 3, MUX = 4, GATE = 5, DEMUX = 6, CARRY = 7, INVARIANT = 8;
  localparam int REPEAT = 9, ACCUMULATE = 10, DRAIN = 11, STREAM = 12;
  localparam int DEPTH = 32'(LATENCIES[16*(LANES-1)+:16]);

  logic [12:0] is;
  logic [WIDTH-1:0] mask, held, bound, step, first, returned;
  logic [31:0] owed;
  logic [2:0] needs, emits;
  logic flag, is_holding, keeps_holding, goes_on, is_folding, lands;

  assign is = 13'(1) << rule & RULES;
  assign mask = ~({WIDTH{1'b1}} << result_bits << 1);
  assign flag = present[0] && operand0[0];
  assign first = is_holding ? held : is[STREAM] ? operand0 : operand1;
  assign b = is[ACCUMULATE] ? operand2 : operand1;
  assign busy = is_holding;

  loom_relation #(.WIDTH(WIDTH)) relation (
      .is_needed(is[STREAM]), .predicate, .mask, .a(first), .b(is_holding ? bound : operand1), .holds(goes_on)
  );

  always_comb begin
    needs = 3'b111;
    emits = 3'b001;
    keeps_holding = 1'b0;
    a = first;
    if (is[COMPUTE]) a = operand0;
    else if (is[SELECT]) a = flag ? operand1 : operand2;
    else if (is[MUX]) begin
      needs = flag ? 3'b101 : 3'b011;
      a = flag ? operand2 : operand1;
    end else if (is[CONSTANT]) needs = 3'b011;
    else if (is[GATE] || is[DEMUX]) begin
      needs = 3'b011;
      emits = is[GATE] ? {2'b00, flag} : {1'b0, flag, !flag};
    end else if (is[CARRY] || is[INVARIANT]) begin
      needs = is_holding ? {is[CARRY] && flag, 2'b01} : 3'b010;
      keeps_holding = flag || !is_holding;
      emits = {2'b00, keeps_holding};
      if (is[CARRY] && is_holding) a = operand2;
    end else if (is[REPEAT] || is[ACCUMULATE]) begin
      needs = {is[ACCUMULATE] && flag, !is_holding, 1'b1};
      keeps_holding = flag;
      emits = {2'b00, flag == is[REPEAT]};
    end else if (is[DRAIN]) begin
      needs = flag ? {1'b0, present[1], 1'b1} : owed == '0 ? 3'b001 : 3'b010;
      keeps_holding = flag || owed != '0;
      emits = {2'b00, !keeps_holding};
    end else if (is[STREAM]) begin
      needs = is_holding ? 3'b000 : 3'b111;
      keeps_holding = goes_on;
      emits = {!goes_on, 1'b1, goes_on};
    end
  end

  assign request = |is && !is_folding && (needs & ~present) == '0 && (emits & ~has_room) == '0;
  assign takes = fires ? needs : '0;
  assign reserves = fires ? emits : '0;

  // What each firing emits travels beside its operator.
  logic [4*DEPTH-1:0] now_and_under_way;
  if (DEPTH > 1) begin : pipelined
    logic [4*DEPTH-5:0] under_way;
    assign now_and_under_way = {under_way, fires, reserves};
    always_ff @(posedge clk) under_way <= clear ? '0 : now_and_under_way[4*DEPTH-5:0];
  end else begin : at_once
    assign now_and_under_way = {fires, reserves};
  end

  always_comb begin
    {lands, arrives} = '0;
    returned = 'x;
    for (int l = 0; l < LANES; l++)
      if (LANES == 1 || lane == LANE_BITS'(l)) begin
        {lands, arrives} = now_and_under_way[4*(LATENCIES[16*l+:16]-1)+:4];
        returned = lanes[l*WIDTH+:WIDTH] & mask;
      end
  end

  always_comb begin
    limit = LATENCIES[15:0] + 1'b1;
    for (int l = 1; l < LANES; l++) if (lane == LANE_BITS'(l)) limit = LATENCIES[16*l+:16] + 1'b1;
  end

  assign value = !is[ACCUMULATE] ? returned : is_folding ? held : first;
  assign second_value = is[STREAM] ? WIDTH'(arrives[0]) : returned;

  always_ff @(posedge clk) begin
    if (clear) is_holding <= 1'b0;
    else if (fires) is_holding <= keeps_holding;
    is_folding <= !clear && is[ACCUMULATE] && (fires || is_folding) && !lands;
    if (clear) owed <= '0;
    else if (fires && is[DRAIN] && needs[1] != flag) owed <= owed + (flag ? 32'd1 : '1);
    if (is[ACCUMULATE] && lands) held <= returned;
    else if (fires) held <= is[STREAM] ? first + (is_holding ? step : operand2) & mask : first;
    if (fires && !is_holding) {bound, step} <= {operand1, operand2};
  end
endmodule
