name: A copy that is only waiting
description: My profiler says that reading back 4 KiB takes milliseconds. Why is so small a copy so slow?
buffers:
  work: {memory: device, size: 4 KiB}
  ready: {memory: device, size: 4 KiB}
  result: {memory: pageable, size: 4 KiB}
steps:
  - variant: Behind the kernels
    steps:
      - repeat: 5
        steps:
          - kernel: {buffer: work, duration: 1 ms}
      - copy: {from: ready, to: result}
      - host: 4 ms
  - variant: On its own stream
    steps:
      - repeat: 5
        steps:
          - kernel: {buffer: work, duration: 1 ms}
      - copy: {from: ready, to: result, stream: 1}
      - host: 4 ms
  - variant: {name: The copy alone, role: reference}
    steps:
      - copy: {from: ready, to: result}
explanation: >-
  The copy itself takes {time: The copy alone}. Kernel launches return at once, so the first call that must
  wait is charged for all that was queued before it. In 'Behind the kernels' the call is long, and the
  download at its end is very short.

  If the data does not depend on those kernels, copy it on another stream. The host's next 4 ms of work then
  run beside them: {time: On its own stream} in place of {time: Behind the kernels}.
