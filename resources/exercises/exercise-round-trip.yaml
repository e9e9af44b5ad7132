name: Fifty time steps
description: >-
  In each time step the grid goes to the GPU, is updated, and comes back. Only the last grid is needed.
buffers:
  grid: {memory: pinned, size: 16 MiB}
  work: {memory: device, size: 16 MiB}
steps:
  - repeat: 50
    steps:
      - copy: {from: grid, to: work}
      - kernel: {buffer: work, rounds: 200}
      - copy: {from: work, to: grid}
exercise:
  target: 4 ms
  device: h200
  results: {grid: 7ee8aee4-53fd0747}
explanation: >-
  The GPU already has the bytes that each upload brings. Move the upload before the loop and the download after it.
  The fastest copy is the one that is not made.
