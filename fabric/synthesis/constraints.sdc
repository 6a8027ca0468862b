# The period of the longest path after synthesis, with no wires and no delay outside. Leave room for those.
create_clock -name clk -period @PERIOD@ [get_ports clk]
set_input_delay 0 -clock clk [lsearch -all -inline -not -exact [all_inputs] [get_ports clk]]
set_output_delay 0 -clock clk [all_outputs]
