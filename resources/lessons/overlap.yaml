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
  In one piece the three stages take turns: {time: chunk 256 MiB, streams 1}. Chunks of 4 MiB alone gain nothing, as
  one stream keeps them in order: {time: chunk 4 MiB, streams 1}. On four streams, one such chunk goes up while
  another is computed and a third comes down: {time: chunk 4 MiB, streams 4}.

  Each chunk costs three calls, so tiny ones lose the gain: {time: chunk 64 KiB, streams 4} at 64 KiB. The
  fastest here is {fastest}.
