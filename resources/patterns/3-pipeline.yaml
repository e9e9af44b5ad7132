name: A pipeline on several streams
description: Pinned chunks go up, are computed and come down at the same time.
parameters:
  size: 64 MiB
  chunk: 4 MiB
  streams: [1, 4]
buffers:
  input: {memory: pinned, size: $size}
  work: {memory: device, size: $size}
  output: {memory: pinned, size: $size}
steps:
  - chunks: {size: $chunk, streams: $streams}
    steps:
      - copy: {from: input, to: work}
      - kernel: {buffer: work, rounds: 1500}
      - copy: {from: work, to: output}
