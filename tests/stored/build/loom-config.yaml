version: 1
loops:
  twice:
    parallel: off
    unroll: 2
    schedule: contiguous
