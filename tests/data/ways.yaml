# Every way to move data, each as a variant that must verify on a GPU and run on the simulator.
name: Every way
parameters: {size: 2000003, array: 31x9x7x3, box: 20x5x4x2, at: 3x2x1x1}
buffers:
  in: {memory: pinned, size: $size}
  out: {memory: pinned, size: $size}
  paged: {memory: pageable, size: $size}
  paged2: {memory: pageable, size: $size}
  combined: {memory: write-combined, size: $size}
  registered: {memory: registered, size: $size}
  mapped: {memory: mapped, size: $size}
  managed: {memory: managed, size: $size}
  placed: {memory: pinned, size: $size, numa: 0, huge_pages: true}
  pool: {memory: pool, size: $size}
  a: {memory: device, size: $size}
  b: {memory: device, size: $size}
  ring: {memory: device, size: 500 kB}
steps:
  - variant: write-combined
    steps: [copy: {from: combined, to: a}]
  - variant: registered
    steps: [copy: {from: registered, to: a}]
  - variant: numa and huge pages
    steps: [copy: {from: placed, to: a}]
  - variant: mapped
    steps: [kernel: {buffer: mapped, rounds: 3}]
  - variant: managed faults
    steps: [kernel: {buffer: managed, rounds: 3}, sync, host: {buffer: managed, rounds: 2}]
  - variant: managed prefetch
    steps: [prefetch: managed, kernel: {buffer: managed, rounds: 3}, prefetch: {buffer: managed, to: host}]
  - variant: pool
    steps: [repeat: {times: 3, steps: [alloc: pool, copy: {from: in, to: pool}, copy: {from: pool, to: out}, free: pool]}]
  - variant: alloc and register
    steps: [alloc: a, alloc: out, register: paged, copy: {from: paged, to: a}, copy: {from: a, to: out, blocking: true},
            unregister: paged, free: a]
  - variant: offsets
    steps: [copy: {from: in, to: a, from_offset: 7, to_offset: 1, size: 999}, kernel: {buffer: a, offset: 1, size: 999, rounds: 5},
            copy: {from: a, to: a, from_offset: 1, to_offset: 1002, size: 999}]
  - variant: box by rows
    steps: [copy: {from: in, to: a, array: $array, box: $box, at: $at}, copy: {from: a, to: out, array: $array, box: $box}]
  - variant: box by planes
    steps: [copy: {from: paged, to: a, array: $array, box: $box, at: $at, method: 2d},
            copy: {from: a, to: out, array: $array, box: $box, method: 2d}]
  - variant: box by volumes
    steps: [copy: {from: in, to: a, array: $array, box: $box, at: $at, method: 3d},
            copy: {from: a, to: paged, array: $array, box: $box, method: 3d}]
  - variant: box gathered
    steps: [copy: {from: paged, to: a, array: $array, box: $box, at: $at, method: gather, via: in},
            copy: {from: a, to: paged2, array: $array, box: $box, method: gather, via: out}]
  - variant: list
    steps: [copy: {from: in, to: a, sizes: [3, 70 kB, 1 KiB], gap: 5, count: 4},
            copy: {from: a, to: out, sizes: [3, 70 kB, 1 KiB], gap: 9, count: 4, method: batch}]
  - variant: copy kernel
    steps: [copy: {from: mapped, to: a, method: kernel}, copy: {from: a, to: out, from_offset: 3, method: kernel}]
  - variant: staged
    steps: [copy: {from: paged, to: a, method: staged, slot: 100 kB}, kernel: {buffer: a, rounds: 9},
            copy: {from: a, to: paged2, method: staged, threads: 3, slot: 64 KiB}]
  - variant: host work
    steps: [host: {from: paged, to: in}, host: {buffer: in, rounds: 4}, host: 50 us, copy: {from: in, to: a}]
  - variant: events
    steps: [kernel: {buffer: a, duration: 2 ms}, copy: {from: in, to: a}, record: up, wait: {event: up, stream: 1},
            copy: {from: a, to: out, stream: 1}, record: {event: down, stream: 1}, sync: {event: down},
            host: {from: out, to: paged}]
  - variant: every third
    steps: [memset: a, repeat: {times: 7, steps: [every: {rounds: 3, steps: [kernel: {buffer: a, rounds: 1}]}]}]
  - variant: graph
    steps:
      - copy: {from: in, to: a}
      - repeat: {times: 3, steps: [graph: {steps: [chunks: {size: 600 kB, streams: 2, steps: [kernel: {buffer: a, rounds: 7}]}]}]}
      - copy: {from: a, to: out}
  - variant: threads
    steps:
      - streams: per-thread
        steps:
          - thread: {number: 1, steps: [copy: {from: paged, to: a, blocking: true}]}
          - thread: {number: 2, steps: [copy: {from: in, to: b}, sync: stream]}
          - sync: threads
          - copy: {from: a, to: out}
  - variant: breadth first
    steps: [chunks: {size: 300 kB, streams: 3, order: breadth-first, steps: [copy: {from: in, to: a}, copy: {from: a, to: out}]}]
  - variant: ring
    steps: [chunks: {size: 200 kB, streams: 2, slots: 2, halo: 1001,
                     steps: [copy: {from: in, to: ring}, kernel: {buffer: ring, rounds: 5}, copy: {from: ring, to: out}]}]
  - variant: legacy stream
    steps:
      - streams: {kind: blocking, priority: high, steps: [kernel: {buffer: a, duration: 2 ms}, copy: {from: in, to: a}]}
      - streams: {kind: legacy, steps: [copy: {from: a, to: out, blocking: true}]}
      - host: {from: out, to: paged}
