// What takes the place of a generated program's own work on the host, and of its calls to the system.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <sched.h>

class HostThread;

namespace stand_in {

/// The second pass shows what the first leaves behind, and what is built only once.
constexpr int passes = 2;
/// How many cores the affinity mask has.
constexpr int allowed_cores = 7;

/// Runs a generated program's `main`, and returns its log.
std::vector<std::string> log_of(int (*program)());

long time_passes(void (*steps)(), void (*reset)());
void print_time(const char* format, double milliseconds);
void set_variable(const char* name, const char* value, int overwrite);
int get_affinity(int process, std::size_t bytes, cpu_set_t* cores);

void* allocate(std::size_t bytes);
void release(void* data);
void* map_pages(void* wanted, std::size_t bytes, int protection, int flags, int file, long offset);
void unmap_pages(void* data, std::size_t bytes);
int advise(void* data, std::size_t bytes, int advice);
long bind_pages(void* data, std::size_t bytes, int mode, const unsigned long* nodes, long bits, int flags);

void fill(void* data, int value, std::size_t bytes);
void copy(void* to, const void* from, std::size_t bytes);
void work(const void* data, long bytes, long rounds);
void spin(long nanoseconds);
void log_staging(const char* ring, const char* host, long bytes, bool is_upload, int threads,
                 long slot_bytes);

/// The generated programs' own HostThread, but each job ends before `post` returns, so the log has one order.
class LockStepThread {
 public:
  void post(const std::function<void()>& job);
  void wait();

 private:
  std::shared_ptr<HostThread> thread_;
  std::string name_;
  bool busy_ = false;  ///< Whether it would still be working, were it not in lock step.
};

/// Takes the place of the Stager, whose threads have no one order. It moves a copy in two halves.
template <class Link>
class LoggedStager {
 public:
  template <class Settings>
  explicit LoggedStager(const Settings& settings)
      : threads_(settings.threads), slot_bytes_(settings.slot_bytes) {}

  void copy(Link& link, char* ring, char* host, long bytes, bool is_upload) const {
    log_staging(ring, host, bytes, is_upload, threads_, slot_bytes_);
    link.start(0, ring, 0, bytes / 2);
    link.start(1, ring + 1, bytes / 2, bytes - bytes / 2);
    link.has_ended(1);
  }

 private:
  int threads_;
  long slot_bytes_;
};

}  // namespace stand_in
