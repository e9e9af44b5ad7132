name: Both directions at once
description: PCIe can send both ways at once. Do an upload and a download together take no longer than one?
parameters:
  size: 128 MiB
buffers:
  input: {memory: pinned, size: $size}
  output: {memory: pinned, size: $size}
  arriving: {memory: device, size: $size}
  leaving: {memory: device, size: $size}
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
  One stream makes them take turns: {time: In turn on one stream}.

  {if: In turn on one stream / At once on two streams > 1.1}On two streams, with pinned memory and a copy engine for
  each, they take {time: At once on two streams}. That is {ratio: At once on two streams / The upload alone} the time
  of the upload alone, as each direction also carries the other's requests, and both share the host's memory.

  {if: In turn on one stream / At once on two streams < 1.1}Two streams gain little here: {time: At once on two
  streams}. That happens on a GPU with one copy engine, and with very small copies.
