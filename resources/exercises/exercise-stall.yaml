name: Four streams and no overlap
description: >-
  The chunks are pinned and on four streams, but they still run one after another. Find the two causes. The small
  kernel must stay.
buffers:
  input: {memory: pinned, size: 64 MiB}
  work: {memory: device, size: 64 MiB}
  output: {memory: pinned, size: 64 MiB}
steps:
  - streams: blocking
    steps:
      - chunks: {size: 4 MiB, streams: 4}
        steps:
          - copy: {from: input, to: work}
          - kernel: {buffer: work, rounds: 1500}
          - copy: {from: work, to: output, blocking: true}
          - streams: legacy
            steps:
              - kernel: {buffer: work, duration: 5 µs}
exercise:
  target: 2.6 ms
  device: h200
  results: {output: 1f87a716-09ab4649}
  kernel_time: 80 µs
explanation: >-
  The blocking download makes the host wait for each chunk, so set blocking to false. The small kernel is on the
  legacy default stream, which waits for all blocking streams, so make the streams non-blocking.
