name: When is the GPU worth its copies?
description: My job does N³ multiply-adds on an N × N matrix. From what size is the GPU faster, with its copies counted?
parameters:
  n: [32, 128, 512]
buffers:
  matrix: {memory: pageable}
  work: {memory: device}
steps:
  - variant: {name: GPU, role: reference}
    steps:
      - copy: {from: matrix, to: work, size: 4 * $n * $n}
      - kernel: {buffer: work, size: 4 * $n * $n, rounds: $n}
      - copy: {from: work, to: matrix, size: 4 * $n * $n}
  - variant: {name: CPU, role: reference}
    steps:
      - host: {buffer: matrix, size: 4 * $n * $n, rounds: $n}
explanation: >-
  Copies grow as N² and the work as N³, so a large enough job is always worth copying. A small one takes less time
  than the calls alone.

  With its copies counted, the GPU is faster than one CPU core from about N = {break-even: GPU / CPU}.
