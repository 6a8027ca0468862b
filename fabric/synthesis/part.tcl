# Times one part, and gives its power. Each bundle of its ports has a clock of its own, so that one analysis gives the
# longest path from each bundle, and from its registers, to each other. Loom joins those along the fabric's wires.
read_liberty cells.lib
set_cmd_units -time ns -capacitance pF -resistance kOhm
foreach unit {@UNITS@} { read_verilog netlists/$unit.v }
link_design @UNIT@

set period 1000
set inputs {@INPUTS@}
set outputs {@OUTPUTS@}
if {@IS_CLOCKED@} { create_clock -name registers -period $period [get_ports clk] }
foreach {bundle ports} [concat $inputs $outputs] { create_clock -name $bundle -period $period }
foreach {bundle ports} $inputs {
  set_input_delay 0 -clock $bundle [get_ports $ports]
  # A middling gate drives each input, and each output meets a few.
  set_drive 1 [get_ports $ports]
}
foreach {bundle ports} $outputs {
  set_output_delay 0 -clock $bundle [get_ports $ports]
  set_load 0.05 [get_ports $ports]
}

set registers [expr {@IS_CLOCKED@ ? "registers" : ""}]
foreach from [concat $registers [dict keys $inputs]] {
  foreach to [concat $registers [dict keys $outputs]] {
    foreach end [find_timing_paths -from [get_clocks $from] -to [get_clocks $to] -path_delay max -group_count 1] {
      puts "path $from $to [expr {$period - [$end slack] * 1e9}]"
    }
  }
}

# Each signal changes in one cycle of ten.
set_power_activity -global -activity 0.1
report_power -digits 6
