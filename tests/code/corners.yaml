# What is easy to get wrong in generated code, and is not in ways.yaml. It is too large to run on a GPU.
name: Corners
buffers:
  in: {memory: pinned, size: 10 kB}
  paged: {memory: pageable, size: 9 MB}
  a: {memory: device, size: 9 MB}
  short: {memory: device, size: 3 kB}
  far: {memory: device, size: 10 kB, gpu: second}
  wide: {memory: pinned, size: 20000000001}
  deep: {memory: device, size: 20000000001}
  a-b: {memory: device, size: 10 kB}
  a_b: {memory: device, size: 10 kB}
  streams: {memory: pinned, size: 10 kB}
steps:
  - variant: a graph that is empty in some rounds
    steps:
      - repeat: {times: 4, steps: [graph: {steps: [every: {rounds: 2, steps: [memset: a]}]}]}
      - chunks: {size: 2 kB, steps: [copy: {from: in, to: a}, graph: {steps: [memset: short]}]}
  - variant: a graph of a buffer that moves
    steps: [repeat: {times: 3, steps: [alloc: a, graph: {steps: [memset: a]}, free: a]}]
  - variant: freeing what was registered
    steps: [alloc: paged, register: paged, copy: {from: paged, to: a}, unregister: paged, free: paged]
  - variant: left allocated and registered
    steps: [alloc: paged, register: paged, alloc: a, copy: {from: paged, to: a}]
  - variant: shared staging
    steps: [copy: {from: paged, to: a, method: staged}, copy: {from: a, to: paged, method: staged},
            copy: {from: paged, to: a, method: staged, threads: 2}]
  - variant: kernels that fill the GPU
    steps: [repeat: {times: 2, steps: [kernel: {buffer: a, duration: 5 s, fills: true}]}]
  - variant: a second GPU
    steps: [copy: {from: in, to: far}, copy: {from: far, to: a}]
  - variant: past 32 bits
    steps:
      - chunks: {size: 2000000001, slots: 3, halo: 2000000003, steps: [copy: {from: wide, to: deep}]}
      - copy: {from: wide, to: deep, sizes: [2000000001, 2000000003], gap: 7, count: 4, method: batch}
      - copy: {from: wide, to: deep, sizes: [2000000001, 2000000003], gap: 7, count: 4}
      - kernel: {buffer: deep, offset: 1, rounds: 1}
  - variant: names that could clash
    steps: [copy: {from: streams, to: a-b}, copy: {from: a-b, to: a_b}]
