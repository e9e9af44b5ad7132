#include "engine/experiment/worker/workspace.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/experiment/format/memory_budget.h"
#include "engine/experiment/worker/devices.h"
#include "engine/experiment/worker/stream_stager.h"
#include "profiling/base/text.h"

namespace copyscope {
namespace {

Footprint spare_here() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the device's free memory");
  return spare_memory({available_host_memory(), static_cast<Bytes>(free)}, device_has(cudaDevAttrIntegrated));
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

/// Writing to a managed page moves it to the host, and drops any copy on the GPU.
void touch_pages(std::span<std::byte> memory) {
  constexpr std::size_t smallest_page = 4 * kibibyte;
  for (std::size_t at = 0; at < memory.size(); at += smallest_page) {
    volatile std::byte& byte = memory[at];
    byte = std::byte{byte};
  }
}

Bytes staging_bytes(const Plan& plan) {
  std::set<std::pair<int, Bytes>> seen;
  Bytes sum = 0;
  for (const Op& op : plan.ops) {
    if (op.kind == OpKind::CopyStaged && seen.emplace(op.helpers, op.amount).second)
      sum += stager_settings(op).ring_bytes();
  }
  return sum;
}

}  // namespace

void Workspace::prepare(const Plan& plan) {
  can_prefetch_ = device_has(cudaDevAttrConcurrentManagedAccess);
  if (!can_prefetch_ && std::ranges::count(plan.ops, OpKind::Prefetch, &Op::kind) > 0)
    throw Refusal(
        "unsupported",
        "This machine cannot prefetch managed memory. CUDA lacks that under WSL and on most Jetsons.");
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

  const Footprint spare = spare_here();
  const std::string lack = lack_of_memory(needed, {spare.host + held.host, spare.device + held.device},
                                          device_has(cudaDevAttrIntegrated));
  if (!lack.empty()) throw out_of_memory(lack);

  if (window_.data() == nullptr) window_.acquire();
  for (const auto& each : buffers_) {
    if (each->buffer().memory == Memory::Pool) keep_pool_memory();
    if (each->buffer().used && !each->buffer().transient && each->data() == nullptr) each->acquire();
  }
}

void Workspace::release_if_large() {
  Footprint held;
  for (const auto& each : buffers_) held.add(each->buffer());
  const Footprint spare = spare_here();
  constexpr Bytes kept_fraction = 8;  // Buffers stay if they take at most an eighth of what is spare.
  if (!lack_of_memory(held, {spare.host / kept_fraction, spare.device / kept_fraction},
                      device_has(cudaDevAttrIntegrated))
           .empty())
    buffers_.clear();
}

void Workspace::bring_managed_pages_home() {
  for (const auto& each : buffers_) {
    if (each->buffer().memory != Memory::Managed || each->data() == nullptr) continue;
    if (!can_prefetch_) {
      check(cudaDeviceSynchronize(), "move managed pages to the host");
      touch_pages({each->data(), static_cast<std::size_t>(each->buffer().size)});
      continue;
    }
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
