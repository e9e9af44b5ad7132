name: A box out of an array
description: >-
  Copying a 90×90×90×3 part of a 100×100×100×3 float array is far slower than copying the whole array. Should I gather
  it first?
parameters:
  array: 100x100x100x3
  box: 90x90x90x3
buffers:
  plain: {memory: pageable, size: 12 MB}
  pinned: {memory: pinned, size: 12 MB}
  gathered: {memory: pageable, size: 12 MB}
  work: {memory: device, size: 12 MB}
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
  - variant: Three contiguous parts
    steps:
      - copy: {from: plain, to: work, sizes: 3.6 MB, gap: 400 kB, count: 3}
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
  The box is 24,300 rows of 360 bytes. A copy for each takes {time: A copy per row}. From pageable memory, 2D
  copies take {time: A 2D copy per plane} and 3D copies {time: 3D copies}. Gathering on the CPU first takes
  {time: Gather first}.

  But the box is most of the array, and sending more can be faster: {time: Three contiguous parts} for three
  contiguous parts that hold it, and {time: The whole array} for all of it. Pinned, the copy engine walks the
  rows itself: {time: 3D copies pinned}, against {time: The whole array pinned} for the whole.
