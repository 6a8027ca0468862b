// The AXI4-Lite port, and the launches that it starts. layout.json gives the addresses.
//
// Settings and memories can be written only while no launch runs, and only once the fabric's own key has been. Any other
// write, and one of less than a whole word, has no effect and is answered with SLVERR.
module loom_control #(
    parameter int ADDRESS_BITS = 16,
    parameter int COMPONENTS = 1
) (
    input  logic                    clk,
    input  logic                    reset_n,
    input  logic [            63:0] key,
    input  logic                    axi_awvalid,
    output logic                    axi_awready,
    input  logic [ADDRESS_BITS-1:0] axi_awaddr,
    input  logic                    axi_wvalid,
    output logic                    axi_wready,
    input  logic [            31:0] axi_wdata,
    input  logic [             3:0] axi_wstrb,
    output logic                    axi_bvalid,
    input  logic                    axi_bready,
    output logic [             1:0] axi_bresp,
    input  logic                    axi_arvalid,
    output logic                    axi_arready,
    input  logic [ADDRESS_BITS-1:0] axi_araddr,
    output logic                    axi_rvalid,
    input  logic                    axi_rready,
    output logic [            31:0] axi_rdata,
    output logic [             1:0] axi_rresp,
    output logic                    done,
    output logic                    clear,          // Holds every queue empty and every op idle between launches.
    output logic                    wipe,
    input  logic                    is_block,       // Whether `word` is one of some component's settings,
    input  logic                    is_window,      // or of a local memory.
    output logic                    writes_word,
    output logic                    reads_window,
    output logic [ADDRESS_BITS-3:0] word,
    output logic [            31:0] data,
    input  logic [            31:0] window_data,    // A cycle after `reads_window`.
    input  logic [  COMPONENTS-1:0] busy,
    input  logic                    has_finished,
    input  logic [            63:0] result
);
  localparam int COMMAND = 0, STATUS = 1, KEY = 2, CYCLES = 4, RESULT = 6;
  localparam int START = 1, STOP = 2, WIPE = 3;
  localparam logic [1:0] OKAY = 2'b00, SLVERR = 2'b10;

  logic [63:0] given_key, cycles;
  logic [31:0] at;
  logic is_whole, is_running, is_unlocked, is_open, is_command, is_key, is_answering;
  logic begins_write, begins_read;

  assign at = 32'(word);
  assign is_unlocked = given_key == key;
  assign is_open = is_unlocked && !is_running;
  assign is_key = at >> 1 == KEY >> 1 && !is_running;
  assign is_command = at == COMMAND && (data == STOP || data == WIPE && !is_running || data == START && is_open);

  // One transfer at a time. Its address and data are latched, and it is accepted in the next cycle.
  assign begins_write = axi_awvalid && axi_wvalid && !axi_awready && !axi_arready && !is_answering && (!axi_bvalid || axi_bready);
  assign begins_read = axi_arvalid && !begins_write && !axi_awready && !axi_arready && !is_answering && !axi_rvalid;
  assign axi_wready = axi_awready;

  logic writes, commands;
  assign writes = axi_awready && is_whole;
  assign commands = writes && is_command;
  assign writes_word = writes && is_open;
  assign reads_window = axi_arready && is_window && !is_running;
  assign clear = !is_running;

  always_ff @(posedge clk) begin
    if (begins_write || begins_read) word <= begins_write ? axi_awaddr[ADDRESS_BITS-1:2] : axi_araddr[ADDRESS_BITS-1:2];
    if (begins_write) data <= axi_wdata;
    if (begins_write || begins_read) is_whole <= begins_write ? &axi_wstrb && axi_awaddr[1:0] == '0 : axi_araddr[1:0] == '0;
    axi_awready <= reset_n && begins_write;
    axi_arready <= reset_n && begins_read;
    is_answering <= reset_n && axi_arready;
    axi_bvalid <= reset_n && (axi_awready || axi_bvalid && !axi_bready);
    axi_rvalid <= reset_n && (is_answering || axi_rvalid && !axi_rready);
    if (axi_awready) axi_bresp <= is_whole && (is_command || is_key || is_open && (is_block || is_window)) ? OKAY : SLVERR;
    if (axi_arready) axi_rresp <= is_whole && (at < RESULT + 2 || reads_window) ? OKAY : SLVERR;
    if (is_answering)
      case (at)
        STATUS: axi_rdata <= {29'b0, is_unlocked, done, is_running};
        KEY, KEY + 1: axi_rdata <= key[32*at[0]+:32];
        CYCLES, CYCLES + 1: axi_rdata <= cycles[32*at[0]+:32];
        RESULT, RESULT + 1: axi_rdata <= result[32*at[0]+:32];
        default: axi_rdata <= is_window && axi_rresp == OKAY ? window_data : '0;
      endcase
  end

  always_ff @(posedge clk) begin
    wipe <= !reset_n || commands && data == WIPE;
    if (!reset_n || commands && data == WIPE) given_key <= ~key;
    else if (writes && is_key) given_key <= at[0] ? {data, given_key[31:0]} : {given_key[63:32], data};
    if (!reset_n || commands) begin
      is_running <= reset_n && data == START;
      done <= 1'b0;
      cycles <= '0;
    end else if (is_running && has_finished && busy == '0) begin
      is_running <= 1'b0;
      done <= 1'b1;
    end else if (is_running) cycles <= cycles + 1'b1;
  end
endmodule
