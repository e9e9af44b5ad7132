name: Keep the GPU busy
description: >-
  The data goes up, is computed, and comes down, one stage after the other. Make the stages run at the same time.
buffers:
  input: {memory: pageable, size: 64 MiB}
  work: {memory: device, size: 64 MiB}
  output: {memory: pageable, size: 64 MiB}
steps:
  - copy: {from: input, to: work}
  - kernel: {buffer: work, rounds: 1500}
  - copy: {from: work, to: output}
exercise:
  target: 2.6 ms
  device: h200
  results: {output: 1f87a716-09ab4649}
explanation: >-
  Pin input and output, as copies of pageable memory make the host wait. Then put the three steps in a chunks block,
  with chunks of about 4 MiB on 4 streams. Neither change is enough by itself.
