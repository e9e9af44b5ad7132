name: Pipelines
parameters:
  memory: [pinned, pageable]
  chunk: [20 KiB, 112 KiB, 700 KiB, 3 MiB, 14 MiB]
  streams: [1, 2, 5]
  rounds: [50, 900, 6000]
buffers:
  in: {memory: $memory, size: 84 MiB}
  work: {memory: device, size: 84 MiB}
  out: {memory: $memory, size: 84 MiB}
steps:
  - chunks: {size: $chunk, streams: $streams}
    steps:
      - copy: {from: in, to: work}
      - kernel: {buffer: work, rounds: $rounds}
      - copy: {from: work, to: out}
