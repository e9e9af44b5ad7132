name: Pinned against pageable
description: My copies reach a fraction of the speed of PCIe. Will pinning help, and is it worth it for one copy?
parameters:
  size: 256 MiB
buffers:
  plain: {memory: pageable, size: $size}
  pinned: {memory: pinned, size: $size}
  fresh: {memory: pinned, size: $size}
  work: {memory: device, size: $size}
steps:
  - variant: Pageable
    steps:
      - copy: {from: plain, to: work}
  - variant: Pin a new buffer each time
    steps:
      - alloc: fresh
      - host: {from: plain, to: fresh}
      - copy: {from: fresh, to: work, blocking: true}
      - free: fresh
  - variant: Register each time
    steps:
      - register: plain
      - copy: {from: plain, to: work, blocking: true}
      - unregister: plain
  - variant: Staged on threads
    steps:
      - copy: {from: plain, to: work, method: staged}
  - variant: Pinned
    steps:
      - copy: {from: pinned, to: work}
  - variant: Read by a kernel
    steps:
      - copy: {from: pinned, to: work, method: kernel}
explanation: >-
  {if: Pageable / Pinned > 1.1}The GPU can only fetch pinned memory, so the driver copies pageable memory through a
  buffer of its own, on one core: {upload: Pageable}, against {upload: Pinned} pinned.

  {if: Pageable / Pinned < 1.1}At this size pinning gains nothing: the copy takes {time: Pageable} from pageable
  memory and {time: Pinned} from pinned memory.

  {if: Pin a new buffer each time / Pinned > 2}Pinning is slow itself, so keep pinned buffers and reuse them. A new
  one for each copy takes {ratio: Pin a new buffer each time / Pageable} the pageable time, and registering in place
  {ratio: Register each time / Pageable}.

  {if: Pageable / Staged on threads > 1.1}If the data must stay pageable, staging it on several threads reaches
  {upload: Staged on threads}.
