name: Slice by slice, for many time steps
description: Each slice of a grid goes up with cudaMemcpy, is updated, and comes back.
parameters:
  grid: 1536 KiB
  slice: 3 KiB
  time_steps: 3
buffers:
  grid: {memory: pageable, size: $grid}
  work: {memory: device, size: $grid}
steps:
  - streams: legacy
    steps:
      - repeat: $time_steps
        steps:
          - chunks: $slice
            steps:
              - copy: {from: grid, to: work, blocking: true}
              - kernel: {buffer: work, rounds: 200}
              - copy: {from: work, to: grid, blocking: true}
