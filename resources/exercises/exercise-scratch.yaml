name: A buffer for each frame
description: >-
  Each frame of 1 MiB gets its own buffer on the GPU. Find out where the time goes, and remove that cost.
buffers:
  frames: {memory: pinned, size: 64 MiB}
  scratch: {memory: device, size: 1 MiB}
  output: {memory: pinned, size: 64 MiB}
steps:
  - chunks: 1 MiB
    steps:
      - alloc: scratch
      - copy: {from: frames, to: scratch, slice: from}
      - kernel: {buffer: scratch, rounds: 500}
      - copy: {from: scratch, to: output, slice: to}
      - free: scratch
exercise:
  target: 5 ms
  device: h200
  results: {output: e01c6dec-76a62b79}
explanation: >-
  cudaMalloc and cudaFree take longer than the work on a frame, and cudaFree waits for the GPU. Remove both steps so
  that one buffer is reused, or make scratch pool memory.
