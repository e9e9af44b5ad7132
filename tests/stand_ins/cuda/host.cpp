#include "tests/stand_ins/cuda/host.h"

#include <map>
#include <utility>

#include <fmt/core.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>

#include "resources/code/HostThread.cuh"
#include "tests/stand_ins/cuda/blocks.h"
#include "tests/stand_ins/cuda/call_log.h"

namespace stand_in {
namespace {

std::map<std::string, std::string> variables;

/// Adds to what the log says of a whole block.
void place_block(void* data, std::size_t bytes, const std::string& placement) {
  Block* block = block_at(data);
  if (block == nullptr || block->bytes != bytes) return call_log.add_misuse("placing part of a buffer");
  block->kind += placement;
  call_log.add("place " + block->name + placement);
}

}  // namespace

std::vector<std::string> log_of(int (*program)()) {
  call_log = {};
  variables.clear();
  forget_memory();
  if (program() != 0) call_log.add_misuse("the program failed");
  return std::move(call_log.lines);
}

long time_passes(void (*steps)(), void (*reset)()) {
  for (int pass = 1; pass <= passes; ++pass) {
    if (reset != nullptr) reset();
    call_log.pass = pass;
    call_log.add(fmt::format("pass {}", pass));
    for (const auto& [name, value] : variables) call_log.add(fmt::format("{} is {}", name, value));
    log_memory_at_start_of_pass();
    steps();
    call_log.pass = 0;
  }
  return 0;
}

void print_time(const char* /*format*/, double /*milliseconds*/) {}

void set_variable(const char* name, const char* value, int overwrite) {
  if (overwrite == 0 || call_log.objects > 0) call_log.add_misuse("CUDA may not see a variable");
  variables[name] = value;
}

int get_affinity(int /*process*/, std::size_t bytes, cpu_set_t* cores) {
  CPU_ZERO_S(bytes, cores);
  for (std::size_t core = 0; core < allowed_cores; ++core) CPU_SET_S(core, bytes, cores);
  return 0;
}

void* allocate(std::size_t bytes) {
  return allocate_block("heap", bytes, "free");
}

void release(void* data) {
  free_block(data, "free");
}

void* map_pages(void* /*wanted*/, std::size_t bytes, int /*protection*/, int /*flags*/, int /*file*/,
                long /*offset*/) {
  return allocate_block("pages", bytes, fmt::format("munmap of {} bytes", bytes));
}

void unmap_pages(void* data, std::size_t bytes) {
  free_block(data, fmt::format("munmap of {} bytes", bytes));
}

int advise(void* data, std::size_t bytes, int advice) {
  place_block(data, bytes, advice == MADV_HUGEPAGE ? ", huge" : ", advised");
  return 0;
}

long bind_pages(void* data, std::size_t bytes, int mode, const unsigned long* nodes, long bits,
                int /*flags*/) {
  // Linux reads one bit fewer than it is told.
  for (long node = 0; node < bits - 1; ++node) {
    if (mode == MPOL_BIND && (nodes[node / 64] >> node % 64 & 1) != 0)
      place_block(data, bytes, fmt::format(", on node {}", node));
  }
  return 0;
}

void fill(void* data, int /*value*/, std::size_t bytes) {
  call_log.add("fill " + address_name(data));
  if (Block* block = block_at(data); block != nullptr) block->at_home = block->bytes == bytes;
}

void copy(void* to, const void* from, std::size_t bytes) {
  call_log.add(fmt::format("memcpy, {} bytes from {} to {}", bytes, address_name(from), address_name(to)));
}

void work(const void* data, long bytes, long rounds) {
  call_log.add(fmt::format("work on {} bytes at {} for {} rounds", bytes, address_name(data), rounds));
}

void spin(long nanoseconds) {
  call_log.add(fmt::format("spin for {} ns", nanoseconds));
}

void log_staging(const char* ring, const char* host, long bytes, bool is_upload, int threads,
                 long slot_bytes) {
  call_log.add(fmt::format("stage {} bytes at {} {} through {} in slots of {} on {} threads", bytes,
                           address_name(host), is_upload ? "up" : "down", address_name(ring), slot_bytes,
                           threads));
}

void LockStepThread::post(const std::function<void()>& job) {
  if (!thread_) {
    thread_ = std::make_shared<HostThread>();
    name_ = call_log.new_name("thread");
  }
  const std::size_t before = call_log.lines.size();
  const std::string poster = std::exchange(call_log.thread, name_);
  thread_->post(job);
  thread_->wait();
  call_log.thread = poster;
  // A job that does nothing is not worth waiting for.
  busy_ = busy_ || call_log.lines.size() > before;
}

void LockStepThread::wait() {
  if (std::exchange(busy_, false)) call_log.add("join " + name_);
}

}  // namespace stand_in
