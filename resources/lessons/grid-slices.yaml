name: A grid, slice by slice
description: >-
  For each slice of my grid I pack three slices of 3 KiB, upload each with a blocking copy, run a small kernel and
  read one back, for many time steps. Is that the best way?
parameters:
  grid: 1536 KiB
  time_steps: 3
  rounds: 200
buffers:
  grid: {memory: pageable, size: $grid}
  pinned: {memory: pinned, size: $grid}
  pack: {memory: pageable, size: 3 KiB}
  below: {memory: device, size: 3 KiB}
  above: {memory: device, size: 3 KiB}
  work: {memory: device, size: $grid}
steps:
  - variant: As written
    steps:
      - repeat: $time_steps
        steps:
          - chunks: {size: 3 KiB, slots: 1}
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
          - chunks: {size: 192 KiB, slots: 1, halo: 3 KiB}
            steps:
              - copy: {from: grid, to: work, blocking: true}
              - kernel: {buffer: work, rounds: $rounds}
              - copy: {from: work, to: grid, blocking: true}
  - variant: Pinned and pipelined
    steps:
      - repeat: $time_steps
        steps:
          - chunks: {size: 192 KiB, streams: 4}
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
  As written it takes {time: As written} and uploads at {upload: As written}, where a PCIe link does tens of
  GB/s. Nearly all of it is the fixed cost of small blocking calls. One CPU core does the same arithmetic in
  {time: On one CPU core}.

  Slabs of 64 slices, each with a slice of halo, take {time: Slabs of 64 slices}. Pinned and pipelined, with
  the neighbours left on the device, it is {time: Pinned and pipelined}. If the grid fits, keep it there for
  all the time steps: {time: All resident}, and each further step costs only its kernel.
