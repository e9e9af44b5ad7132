name: Both directions at once
description: The link is full duplex. Do an upload and a download together take no longer than one?
buffers:
  input: {memory: pinned, size: 128 MiB}
  output: {memory: pinned, size: 128 MiB}
  arriving: {memory: device, size: 128 MiB}
  leaving: {memory: device, size: 128 MiB}
steps:
  - variant: In turn on one stream
    steps:
      - copy: {from: input, to: arriving}
      - copy: {from: leaving, to: output}
  - variant: At once on two streams
    steps:
      - copy: {from: input, to: arriving}
      - copy: {from: leaving, to: output, stream: 1}
  - variant: {name: The upload alone, role: reference}
    steps:
      - copy: {from: input, to: arriving}
explanation: >-
  One stream makes them take turns: {time: In turn on one stream}. On two streams, with pinned memory and a
  copy engine for each, they take {time: At once on two streams}. That is {ratio: At once on two streams / The
  upload alone} the time of the upload alone, as each direction also carries the other's requests, and both
  share the host's memory.
