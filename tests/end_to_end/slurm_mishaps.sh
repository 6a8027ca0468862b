#!/usr/bin/env bash
# Sweeps plan.toml on Slurm. The first sweep is killed, and the second has a task cancelled that has work left to do.
# usage: slurm_mishaps.sh LOOM
set -euo pipefail
sweep=("$1" sweep plan.toml -o out --executor slurm --slurm-tasks 2)

"${sweep[@]}" &
until [ "$(grep -c mapped out/journal.jsonl 2>/dev/null)" -gt 0 ] 2>/dev/null; do
  kill -0 $!
  sleep 0.02
done
kill -KILL $!
wait || true

# Held tasks cannot finish before they are cancelled.
"${sweep[@]}" --slurm-option=--hold &
cancelled=
while kill -0 $! 2>/dev/null; do
  for task in $(squeue --noheader --array --format='%i %r' | awk '/Held/ { print $1 }'); do
    if [ -z "$cancelled" ]; then
      scancel "$task"
      cancelled=$task
    else
      scontrol release "$task" || true
    fi
  done
  sleep 0.05
done
wait $!
[ -n "$cancelled" ]
