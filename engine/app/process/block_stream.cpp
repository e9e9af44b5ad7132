#include "engine/app/process/block_stream.h"

#include <fmt/core.h>

namespace copyscope {

Block BlockStream::next(Nanoseconds patience, const std::stop_token& stop,
                        const std::function<void()>& meanwhile) {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    std::optional<Block> block = blocks_.next();
    if (blocks_.damaged_blocks() > 0)
      throw WorkerLost("worker-garbled", subject_ + "'s output arrived damaged.");
    if (block) return std::move(*block);
    if (stop.stop_requested()) throw Stopped();
    if (std::chrono::steady_clock::now() - start > std::chrono::nanoseconds(patience)) {
      throw WorkerLost(
          "worker-hung",
          fmt::format(
              "{} gave no sign of life for {}, and was ended. If it really needs that long, raise --timeout.",
              subject_, format_duration(static_cast<double>(patience))));
    }
    if (meanwhile) meanwhile();
    const std::optional<std::string> bytes = process_.read(std::chrono::milliseconds(50));
    if (!bytes) {
      const std::string how = process_.finish();
      throw WorkerLost("worker-died", fmt::format("{} {}{}", subject_, how, how.ends_with('.') ? "" : "."));
    }
    blocks_.feed(*bytes);
  }
}

}  // namespace copyscope
