name: The hidden sync
description: My pipeline never calls a sync, yet it runs one chunk at a time. What is waiting?
buffers:
  input: {memory: pinned, size: 64 MiB}
  work: {memory: device, size: 64 MiB}
  output: {memory: pinned, size: 64 MiB}
  loss: {memory: pageable, size: 4 B}
  scratch: {memory: device, size: 1 MiB}
  pooled: {memory: pool, size: 1 MiB}
steps:
  - variant: A read-back each chunk
    steps:
      - chunks: {size: 4 MiB, streams: 4}
        steps:
          - copy: {from: input, to: work}
          - kernel: {buffer: work, rounds: 1500}
          - copy: {from: work, to: output}
          - copy: {from: work, to: loss, size: 4 B, slice: from}
  - variant: A read-back every 8th
    steps:
      - chunks: {size: 4 MiB, streams: 4}
        steps:
          - copy: {from: input, to: work}
          - kernel: {buffer: work, rounds: 1500}
          - copy: {from: work, to: output}
          - every: 8
            steps:
              - copy: {from: work, to: loss, size: 4 B, slice: from}
  - variant: cudaFree each chunk
    steps:
      - chunks: {size: 4 MiB, streams: 4}
        steps:
          - copy: {from: input, to: work}
          - kernel: {buffer: work, rounds: 1500}
          - copy: {from: work, to: output}
          - alloc: scratch
          - free: scratch
  - variant: cudaFreeAsync each chunk
    steps:
      - chunks: {size: 4 MiB, streams: 4}
        steps:
          - copy: {from: input, to: work}
          - kernel: {buffer: work, rounds: 1500}
          - copy: {from: work, to: output}
          - alloc: pooled
          - free: pooled
  - variant: Neither
    steps:
      - chunks: {size: 4 MiB, streams: 4}
        steps:
          - copy: {from: input, to: work}
          - kernel: {buffer: work, rounds: 1500}
          - copy: {from: work, to: output}
explanation: >-
  With nothing in its way the pipeline takes {time: Neither}. A copy into pageable memory returns only when it
  is done, even from cudaMemcpyAsync, so reading 4 bytes back after each chunk makes it {time: A read-back
  each chunk}. Reading back every 8th chunk takes {time: A read-back every 8th}.

  cudaFree waits for the whole device: {time: cudaFree each chunk}. cudaFreeAsync does not: {time:
  cudaFreeAsync each chunk}. Look for long calls on the host's track.
