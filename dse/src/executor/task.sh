#!/bin/sh
# One task of a job array of `loom sweep`.
# usage: task.sh LOOM THREADS SWEEP_FOLDER ARRAY_FOLDER
task=$4/$SLURM_ARRAY_TASK_ID
exec "$1" work --threads "$2" -- "$3" "$task.json" >>"$task.out" 2>"$task.err"
