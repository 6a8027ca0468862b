# The clock that synthesis met, with no wires. Leave room for those.
create_clock -name clk -period @PERIOD@ [get_ports clk]
set_input_delay 0 -clock clk [get_ports {reset_n axi_*valid axi_*addr* axi_wdata* axi_wstrb* axi_bready axi_rready}]
set_output_delay 0 -clock clk [all_outputs]
