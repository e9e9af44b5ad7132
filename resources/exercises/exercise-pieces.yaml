name: Two thousand pieces
description: >-
  Each record is 1 KiB long and is followed by 1 KiB that the kernel does not need. Send the records to the GPU
  faster.
buffers:
  records: {memory: pageable, size: 4000 KiB}
  work: {memory: device, size: 2000 KiB}
  output: {memory: pinned, size: 2000 KiB}
steps:
  - copy: {from: records, to: work, sizes: 1 KiB, gap: 1 KiB, count: 2000, blocking: true}
  - kernel: {buffer: work, rounds: 100}
  - copy: {from: work, to: output}
exercise:
  target: 700 µs
  device: h200
  results: {output: 00a82467-e950835a}
explanation: >-
  Each copy has a fixed cost that is far more than the time of 1 KiB, so make one call. Pin the records and use method
  2d, or add a pinned buffer and use method packed with it as via.
