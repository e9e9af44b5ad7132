name: Many small pieces
description: Pieces that lie apart on the host are copied one by one.
parameters:
  piece: 4 KiB
  pieces: 500
buffers:
  input: {memory: pinned}
  work: {memory: device}
steps:
  - copy: {from: input, to: work, sizes: $piece, gap: $piece, count: $pieces}
