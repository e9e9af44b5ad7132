name: A box out of an array
description: A part of an array of floats is copied row by row.
parameters:
  array: 256x256x64
  box: 128x128x32
buffers:
  input: {memory: pinned}
  work: {memory: device}
steps:
  - copy: {from: input, to: work, array: $array, box: $box}
