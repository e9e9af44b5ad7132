name: Managed memory
description: With cudaMallocManaged my code has no copies, and it is slower. Where does the time go?
buffers:
  shared: {memory: managed, size: 64 MiB}
  input: {memory: pinned, size: 64 MiB}
  work: {memory: device, size: 64 MiB}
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
  The copies are still there. Each pass starts with the pages on the host, and the kernel stalls while they
  come over, a few at each fault: {time: Page faults}. Uploads that overlap this kernel are stalls, not a
  gain.

  cudaMemPrefetchAsync moves them in large pieces first: {time: Prefetched}, against {time: An explicit copy}
  with a pinned copy.
