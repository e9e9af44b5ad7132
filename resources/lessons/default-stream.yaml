name: The default-stream trap
description: I use four streams, and still nothing overlaps. One tiny kernel names no stream; can that matter?
buffers:
  input: {memory: pinned, size: 64 MiB}
  work: {memory: device, size: 64 MiB}
  output: {memory: pinned, size: 64 MiB}
steps:
  - variant: Legacy default stream
    steps:
      - streams: blocking
        steps:
          - chunks: {size: 4 MiB, streams: 4}
            steps:
              - copy: {from: input, to: work}
              - kernel: {buffer: work, rounds: 1500}
              - copy: {from: work, to: output}
              - streams: legacy
                steps:
                  - kernel: {buffer: work, duration: 5 us}
  - variant: Non-blocking streams
    steps:
      - streams: non-blocking
        steps:
          - chunks: {size: 4 MiB, streams: 4}
            steps:
              - copy: {from: input, to: work}
              - kernel: {buffer: work, rounds: 1500}
              - copy: {from: work, to: output}
              - streams: legacy
                steps:
                  - kernel: {buffer: work, duration: 5 us}
  - variant: Per-thread default stream
    steps:
      - streams: blocking
        steps:
          - chunks: {size: 4 MiB, streams: 4}
            steps:
              - copy: {from: input, to: work}
              - kernel: {buffer: work, rounds: 1500}
              - copy: {from: work, to: output}
              - streams: per-thread
                steps:
                  - kernel: {buffer: work, duration: 5 us}
explanation: >-
  A call that names no stream goes to the legacy default stream. That waits for every stream made by
  cudaStreamCreate, and holds them all up, so the tiny kernel makes the chunks run one after another: {time: Legacy
  default stream}.

  Making the streams with cudaStreamNonBlocking takes {time: Non-blocking streams}. Compiling with
  --default-stream per-thread takes {time: Per-thread default stream}. Either way, order that you relied on is
  gone: use events where you need it.
