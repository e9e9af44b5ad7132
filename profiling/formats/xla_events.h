// The events of a Chrome trace that JAX or TensorFlow wrote with XLA's profiler. They have no categories:
// what an event is follows from the names of its process and its thread. GPU work is on the "Stream" threads
// of processes called "/device:GPU:N". The host has an event of the same name for the call that issued it,
// and the GPU's other threads repeat it by module and by operator.
#pragma once

#include "profiling/formats/chrome_event.h"
#include "profiling/formats/imported.h"

namespace copyscope {

/// Takes events and names in any order.
class XlaEvents {
 public:
  explicit XlaEvents(Import& import) : import_(import) {}

  void add(const ChromeEvent& given);
  /// Gives the events to the builder, if the names of the processes are XLA's.
  void finish();
  /// For a trace of XLA's with no GPU work that we can read, the end of a sentence that says so. Else empty.
  std::string why_unread() const;

 private:
  /// An event as it would be on a GPU. Until `finish`, its place has the file's own pid and tid.
  struct Held {
    Event event;
    std::uint32_t correlation = 0;
    bool has_details = false;
    bool is_async = true;
  };

  /// Returns whether the event is work.
  bool add_work(Held held, std::uint32_t process, std::uint32_t device);
  void add_to_host(const Held& held, std::uint32_t process, bool issued_work);
  std::uint32_t process_of(const std::string& name);

  Import& import_;
  std::vector<Held> held_;
  std::map<Place, std::string> place_names_;  ///< By pid and, for a thread, by tid.
  std::map<NameId, std::string> texts_;
  std::map<std::string, std::uint32_t> machines_;
  std::int64_t seen_ = 0;
  bool has_work_ = false;
};

}  // namespace copyscope
