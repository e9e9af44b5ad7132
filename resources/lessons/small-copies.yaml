name: A thousand small copies
description: Do 1,000 small copies cost more than one large one, and what can I do if my data comes in pieces?
parameters:
  piece: 3 KiB
  pieces: 1000
buffers:
  plain: {memory: pageable, size: 2 * $pieces * $piece}
  pinned: {memory: pinned, size: 2 * $pieces * $piece}
  packed: {memory: pinned, size: $pieces * $piece}
  work: {memory: device, size: $pieces * $piece}
steps:
  - variant: Blocking and pageable
    steps:
      - streams: legacy
        steps:
          - copy: {from: plain, to: work, sizes: $piece, gap: $piece, count: $pieces, blocking: true}
  - variant: Asynchronous and pinned
    steps:
      - copy: {from: pinned, to: work, sizes: $piece, gap: $piece, count: $pieces}
  - variant: A graph
    steps:
      - graph: {}
        steps:
          - copy: {from: pinned, to: work, sizes: $piece, gap: $piece, count: $pieces}
  - variant: A batch
    steps:
      - copy: {from: pinned, to: work, sizes: $piece, gap: $piece, count: $pieces, method: batch}
  - variant: Packed first
    steps:
      - copy: {from: plain, to: work, sizes: $piece, gap: $piece, count: $pieces, method: packed, via: packed}
  - variant: One copy
    steps:
      - copy: {from: packed, to: work}
explanation: >-
  {if: Blocking and pageable / One copy > 1.5}They do: {value: $pieces} blocking copies of {value: $piece} take {time:
  Blocking and pageable}, against {time: One copy} for the same bytes in one pinned copy.

  Pinned and asynchronous, the pieces take {time: Asynchronous and pinned}. A graph saves the calls but not the GPU's
  own gap after each copy: {time: A graph}. A batch takes {time: A batch}.

  {if: Packed first / Asynchronous and pinned < 1}Packing them on the CPU and sending one copy takes {time: Packed
  first}, packing included. With large pieces, packing costs more than it saves.

  {if: Packed first / Asynchronous and pinned > 1}These pieces are large enough. Packing them on the CPU costs more
  than it saves: {time: Packed first}.
