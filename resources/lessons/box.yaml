name: A box out of an array
description: >-
  Copying a 90×90×90×3 part of a 100×100×100×3 float array is far slower than copying the whole array. Should I gather
  it first?
parameters:
  array: 100x100x100x3
  box: 90x90x90x3
buffers:
  plain: {memory: pageable, size: 4 * product($array)}
  pinned: {memory: pinned, size: 4 * product($array)}
  gathered: {memory: pageable, size: 4 * product($array)}
  work: {memory: device, size: 4 * product($array)}
steps:
  - variant: A copy per row
    steps:
      - copy: {from: plain, to: work, array: $array, box: $box}
  - variant: A 2D copy per plane
    steps:
      - copy: {from: plain, to: work, array: $array, box: $box, method: 2d}
  - variant: 3D copies
    steps:
      - copy: {from: plain, to: work, array: $array, box: $box, method: 3d}
  - variant: Gather first
    steps:
      - copy: {from: plain, to: work, array: $array, box: $box, method: packed, via: gathered}
  - variant: Contiguous parts
    steps:
      - copy:
          from: plain
          to: work
          sizes: 4 * item($array, 1) * item($array, 2) * item($box, 3)
          gap: 4 * item($array, 1) * item($array, 2) * (item($array, 3) - item($box, 3))
          count: item($box, 4)
  - variant: The whole array
    steps:
      - copy: {from: plain, to: work}
  - variant: The whole array pinned
    steps:
      - copy: {from: pinned, to: work}
  - variant: 3D copies pinned
    steps:
      - copy: {from: pinned, to: work, array: $array, box: $box, method: 3d}
explanation: >-
  The box is {value: product($box) / item($box, 1)} rows of {value: 4 * item($box, 1)} bytes. A copy for each takes
  {time: A copy per row}. From pageable memory, 2D copies take {time: A 2D copy per plane} and 3D copies {time: 3D
  copies}. Gathering on the CPU first takes {time: Gather first}.

  {if: The whole array / Gather first < 1}The box is {value: (200 * product($box) / product($array) + 1) / 2}% of the
  array, and sending more is faster: {time: Contiguous parts} for contiguous parts that hold it, and
  {time: The whole array} for all of it.

  {if: The whole array / Gather first > 1}Sending the whole array takes longer than gathering: {time: The whole
  array}.

  From pinned memory, the copy engine walks the rows itself: {time: 3D copies pinned}, against {time: The whole array
  pinned} for the whole array.
