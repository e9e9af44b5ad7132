name: Other shapes of work
parameters:
  chunk: [10 KiB, 80 KiB, 1280 KiB, 8 MiB]
  streams: [1, 4]
buffers:
  in: {memory: pinned, size: 40 MiB}
  a: {memory: device, size: 40 MiB}
  b: {memory: device, size: 40 MiB}
  out: {memory: pinned, size: 40 MiB}
steps:
  - variant: uploads
    steps:
      - chunks: {size: $chunk, streams: $streams}
        steps: [copy: {from: in, to: a}]
  - variant: blocking downloads
    steps:
      - chunks: {size: $chunk, streams: $streams}
        steps: [copy: {from: b, to: out, blocking: true}]
  - variant: both ways
    steps:
      - chunks: {size: $chunk, streams: $streams}
        steps: [copy: {from: in, to: a}, copy: {from: b, to: out, stream: 6}]
  - variant: two kernels
    steps:
      - chunks: {size: $chunk, streams: $streams}
        steps: [copy: {from: in, to: a}, kernel: {buffer: a, rounds: 400}, kernel: {buffer: a, rounds: 3000}]
  - variant: a sync each chunk
    steps:
      - chunks: {size: $chunk, streams: $streams}
        steps: [copy: {from: in, to: a}, kernel: {buffer: a, rounds: 1500}, copy: {from: a, to: out}, sync: device]
  - variant: a busy host
    steps:
      - chunks: {size: $chunk, streams: $streams}
        steps: [host: 12 us, copy: {from: in, to: a}, kernel: {buffer: a, duration: 30 us}]
