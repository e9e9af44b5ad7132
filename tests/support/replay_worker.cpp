// Stands in for copyscope-worker with what a real one said on a GPU, and misbehaves on request.
// Usage: replay-worker RECORDING_STEM MISHAP [--trace]
// The mishap strikes at run 0 of the worker that its name ends in, as in "crash-timer"; "none" never does.
#include <csignal>
#include <fstream>
#include <iostream>
#include <sstream>
#include <vector>

#include <unistd.h>

#include "engine/experiment/protocol/messages.h"
#include "profiling/spool/block.h"
#include "profiling/spool/record.h"

namespace copyscope {
namespace {

std::string message_block(const WorkerMessage& message) {
  return encode_block(BlockType::Message, encode_message(message));
}

struct Recording {
  Hello hello;
  std::string names;
  std::vector<std::string> runs{""};  ///< All but the result.
  std::vector<Result> results;

  explicit Recording(const std::string& path) {
    BlockReader reader;
    reader.feed((std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str());
    while (const auto block = reader.next()) {
      const WorkerMessage message =
          block->type == BlockType::Message ? decode_message(block->payload) : Progress();
      if (const auto* first = std::get_if<Hello>(&message)) {
        hello = *first;
      } else if (const auto* result = std::get_if<Result>(&message)) {
        results.push_back(*result);
        runs.emplace_back();
      } else {
        (block->type == BlockType::Name ? names : runs.back()) += encode_block(block->type, block->payload);
      }
    }
  }
};

void misbehave(const std::string& mishap, std::string& output, Result& result) {
  if (mishap == "crash") {
    std::cerr << "last words\n";
    std::raise(SIGABRT);
  }
  if (mishap == "hang") pause();
  while (mishap == "babble" && std::cout << "CSPL and other garbage\n") {
  }
  if (mishap == "nonsense") output = encode_block(BlockType::Message, "[not JSON");
  if (mishap == "garble") output[output.size() - 2] ^= 1;
  if (mishap == "oom")
    result = {.diagnostics = {{Severity::Error, "out-of-memory", "No room."}}, .failed = true};
  if (mishap == "wrong") {
    result.verified = false;
    result.diagnostics = {{Severity::Error, "wrong-data", "A byte is wrong."}};
  }
  if (mishap == "lose") {
    const Record lost{.count = 5, .type = RecordType::Dropped};
    output += encode_block(BlockType::Records, {reinterpret_cast<const char*>(&lost), sizeof lost});
  }
}

void replay(const std::string& stem, const std::string& wish, bool traced) {
  const std::string mishap =
      wish.ends_with(traced ? "-tracer" : "-timer") ? wish.substr(0, wish.rfind('-')) : "";
  Recording recording(stem + (traced ? "-trace.spool" : ".spool"));
  if (mishap == "old") --recording.hello.protocol;
  if (mishap == "nocupti") recording.hello.no_trace_reason = "CUPTI is missing.";
  if (wish == "exclusive") recording.hello.devices.front().exclusive = true;
  std::cout << "A login banner. CSPL\n" << message_block(recording.hello) << recording.names << std::flush;
  for (std::string line; std::getline(std::cin, line);) {
    const std::size_t run = decode_request(line).run;
    if (wish == "stall-second" && run == 1) pause();
    std::string output = recording.runs.at(run);
    Result result = recording.results.at(run);
    if (run == 0) misbehave(mishap, output, result);
    std::cout << output << message_block(result) << std::flush;
  }
}

}  // namespace
}  // namespace copyscope

int main(int argc, char** argv) try {
  copyscope::replay(argv[1], argv[2], argc > 3);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
