name: A pipeline to tune
parameters:
  chunk: {from: 128 KiB, to: 64 MiB, factor: 2}
  streams: [1, 2, 3, 4, 6, 8]
  order: [depth-first, breadth-first]
buffers:
  in: {memory: pinned, size: 128 MiB}
  work: {memory: device, size: 128 MiB}
  out: {memory: pinned, size: 128 MiB}
steps:
  - chunks: {size: $chunk, streams: $streams, order: $order}
    steps:
      - copy: {from: in, to: work}
      - kernel: {buffer: work, rounds: 1500}
      - copy: {from: work, to: out}
