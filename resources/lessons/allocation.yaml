name: Allocate each time, or once?
description: >-
  Matrices of changing sizes go to my kernels again and again, with one that never changes. Should I allocate exactly
  each time, or the largest once?
parameters:
  small: 2 MiB
  large: 8 MiB
  calls: 10
buffers:
  small: {memory: pinned, size: $small}
  large: {memory: pinned, size: $large}
  constant: {memory: pinned, size: $large}
  for_small: {memory: device, size: $small}
  for_large: {memory: device, size: "max($small, $large)"}
  pool_small: {memory: pool, size: $small}
  pool_large: {memory: pool, size: $large}
  kept: {memory: device, size: $large}
steps:
  - variant: Allocate each time
    steps:
      - repeat: $calls
        steps:
          - copy: {from: constant, to: kept}
          - alloc: for_small
          - copy: {from: small, to: for_small}
          - kernel: {buffer: for_small, rounds: 500}
          - free: for_small
          - alloc: for_large
          - copy: {from: large, to: for_large}
          - kernel: {buffer: for_large, rounds: 500, size: $large}
          - free: for_large
  - variant: A pool
    steps:
      - repeat: $calls
        steps:
          - copy: {from: constant, to: kept}
          - alloc: pool_small
          - copy: {from: small, to: pool_small}
          - kernel: {buffer: pool_small, rounds: 500}
          - free: pool_small
          - alloc: pool_large
          - copy: {from: large, to: pool_large}
          - kernel: {buffer: pool_large, rounds: 500}
          - free: pool_large
  - variant: The largest once
    steps:
      - repeat: $calls
        steps:
          - copy: {from: constant, to: kept}
          - copy: {from: small, to: for_large}
          - kernel: {buffer: for_large, rounds: 500, size: $small}
          - copy: {from: large, to: for_large}
          - kernel: {buffer: for_large, rounds: 500, size: $large}
  - variant: Once and keep the constant
    steps:
      - copy: {from: constant, to: kept}
      - repeat: $calls
        steps:
          - copy: {from: small, to: for_large}
          - kernel: {buffer: for_large, rounds: 500, size: $small}
          - copy: {from: large, to: for_large}
          - kernel: {buffer: for_large, rounds: 500, size: $large}
explanation: >-
  cudaMalloc and cudaFree go to the driver, and cudaFree waits for the device: {time: Allocate each time}. Allocating
  the largest size once takes {time: The largest once}. A stream-ordered pool that keeps its memory gives exact sizes
  in {time: A pool}.

  {if: Once and keep the constant / The largest once < 0.98}Then look at what is copied: leaving the constant matrix
  on the device brings it to {time: Once and keep the constant}.
