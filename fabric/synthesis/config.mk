# A design for OpenROAD-flow-scripts: make DESIGN_CONFIG=<this file> PLATFORM=<yours>
# The black boxes in synthesis.json need macros or logic of your own, and the clock has to suit the platform.
here := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))

export DESIGN_NAME = loom_fabric
export PLATFORM ?= sky130hd
export VERILOG_FILES = $(addprefix $(here),$(shell cat $(here)sources.f))
export SDC_FILE = $(here)constraints.sdc
export SYNTH_HIERARCHICAL = 1
export CORE_UTILIZATION = 40
export PLACE_DENSITY = 0.6
