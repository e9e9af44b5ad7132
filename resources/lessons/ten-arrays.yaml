name: Ten arrays
description: >-
  Copying ten arrays of different sizes takes 80% of my run, and merging them won only 8%. Would a 2D copy be faster?
  Is CUDA just crippled by copies?
parameters:
  kernels: [1, 10, 100]
buffers:
  arrays: {memory: pageable, size: 80 MB}
  pinned: {memory: pinned, size: 80 MB}
  work: {memory: device, size: 80 MB}
steps:
  - variant: Separate
    steps:
      - copy: {from: arrays, to: work, sizes: [2 MB, 4 MB, 8 MB, 10 MB, 16 MB], count: 2}
  - variant: Merged
    steps:
      - copy: {from: arrays, to: work}
  - variant: Batched
    steps:
      - copy: {from: arrays, to: work, sizes: [2 MB, 4 MB, 8 MB, 10 MB, 16 MB], count: 2, method: batch}
  - variant: 2D
    steps:
      - copy: {from: arrays, to: work, sizes: 8 MB, count: 10, method: 2d}
  - variant: Pinned
    steps:
      - copy: {from: pinned, to: work}
  - repeat: $kernels
    steps:
      - kernel: {buffer: work, duration: 500 us}
explanation: >-
  Merging saves only the fixed cost of a call, which is nothing beside copies of megabytes: {time: Separate,
  kernels 1} separate, {time: Merged, kernels 1} merged, {time: Batched, kernels 1} batched and {time: 2D,
  kernels 1} as a 2D copy. Pinning is what changes their speed: {time: Pinned, kernels 1}.

  The cure is more work for each copy. Transfers are {transfers: Separate, kernels 1} of the run with one
  kernel, {transfers: Separate, kernels 10} with 10, and {transfers: Separate, kernels 100} with 100.
