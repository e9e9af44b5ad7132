name: A thousand small copies
description: Do 1,000 small copies cost more than one large one, and what can I do if my data comes in pieces?
parameters:
  piece: 3 KiB
  total: 3000 KiB
  with_gaps: 6000 KiB
buffers:
  plain: {memory: pageable, size: $with_gaps}
  pinned: {memory: pinned, size: $with_gaps}
  packed: {memory: pinned, size: $total}
  work: {memory: device, size: $total}
steps:
  - variant: Blocking and pageable
    steps:
      - streams: legacy
        steps:
          - copy: {from: plain, to: work, sizes: $piece, gap: $piece, count: 1000, blocking: true}
  - variant: Asynchronous and pinned
    steps:
      - copy: {from: pinned, to: work, sizes: $piece, gap: $piece, count: 1000}
  - variant: A graph
    steps:
      - graph: {}
        steps:
          - copy: {from: pinned, to: work, sizes: $piece, gap: $piece, count: 1000}
  - variant: A batch
    steps:
      - copy: {from: pinned, to: work, sizes: $piece, gap: $piece, count: 1000, method: batch}
  - variant: Packed first
    steps:
      - copy: {from: plain, to: work, sizes: $piece, gap: $piece, count: 1000, method: packed, via: packed}
  - variant: One copy
    steps:
      - copy: {from: packed, to: work}
explanation: >-
  They do: {time: Blocking and pageable} as blocking copies, against {time: One copy} for the same bytes in
  one. The time is in the gaps between the copies.

  Pinned and asynchronous they take {time: Asynchronous and pinned}. A graph saves the calls but not the GPU's
  own gap after each copy: {time: A graph}. A batch takes {time: A batch}. Packing them on the CPU and sending
  one copy takes {time: Packed first}, packing included. With large pieces, packing costs more than it saves.
