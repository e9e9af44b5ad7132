#include "engine/app/process/worker_link.h"

#include <fmt/core.h>

namespace copyscope {

WorkerLink::WorkerLink(const std::vector<std::string>& command, Nanoseconds patience,
                       const std::stop_token& stop)
    : stream_(command, ChildProcess::Role::Worker, "The worker") {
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
  stream_.process().send(encode_request(request));
  for (;;) {
    WorkerMessage message = receive(patience, stop);
    if (auto* result = std::get_if<Result>(&message)) return std::move(*result);
    if (const auto* progress = std::get_if<Progress>(&message)) on_progress(*progress);
  }
}

WorkerMessage WorkerLink::receive(Nanoseconds patience, const std::stop_token& stop) {
  for (;;) {
    const Block block = stream_.next(patience, stop);
    if (block.type == BlockType::Message) return decode_message(block.payload);
    spool_.read(block);
  }
}

}  // namespace copyscope
