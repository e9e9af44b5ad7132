name: Managed memory
description: With cudaMallocManaged my code has no copies, and it is slower. Where does the time go?
parameters:
  size: 64 MiB
buffers:
  shared: {memory: managed, size: $size}
  input: {memory: pinned, size: $size}
  work: {memory: device, size: $size}
steps:
  - variant: Page faults
    steps:
      - kernel: {buffer: shared, rounds: 200}
  - variant: Prefetched
    steps:
      - prefetch: shared
      - kernel: {buffer: shared, rounds: 200}
  - variant: An explicit copy
    steps:
      - copy: {from: input, to: work}
      - kernel: {buffer: work, rounds: 200}
explanation: >-
  The copies are still there. Each pass starts with the pages on the host, and the kernel stops while they come over,
  a few at each page fault: {time: Page faults}. Uploads that overlap this kernel make it wait, and gain nothing.

  cudaMemPrefetchAsync moves the pages in large pieces first: {time: Prefetched}, against {time: An explicit copy}
  with a pinned copy.
