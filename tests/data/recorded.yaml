name: Every kind of step
parameters:
  streams: [1, 2]
buffers:
  input: {memory: pinned, size: 16 MiB}
  work: {memory: device, size: 16 MiB}
  spare: {memory: device, size: 16 MiB}
  output: {memory: pinned, size: 16 MiB}
  note: {memory: pageable, size: 4 KiB}
steps:
  - memset: {buffer: spare, value: 7}
  - copy: {from: spare, to: note, size: 4 KiB, blocking: true}
  - chunks: {size: 4 MiB, streams: $streams}
    steps:
      - copy: {from: input, to: work}
      - kernel: {buffer: work, rounds: 2000}
      - copy: {from: work, to: output}
  - sync: device
  - copy: {from: work, to: spare}
  - kernel: {buffer: spare, duration: 50 us}
