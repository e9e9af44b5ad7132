name: Pipelines
parameters:
  memory: [pinned, pageable]
  chunk: [18 KiB, 140 KiB, 560 KiB, 3584 KiB, 12 MiB]
  streams: [1, 3, 6]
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
