name: When does the GPU repay its copies?
description: My job does N³ multiply-adds on an N × N matrix. From what size is the GPU faster, with its copies counted?
buffers:
  matrix: {memory: pageable, size: 1 MiB}
  work: {memory: device, size: 1 MiB}
steps:
  - variant: {name: GPU at N = 32, role: reference}
    steps:
      - copy: {from: matrix, to: work, size: 4 KiB}
      - kernel: {buffer: work, size: 4 KiB, rounds: 32}
      - copy: {from: work, to: matrix, size: 4 KiB}
  - variant: {name: CPU at N = 32, role: reference}
    steps:
      - host: {buffer: matrix, size: 4 KiB, rounds: 32}
  - variant: {name: GPU at N = 128, role: reference}
    steps:
      - copy: {from: matrix, to: work, size: 64 KiB}
      - kernel: {buffer: work, size: 64 KiB, rounds: 128}
      - copy: {from: work, to: matrix, size: 64 KiB}
  - variant: {name: CPU at N = 128, role: reference}
    steps:
      - host: {buffer: matrix, size: 64 KiB, rounds: 128}
  - variant: {name: GPU at N = 512, role: reference}
    steps:
      - copy: {from: matrix, to: work, size: 1 MiB}
      - kernel: {buffer: work, size: 1 MiB, rounds: 512}
      - copy: {from: work, to: matrix, size: 1 MiB}
  - variant: {name: CPU at N = 512, role: reference}
    steps:
      - host: {buffer: matrix, size: 1 MiB, rounds: 512}
explanation: >-
  Copies grow as N² and the work as N³, so a large enough job always repays them. A small one cannot repay
  even the calls.

  One CPU core takes {ratio: CPU at N = 32 / GPU at N = 32} the time of the GPU with its copies at N = 32,
  {ratio: CPU at N = 128 / GPU at N = 128} at N = 128, and {ratio: CPU at N = 512 / GPU at N = 512} at N = 512.
  The GPU repays its copies where that passes 1×.
