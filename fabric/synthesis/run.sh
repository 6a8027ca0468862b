#!/bin/sh
# Synthesises each distinct module and times each part again, from this folder alone. The logs go to logs/.
set -eu
cd "$(dirname "$0")"
mkdir -p logs netlists stubs
while read -r unit; do
  echo "synthesising $unit"
  "${YOSYS:-yosys}" -s "scripts/$unit.ys" >"logs/$unit.yosys.log"
done <units.txt
for script in scripts/*.tcl; do
  part=$(basename "$script" .tcl)
  echo "timing $part"
  "${STA:-sta}" -no_splash -exit "$script" >"logs/$part.sta.log" </dev/null
  # OpenSTA ends well even after an error.
  if grep "^Error" "logs/$part.sta.log"; then exit 1; fi
done
