name: Overlap copies with compute
description: I upload, compute and download. Can they run at the same time, and how large should the chunks be?
parameters:
  total: 256 MiB
  chunk: {from: 64 KiB, to: 256 MiB, factor: 4}
  streams: [1, 2, 4]
buffers:
  input: {memory: pinned, size: $total}
  work: {memory: device, size: $total}
  output: {memory: pinned, size: $total}
steps:
  - chunks: {size: $chunk, streams: $streams}
    steps:
      - copy: {from: input, to: work}
      - kernel: {buffer: work, rounds: 2000}
      - copy: {from: work, to: output}
explanation: >-
  {if: $total < 257 MiB}In one piece the three stages take turns: {time: chunk 256 MiB, streams 1}.

  {if: chunk 16 MiB, streams 1 / chunk 16 MiB, streams 4 > 1.1}Chunks of 16 MiB alone gain nothing, as one stream
  keeps them in order: {time: chunk 16 MiB, streams 1}. On four streams, copies and kernels of different chunks run at
  the same time: {time: chunk 16 MiB, streams 4}.

  {if: chunk 64 KiB, streams 4 / chunk 4 MiB, streams 4 > 1.1}Each chunk costs three calls, so very small chunks lose
  the gain: {time: chunk 64 KiB, streams 4} at 64 KiB.

  The fastest here is {fastest}.
