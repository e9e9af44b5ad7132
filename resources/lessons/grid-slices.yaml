name: A grid, slice by slice
description: >-
  For each slice of my grid I pack three small slices, upload each with a blocking copy, run a small kernel and
  read one back, for many time steps. Is that the best way?
parameters:
  grid: 1536 KiB
  slice: 3 KiB
  time_steps: 3
  rounds: 200
buffers:
  grid: {memory: pageable, size: $grid}
  pinned: {memory: pinned, size: $grid}
  pack: {memory: pageable, size: $slice}
  below: {memory: device, size: $slice}
  above: {memory: device, size: $slice}
  work: {memory: device, size: $grid}
steps:
  - variant: As written
    steps:
      - streams: legacy
        steps:
          - repeat: $time_steps
            steps:
              - chunks: {size: $slice, slots: 1}
                steps:
                  - host: {from: grid, to: pack, slice: from}
                  - copy: {from: pack, to: below, slice: to, blocking: true}
                  - host: {from: grid, to: pack, slice: from}
                  - copy: {from: pack, to: above, slice: to, blocking: true}
                  - host: {from: grid, to: pack, slice: from}
                  - copy: {from: pack, to: work, slice: to, blocking: true}
                  - kernel: {buffer: work, rounds: $rounds}
                  - copy: {from: work, to: grid, blocking: true}
  - variant: Slabs of 64 slices
    steps:
      - repeat: $time_steps
        steps:
          - chunks: {size: 64 * $slice, slots: 1, halo: $slice}
            steps:
              - copy: {from: grid, to: work, blocking: true}
              - kernel: {buffer: work, rounds: $rounds}
              - copy: {from: work, to: grid, blocking: true}
  - variant: Pinned and pipelined
    steps:
      - repeat: $time_steps
        steps:
          - chunks: {size: 64 * $slice, streams: 4}
            steps:
              - copy: {from: pinned, to: work}
              - kernel: {buffer: work, rounds: $rounds}
              - copy: {from: work, to: pinned}
  - variant: All resident
    steps:
      - copy: {from: pinned, to: work}
      - repeat: $time_steps
        steps:
          - kernel: {buffer: work, rounds: $rounds}
      - copy: {from: work, to: pinned}
  - variant: On one CPU core
    steps:
      - repeat: $time_steps
        steps:
          - host: {buffer: grid, rounds: $rounds}
explanation: >-
  As written, the {value: ceil($grid / $slice)} slices take {time: As written} and upload at {upload: As written}. One
  CPU core does the same arithmetic in {time: On one CPU core}.

  {if: As written / Slabs of 64 slices > 5}Most of that time is the fixed cost of small blocking calls. Slabs of 64
  slices, each with a slice of halo, take {time: Slabs of 64 slices}.

  Pinned and pipelined, with the neighbours left on the device, it takes {time: Pinned and pipelined}.

  {if: All resident / Pinned and pipelined < 1}If the grid fits, keep it on the GPU for all the time steps: {time: All
  resident}. Each further step then costs only its kernel.
