#include "engine/boost/copier.h"

#include <chrono>

#include "engine/boost/capture.h"
#include "engine/boost/closing_words.h"
#include "engine/boost/process.h"
#include "engine/staging/share.h"
#include "profiling/base/own_thread.h"

namespace copyscope::boosting {
namespace {

/// The earlier work may end by chance while the driver is busy with the copy, so one wait proves nothing.
constexpr int waits_that_show_a_habit = 3;

/// Such a GPU, as in a GH200 or a Jetson, reads pageable memory where it lies. In doubt the answer is yes.
bool reads_host_memory_directly() {
  CUdevice device = 0;
  if (driver().current_device(&device) != CUDA_SUCCESS) return true;
  for (const CUdevice_attribute attribute :
       {CU_DEVICE_ATTRIBUTE_INTEGRATED, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES}) {
    if (int value = 0; driver().device_attribute(&value, attribute, device) != CUDA_SUCCESS || value != 0)
      return true;
  }
  return false;
}

/// The driver judges a copy by its first address, so a copy must not be cut inside a part that is registered.
bool can_be_cut_at(CUdeviceptr host) {
  return allocation_at(host - 1).is_pageable() && allocation_at(host).is_pageable();
}

}  // namespace

CUresult Copier::copy(const PageableCopy& copy) {
  Progress done;
  if (!is_in_use_.exchange(true)) {
    try {
      const CaptureRulesRelaxed relaxed;
      copy_if_it_pays(copy, done);
    } catch (const std::exception&) {
      // Transfers may still be using the slots, so no later copy may have them.
      if (const auto gpu = gpus_.find(copy.context); gpu != gpus_.end()) gpu->second.is_unsuitable = true;
      tally.why_not_staged = "a call that staging needs failed";
    }
    is_in_use_ = false;
  }
  if (done.result != CUDA_SUCCESS || done.bytes == copy.bytes) return done.result;
  return copy.by_driver(done.bytes, copy.bytes - done.bytes);
}

void Copier::copy_if_it_pays(const PageableCopy& copy, Progress& done) {
  Gpu& gpu = gpus_[copy.context];
  Direction& direction = copy.is_upload ? gpu.uploads : gpu.downloads;
  if (!make_ready(gpu, copy)) {
    // These copies go to the driver in any case, so they can show its speed at no cost.
    const auto is_idle = copy.is_async ? driver().query_stream : driver().synchronize_stream;
    if (!gpu.is_unsuitable && is_idle(copy.stream) == CUDA_SUCCESS)
      take_step(gpu, direction.payoff, copy, {false, copy.bytes}, done);
    return;
  }
  Slots& slots = *gpu.slots;

  // The driver may wait for the stream in an asynchronous copy, but it need not. We wait only where it has
  // been seen to, because the program may have other work to do, or work that the stream is waiting for.
  Habit& habit = direction.habits.at(size_class_of(copy.bytes));
  const bool may_wait =
      !copy.is_async || (habit.waits >= waits_that_show_a_habit && !habit.has_returned_early);
  if (!may_wait && driver().query_stream(copy.stream) != CUDA_SUCCESS) {
    slots.mark(copy.stream);
    done = {copy.bytes, copy.by_driver(0, copy.bytes)};
    if (done.result != CUDA_SUCCESS) return;
    if (slots.is_mark_reached()) {
      habit.waits = std::min(habit.waits + 1, waits_that_show_a_habit);
    } else {
      habit.has_returned_early = true;
    }
    return;
  }

  // Earlier work may still write the host buffer, and its time must not count as the copy's.
  slots.mark(copy.stream);
  if (driver().synchronize_stream(copy.stream) != CUDA_SUCCESS) throw OwnCallFailed();

  while (done.bytes < copy.bytes && done.result == CUDA_SUCCESS) {
    const Bytes remaining = copy.bytes - done.bytes;
    Payoff::Step step =
        forced_threads() > 0 ? Payoff::Step{true, remaining} : direction.payoff.next(remaining);
    if (step.bytes < remaining && !can_be_cut_at(copy.host + done.bytes + step.bytes)) step.bytes = remaining;
    take_step(gpu, direction.payoff, copy, step, done);
  }
}

void Copier::take_step(Gpu& gpu, Payoff& payoff, const PageableCopy& copy, Payoff::Step step,
                       Progress& done) {
  const auto start = std::chrono::steady_clock::now();
  if (step.is_staged) {
    gpu.slots->copy(*stager_, copy.stream, copy.device + done.bytes, copy.host + done.bytes, step.bytes,
                    copy.is_upload);
    (copy.is_upload ? tally.staged_upload_bytes : tally.staged_download_bytes) += step.bytes;
  } else {
    done.result = copy.by_driver(done.bytes, step.bytes);
  }
  payoff.note(step, std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
  done.bytes += step.bytes;
}

bool Copier::make_ready(Gpu& gpu, const PageableCopy& copy) {
  if (gpu.is_unsuitable) return false;
  if (gpu.slots && gpu.slots->exist()) return true;
  gpu.slots.reset();

  gpu.bytes_without_slots += copy.bytes;
  if (forced_threads() == 0 && gpu.bytes_without_slots < bytes_that_repay_the_slots) return false;
  gpu.bytes_without_slots = 0;
  const auto refuse = [&gpu](const char* reason) {
    tally.why_not_staged = reason;
    gpu.is_unsuitable = true;
    return false;
  };
  if (reads_host_memory_directly()) return refuse("this GPU reads pageable memory directly");
  if (!stager_) {
    int threads = forced_threads();
    if (threads == 0) {
      threads = staging_threads_for(staging::share_of(staging::this_machine()).cores);
      if (threads == 1) return refuse("this process has only one core to itself");
    }
    // A fault can only be handled by the thread that caused it.
    const SignalsBlocked blocked({SIGSEGV, SIGBUS});
    tally.threads = stager_.emplace(staging::with_small_ring(threads)).threads();
  }
  gpu.slots.emplace(copy.context, stager_->ring_bytes());
  return true;
}

bool Copier::give_back() {
  if (is_in_use_.exchange(true)) return false;
  bool had_slots = false;
  for (auto& [context, gpu] : gpus_) {
    had_slots = had_slots || gpu.slots;
    gpu.slots.reset();
  }
  is_in_use_ = false;
  return had_slots;
}

}  // namespace copyscope::boosting
