#!/usr/bin/env bash
# Holds the engine against nvbandwidth and against plain CUDA, on GPU 0. The link is noisy, so they take
# turns, and each figure is the median of its rounds.
# Usage: against_peers.sh FOLDER_OF_OUR_PROGRAMS PATH_OF_NVBANDWIDTH [ROUNDS]
set -euo pipefail
bin=$1 nvbandwidth=$2 rounds=${3:-5}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cat >"$work/copies.yaml" <<'YAML'
parameters: {total: 0, chunk: 0, from: host, to: gpu}
buffers:
  host: {memory: pinned, size: $total}
  gpu: {memory: device, size: $total}
steps:
  - chunks: $chunk
    steps:
      - copy: {from: $from, to: $to}
YAML

# ours TOTAL CHUNK FROM TO: the end-to-end median in nanoseconds.
ours() {
  "$bin/copyscope" run "$work/copies.yaml" --device 0 --json \
    --set "total=$1" --set "chunk=$2" --set "from=$3" --set "to=$4" 2>/dev/null | sed -nE 's/.*"median": ([0-9]+).*/\1/p'
}

cat >"$work/large.yaml" <<'YAML'
buffers:
  plain: {memory: pageable, size: 1 GiB}
  pinned: {memory: pinned, size: 1 GiB}
  gpu: {memory: device, size: 1 GiB}
steps:
  - {variant: Pageable, steps: [copy: {from: plain, to: gpu}]}
  - {variant: Registered, steps: [register: plain, copy: {from: plain, to: gpu, blocking: true}, unregister: plain]}
  - {variant: Staged, steps: [copy: {from: plain, to: gpu, method: staged}]}
  - {variant: Pinned, steps: [copy: {from: pinned, to: gpu}]}
YAML

cat >"$work/other.yaml" <<'YAML'
buffers:
  plain: {memory: pageable, size: 256 MiB}
  input: {memory: mapped, size: 256 MiB}
  output: {memory: pinned, size: 256 MiB}
  gpu: {memory: device, size: 256 MiB}
steps:
  - variant: 16 chunks on 1
    steps:
      - chunks: 16 MiB
        steps: &stages [copy: {from: input, to: gpu}, kernel: {buffer: gpu, rounds: 2000}, copy: {from: gpu, to: output}]
  - {variant: 64 chunks on 4, steps: [chunks: {size: 4 MiB, streams: 4, steps: *stages}]}
  - {variant: 1024 chunks on 4, steps: [chunks: {size: 256 KiB, streams: 4, steps: *stages}]}
  - {variant: Mapped, steps: [copy: {from: input, to: gpu, method: kernel}]}
  - {variant: Pageable download, steps: [copy: {from: gpu, to: plain}]}
  - {variant: cudaMalloc, steps: [alloc: gpu, free: gpu]}
  - {variant: cudaMallocHost, steps: [alloc: output, free: output]}
YAML

cat >"$work/one.yaml" <<'YAML'
parameters: {size: 1 KiB}
buffers:
  plain: {memory: pageable, size: $size}
  pinned: {memory: pinned, size: $size}
  gpu: {memory: device, size: $size}
steps:
  - {variant: Pinned up, steps: [copy: {from: pinned, to: gpu}]}
  - {variant: Pinned down, steps: [copy: {from: gpu, to: pinned}]}
  - {variant: Pageable up, steps: [copy: {from: plain, to: gpu}]}
  - {variant: Pageable down, steps: [copy: {from: gpu, to: plain}]}
YAML

# ways GROUP EXPERIMENT [ARGS]: adds a line "GROUP: VARIANT,NANOSECONDS" for each variant, as plain-cuda prints them.
ways() {
  "$bin/copyscope" run "${@:2}" --device 0 -o "$work/ways.copyscope" >/dev/null 2>&1
  "$bin/copyscope" export "$work/ways.copyscope" -o "$work/ways.csv"
  awk -F, -v group="$1" 'NR > 1 { print group ": " $2 "," $5 }' "$work/ways.csv" >>"$work/ways.ours"
}

median() { sort -g "$work/$1" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }

size=$((512 << 20))
for ((round = 0; round < rounds; ++round)); do
  "$nvbandwidth" -b 512 -t host_to_device_memcpy_ce device_to_host_memcpy_ce >"$work/peer"
  awk '/^SUM host_to_device/ { print $3 }' "$work/peer" >>"$work/upload.peer"
  awk '/^SUM device_to_host/ { print $3 }' "$work/peer" >>"$work/download.peer"
  ours $size $size host gpu | awk -v size=$size '{ print size / $1 }' >>"$work/upload.ours"
  ours $size $size gpu host | awk -v size=$size '{ print size / $1 }' >>"$work/download.ours"
  "$bin/plain-cuda" >>"$work/ways.peer"
  ways "3 KiB" small-copies
  ways "64 KiB" small-copies --set piece=64KiB --set total=64000KiB --set with_gaps=128000KiB
  ways box box
  ways "1 GiB" "$work/large.yaml"
  ways other "$work/other.yaml"
  for kibibytes in 1 64 1024 16384 65536 1048576; do
    ways "one $kibibytes KiB" "$work/one.yaml" --set "size=${kibibytes}KiB"
  done
done

report() {
  awk -v what="$1" -v ours="$(median "$2.ours")" -v peer="$(median "$2.peer")" \
    'BEGIN { printf "%-42s ours %9.2f  peer %9.2f  ratio %.3f", what, ours, peer, ours / peer }'
  echo "  (peer from $(sort -g "$work/$2.peer" | sed -n '1p;$p' | xargs | sed 's/ / to /'))"
}
report "512 MiB up, GB/s, against nvbandwidth" upload
report "512 MiB down, GB/s, against nvbandwidth" download
awk -F, '!seen[$1]++ { print $1 }' "$work/ways.peer" | while read -r way; do
  for side in ours peer; do
    awk -F, -v way="$way" '$1 == way { print $2 / 1000 }' "$work/ways.$side" >"$work/way.$side"
  done
  report "$way, us" way
done
