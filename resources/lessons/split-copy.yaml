name: The split that seemed faster
description: Splitting one copy into 16 halved its time. Why?
parameters:
  total: 64 MiB
buffers:
  input: {memory: pinned, size: $total}
  work: {memory: device, size: $total}
steps:
  - variant: One copy
    steps:
      - copy: {from: input, to: work}
  - variant: {name: 16 copies with the bug, expect: incomplete}
    steps:
      - chunks: ceil($total / 16)
        steps:
          - copy: {from: input, to: work, size: $total / 32}
  - variant: 16 copies
    steps:
      - chunks: ceil($total / 16)
        steps:
          - copy: {from: input, to: work}
  - kernel: {buffer: work, rounds: 1}
explanation: >-
  Because of a bug. The 16 copies had wrong bounds and moved half the data, in {time: 16 copies with the bug}. The
  check sees that the kernel reads bytes which never arrived, and marks the run wrong.

  Done right, 16 copies take {time: 16 copies} and one takes {time: One copy}. Splitting helps only if other work can
  overlap the pieces. The lesson 'Bandwidth by chunk size' has the whole curve.
