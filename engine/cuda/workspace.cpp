#include "engine/cuda/workspace.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/cuda/devices.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

constexpr Bytes window_size = 32 * mebibyte;

struct Footprint {
  Bytes host = 0;
  Bytes device = 0;

  void add(Memory memory, Bytes size) { (memory == Memory::Device ? device : host) += size; }
};

/// What can be taken while the desktop, and CUPTI's own buffers on the device, still have room.
Footprint spare_memory() {
  constexpr Bytes device_reserve = 256 * mebibyte;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the device's free memory");
  return {available_host_memory() / 5 * 4, std::max<Bytes>(0, static_cast<Bytes>(free) - device_reserve)};
}

void require_spare(Bytes needed, Bytes spare, std::string_view where) {
  if (needed <= spare) return;
  throw OutOfMemory(
      fmt::format("Out of {} memory: the buffers need {}, and {} can be spared. Make them smaller.", where,
                  format_size(needed), format_size(spare)));
}

}  // namespace

void Workspace::prepare(const Plan& plan) {
  std::vector<std::optional<Allocation>> kept(plan.buffers.size());
  Footprint needed;
  Footprint held;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const PlanBuffer& wanted = plan.buffers[i];
    needed.add(wanted.memory, wanted.size);
    const auto same = std::ranges::find_if(buffers_, [&](const Allocation& each) {
      return each.data() != nullptr && each.memory() == wanted.memory && each.size() == wanted.size;
    });
    if (same == buffers_.end()) continue;
    held.add(wanted.memory, wanted.size);
    kept[i] = std::move(*same);
  }
  buffers_.clear();

  const Footprint spare = spare_memory();
  require_spare(needed.device, spare.device + held.device, "device");
  require_spare(needed.host, spare.host + held.host, "host");
  if (!window_) window_.emplace(Memory::Pinned, window_size);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    buffers_.push_back(kept[i] ? std::move(*kept[i])
                               : Allocation(plan.buffers[i].memory, plan.buffers[i].size));
  }
  while (std::ssize(streams_) < plan.streams) streams_.push_back(make_stream());
}

void Workspace::release_if_large() {
  Footprint held;
  for (const Allocation& each : buffers_) held.add(each.memory(), each.size());
  const Footprint spare = spare_memory();
  if (held.host > spare.host / 8 || held.device > spare.device / 8) buffers_.clear();
}

void Workspace::through_host(const Allocation& buffer,
                             const std::function<void(Bytes, std::span<std::byte>)>& work) {
  if (buffer.memory() != Memory::Device) {
    work(0, {buffer.data(), static_cast<std::size_t>(buffer.size())});
    return;
  }
  for (Bytes offset = 0; offset < buffer.size(); offset += window_size) {
    work(offset, {window_->data(), static_cast<std::size_t>(std::min(window_size, buffer.size() - offset))});
  }
}

void Workspace::fill(const ExpectedData& expected) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    through_host(buffers_[i], [&](Bytes offset, std::span<std::byte> part) {
      fill_with_pattern(expected, i, offset, part);
      if (part.data() != window_->data()) return;
      check(cudaMemcpy(buffer(i) + offset, part.data(), part.size(), cudaMemcpyHostToDevice),
            "fill a buffer");
    });
  }
  check(cudaDeviceSynchronize(), "fill a buffer");
}

std::vector<Diagnostic> Workspace::verify(const Plan& plan, const ExpectedData& expected) {
  std::vector<Diagnostic> errors;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    Mismatch mismatch;
    through_host(buffers_[i], [&](Bytes offset, std::span<std::byte> part) {
      if (part.data() == window_->data()) {
        check(cudaMemcpy(part.data(), buffer(i) + offset, part.size(), cudaMemcpyDeviceToHost),
              "read a buffer back");
      }
      mismatch.merge(compare_with_expected(expected, i, offset, part));
    });
    if (mismatch.count == 0) continue;
    errors.push_back({Severity::Error, "wrong-data",
                      fmt::format("Buffer {} has {} wrong, the first at offset {}. Do two streams touch "
                                  "those bytes with nothing to order them?",
                                  in_quotes(plan.buffers[i].name), counted(mismatch.count, "byte"),
                                  format_count(mismatch.first))});
  }
  return errors;
}

}  // namespace copyscope
