#include "engine/cuda/workspace.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/cuda/devices.h"
#include "engine/cuda/stager.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

struct Footprint {
  Bytes host = 0;
  Bytes device = 0;

  void add(const PlanBuffer& buffer) {
    if (!buffer.used || buffer.on_peer) return;
    if (!buffer.on_device()) host += buffer.size;
    // Managed memory that outgrows the device can hang it, so it gets a wide margin.
    if (!buffer.on_host()) device += buffer.memory == Memory::Managed ? 2 * buffer.size : buffer.size;
  }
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
  throw out_of_memory(
      fmt::format("Out of {} memory: the buffers need {}, and {} can be spared. Make them smaller.", where,
                  format_size(needed), format_size(spare)));
}

/// By default a pool gives its memory back at every sync, which no program that wants a pool would leave so.
void keep_pool_memory() {
  int device = 0;
  cudaMemPool_t pool = nullptr;
  std::uint64_t all = UINT64_MAX;
  check(cudaGetDevice(&device), "name its GPU");
  check(cudaDeviceGetDefaultMemPool(&pool, device), "use a memory pool");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all), "use a memory pool");
}

Bytes staging_bytes(const Plan& plan) {
  std::set<std::pair<int, Bytes>> seen;
  Bytes sum = 0;
  for (const Op& op : plan.ops) {
    if (op.kind == OpKind::CopyStaged && seen.emplace(op.helpers, op.amount).second)
      sum += Stager::pinned_bytes(op.helpers, op.amount);
  }
  return sum;
}

}  // namespace

void Workspace::prepare(const Plan& plan) {
  reset();
  std::vector<std::unique_ptr<Allocation>> kept;
  Footprint needed{.host = staging_bytes(plan)};
  Footprint held;
  for (const PlanBuffer& wanted : plan.buffers) {
    const auto same =
        std::ranges::find_if(buffers_, [&](const auto& each) { return each && each->suits(wanted); });
    kept.push_back(same == buffers_.end() ? std::make_unique<Allocation>(wanted) : std::move(*same));
    needed.add(wanted);
    if (kept.back()->data() != nullptr) held.add(wanted);
  }
  buffers_ = std::move(kept);

  const Footprint spare = spare_memory();
  require_spare(needed.device, spare.device + held.device, "device");
  require_spare(needed.host, spare.host + held.host, "host");
  if (window_.data() == nullptr) window_.acquire();
  for (const auto& each : buffers_) {
    if (each->buffer().memory == Memory::Pool) keep_pool_memory();
    if (each->buffer().used && !each->buffer().transient && each->data() == nullptr) each->acquire();
  }
}

void Workspace::release_if_large() {
  Footprint held;
  for (const auto& each : buffers_) held.add(each->buffer());
  const Footprint spare = spare_memory();
  if (held.host > spare.host / 8 || held.device > spare.device / 8) buffers_.clear();
}

void Workspace::bring_managed_pages_home() {
  for (const auto& each : buffers_) {
    if (each->buffer().memory != Memory::Managed || each->data() == nullptr) continue;
    check(cudaMemPrefetchAsync(each->data(), each->buffer().size, {cudaMemLocationTypeHost, 0}, 0, nullptr),
          "move managed pages to the host");
    check(cudaDeviceSynchronize(), "move managed pages to the host");
  }
}

void Workspace::reset() {
  for (const auto& each : buffers_) {
    if (each->buffer().memory == Memory::Pageable) each->unpin();
    if (!each->buffer().transient || each->data() == nullptr) continue;
    each->release();
    check(cudaDeviceSynchronize(), "free a buffer");
  }
  bring_managed_pages_home();
}

void Workspace::through_host(const Allocation& buffer,
                             const std::function<void(Bytes, std::span<std::byte>)>& work) {
  if (buffer.data() == nullptr) return;
  const Bytes size = buffer.buffer().size;
  const Bytes part = buffer.buffer().on_device() ? window_.buffer().size : size;
  for (Bytes offset = 0; offset < size; offset += part) {
    work(offset, {buffer.buffer().on_device() ? window_.data() : buffer.data(),
                  static_cast<std::size_t>(std::min(part, size - offset))});
  }
}

void Workspace::fill(const ExpectedData& expected, bool device_too) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i]->buffer().on_device() && !device_too) continue;
    through_host(*buffers_[i], [&](Bytes offset, std::span<std::byte> part) {
      fill_with_pattern(expected, i, offset, part);
      if (part.data() != window_.data()) return;
      check(cudaMemcpy(buffer(i) + offset, part.data(), part.size(), cudaMemcpyHostToDevice),
            "fill a buffer");
    });
  }
  check(cudaDeviceSynchronize(), "fill a buffer");
}

std::vector<Diagnostic> Workspace::verify(const Plan& plan, const ExpectedData& expected) {
  bring_managed_pages_home();
  std::vector<Diagnostic> errors;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    Mismatch mismatch;
    through_host(*buffers_[i], [&](Bytes offset, std::span<std::byte> part) {
      if (part.data() == window_.data()) {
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
