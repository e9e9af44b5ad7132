name: Upload, compute, download
description: A first CUDA program, with malloc, cudaMemcpy and the default stream.
parameters:
  size: 64 MiB
  rounds: 1000
buffers:
  input: {memory: pageable, size: $size}
  work: {memory: device, size: $size}
  output: {memory: pageable, size: $size}
steps:
  - streams: legacy
    steps:
      - copy: {from: input, to: work, blocking: true}
      - kernel: {buffer: work, rounds: $rounds}
      - copy: {from: work, to: output, blocking: true}
