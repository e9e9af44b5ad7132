#include "engine/run/worker_link.h"

#include <fmt/core.h>

namespace copyscope {

WorkerLink::WorkerLink(const std::vector<std::string>& command, Nanoseconds patience,
                       const std::stop_token& stop)
    : process_(command) {
  const WorkerMessage first = receive(patience, stop);
  const auto* hello = std::get_if<Hello>(&first);
  if (hello == nullptr || hello->protocol != protocol_version) {
    throw WorkerLost("worker-mismatch",
                     fmt::format("{} is from another version of Copyscope. Build or install both together.",
                                 command.front()));
  }
  hello_ = *hello;
}

Result WorkerLink::ask(const Request& request, Nanoseconds patience, const std::stop_token& stop,
                       const std::function<void(const Progress&)>& on_progress) {
  process_.send(encode_request(request));
  for (;;) {
    WorkerMessage message = receive(patience, stop);
    if (auto* result = std::get_if<Result>(&message)) return std::move(*result);
    if (const auto* progress = std::get_if<Progress>(&message)) on_progress(*progress);
  }
}

WorkerMessage WorkerLink::receive(Nanoseconds patience, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  auto last_heard = Clock::now();
  for (;;) {
    while (const std::optional<Block> block = blocks_.next()) {
      if (blocks_.damaged_blocks() > 0) break;
      if (block->type == BlockType::Message) return decode_message(block->payload);
      spool_.read(*block);
      last_heard = Clock::now();
    }
    if (blocks_.damaged_blocks() > 0)
      throw WorkerLost("worker-garbled", "The worker's output arrived damaged.");
    if (stop.stop_requested()) throw Stopped();
    if (Clock::now() - last_heard > std::chrono::nanoseconds(patience)) {
      throw WorkerLost("worker-hung", fmt::format("The worker gave no sign of life for {}, and was ended. If "
                                                  "a pass really takes that long, raise --timeout.",
                                                  format_duration(static_cast<double>(patience))));
    }
    const std::optional<std::string> bytes = process_.read(std::chrono::milliseconds(50));
    if (!bytes) throw WorkerLost("worker-died", fmt::format("The worker {}.", process_.finish()));
    blocks_.feed(*bytes);
  }
}

}  // namespace copyscope
