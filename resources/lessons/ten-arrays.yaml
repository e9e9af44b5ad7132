name: Ten arrays
description: >-
  Copying ten arrays of different sizes takes 80% of my run, and merging them won only 8%. Would a 2D copy be faster?
  Do copies just make CUDA slow?
parameters:
  arrays: 2 MB + 4 MB + 8 MB + 10 MB + 16 MB + 2 MB + 4 MB + 8 MB + 10 MB + 16 MB
  kernels: [1, 10, 100]
buffers:
  arrays: {memory: pageable, size: sum($arrays)}
  pinned: {memory: pinned, size: sum($arrays)}
  work: {memory: device, size: sum($arrays)}
steps:
  - variant: Separate
    steps:
      - copy: {from: arrays, to: work, sizes: $arrays}
  - variant: Merged
    steps:
      - copy: {from: arrays, to: work}
  - variant: Batched
    steps:
      - copy: {from: arrays, to: work, sizes: $arrays, method: batch}
  - variant: 2D
    steps:
      - copy: {from: arrays, to: work, sizes: sum($arrays) / count($arrays), count: count($arrays), method: 2d}
  - variant: Pinned
    steps:
      - copy: {from: pinned, to: work}
  - repeat: $kernels
    steps:
      - kernel: {buffer: work, duration: 500 us}
explanation: >-
  {if: Separate / Merged < 1.25}Merging saves only the fixed cost of each call, a small part of this run: {time:
  Separate} separate, {time: Merged} merged, {time: Batched} batched and {time: 2D} as a 2D copy.

  {if: Separate / Merged > 1.25}These arrays are small, so merging them helps: {time: Separate} separate and {time:
  Merged} merged.

  {if: Merged / Pinned > 1.25}Pinning changes their speed: {time: Pinned}.

  If they are pinned already, do more work for each copy.

  {if: Pinned, last / Pinned > 1.05}Pinned transfers are {transfers: Pinned} of the run with the first number of
  kernels, and {transfers: Pinned, last} with the last.
