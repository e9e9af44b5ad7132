#!/usr/bin/env bash
# Holds the engine against nvbandwidth and against a plain CUDA loop, on GPU 0. The link is noisy, so they take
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

median() { sort -g "$work/$1" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }

size=$((512 << 20))
for ((round = 0; round < rounds; ++round)); do
  "$nvbandwidth" -b 512 -t host_to_device_memcpy_ce device_to_host_memcpy_ce >"$work/peer"
  awk '/^SUM host_to_device/ { print $3 }' "$work/peer" >>"$work/upload.peer"
  awk '/^SUM device_to_host/ { print $3 }' "$work/peer" >>"$work/download.peer"
  ours $size $size host gpu | awk -v size=$size '{ print size / $1 }' >>"$work/upload.ours"
  ours $size $size gpu host | awk -v size=$size '{ print size / $1 }' >>"$work/download.ours"
  "$bin/plain-copies" 1000 3072 | awk '{ print $1 / 1000 }' >>"$work/small.peer"
  ours 3000KiB 3KiB host gpu | awk '{ print $1 / 1000 }' >>"$work/small.ours"
done

report() {
  awk -v what="$1" -v ours="$(median "$2.ours")" -v peer="$(median "$2.peer")" \
    'BEGIN { printf "%-42s ours %8.2f  peer %8.2f  ratio %.3f\n", what, ours, peer, ours / peer }'
  echo "    ours: $(xargs <"$work/$2.ours")"
  echo "    peer: $(xargs <"$work/$2.peer")"
}
report "512 MiB up, GB/s, against nvbandwidth" upload
report "512 MiB down, GB/s, against nvbandwidth" download
report "1,000 x 3 KiB, us, against a plain loop" small
