// The fabric, with each input behind a register. Verilator then has one copy of the logic, and runs it once in a cycle.
// An input here is what the fabric sees after the next edge: of `grant` for `next_ready`, and of `clk` for the others.
module loom_bench #(
    parameter int ADDRESS_BITS = 16,
    parameter int PORTS = 1,
    parameter int ID_BITS = 1
) (
    input  logic                     clk,
    input  logic                     grant,
    input  logic                     next_reset_n,
    input  logic                     next_write,
    input  logic                     next_read,
    input  logic [ ADDRESS_BITS-1:0] next_address,
    input  logic [             31:0] next_data,
    input  logic [        PORTS-1:0] next_ready,
    input  logic [        PORTS-1:0] next_reply_valid,
    input  logic [PORTS*ID_BITS-1:0] next_reply_id,
    input  logic [     PORTS*64-1:0] next_reply_data,
    output logic                     axi_awready,
    output logic                     axi_bvalid,
    output logic [              1:0] axi_bresp,
    output logic                     axi_arready,
    output logic                     axi_rvalid,
    output logic [              1:0] axi_rresp,
    output logic [             31:0] axi_rdata,
    output logic                     done,
    output logic [        PORTS-1:0] memory_valid,
    output logic [        PORTS-1:0] memory_is_store,
    output logic [      PORTS*3-1:0] memory_size,
    output logic [PORTS*ID_BITS-1:0] memory_id,
    output logic [     PORTS*64-1:0] memory_address,
    output logic [     PORTS*64-1:0] memory_data
);
  logic reset_n, write, read;
  logic [ADDRESS_BITS-1:0] address;
  logic [31:0] data;
  logic [PORTS-1:0] memory_ready, memory_reply_valid;
  logic [PORTS*ID_BITS-1:0] memory_reply_id;
  logic [PORTS*64-1:0] memory_reply_data;

  always_ff @(posedge clk) begin
    {reset_n, write, read, address, data} <= {next_reset_n, next_write, next_read, next_address, next_data};
    {memory_reply_valid, memory_reply_id, memory_reply_data} <= {next_reply_valid, next_reply_id, next_reply_data};
  end

  always_ff @(posedge grant) memory_ready <= next_ready;

  loom_fabric fabric (
      .*,
      .axi_awvalid(write),
      .axi_awaddr(address),
      .axi_wvalid(write),
      .axi_wready(),
      .axi_wdata(data),
      .axi_wstrb(4'hf),
      .axi_bready(1'b1),
      .axi_arvalid(read),
      .axi_araddr(address),
      .axi_rready(1'b1)
  );
endmodule
