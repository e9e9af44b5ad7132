name: Bandwidth by chunk size
description: How large must a copy be to get the full speed of PCIe, and does anything special happen at 64 KiB?
parameters:
  chunk: [8 KiB, 48 KiB, 64 KiB, 80 KiB, 512 KiB, 2 MiB, 8 MiB]
  memory: [pageable, pinned]
  blocking: [true, false]
buffers:
  input: {memory: $memory, size: 8 MiB}
  work: {memory: device, size: 8 MiB}
steps:
  - chunks: $chunk
    steps:
      - copy: {from: input, to: work, blocking: $blocking}
explanation: >-
  Each copy has a fixed cost of microseconds. Pinned and asynchronous, chunks of 8 KiB reach {upload: chunk 8 KiB,
  memory pinned, blocking false}, 512 KiB reach {upload: chunk 512 KiB, memory pinned, blocking false}, and 8 MiB
  reach {upload: chunk 8 MiB, memory pinned, blocking false}.

  {if: chunk 8 KiB, memory pageable, blocking true / chunk 8 KiB, memory pinned, blocking true < 1.5}For small
  blocking copies, pinning helps little: {upload: chunk 8 KiB, memory pinned, blocking true} pinned and {upload: chunk
  8 KiB, memory pageable, blocking true} pageable.

  Old advice says that the speed jumps at 64 KiB. Pageable copies of 64 and 80 KiB reach {upload: chunk 64 KiB, memory
  pageable, blocking false} and {upload: chunk 80 KiB, memory pageable, blocking false}.
