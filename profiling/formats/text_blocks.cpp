#include "profiling/formats/text_blocks.h"

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <ostream>
#include <system_error>

#include "profiling/base/parallel.h"
#include "profiling/base/units.h"

namespace copyscope {
namespace {

/// Lets the blocks take turns at the stream.
class BlockTurns {
 public:
  /// Returns false if the writing was given up, so that the turn never comes.
  bool wait_for(std::size_t block) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return turn_ == block || given_up_; });
    return !given_up_;
  }
  void pass_on() {
    const std::scoped_lock lock(mutex_);
    ++turn_;
    changed_.notify_all();
  }
  void give_up() {
    const std::scoped_lock lock(mutex_);
    given_up_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t turn_ = 0;
  bool given_up_ = false;
};

}  // namespace

void write_text_blocks(std::size_t blocks, const std::function<void(std::size_t, TextBlock&)>& format,
                       std::ostream& out, const Task& task) {
  constexpr std::size_t most_buffered = 4 * mebibyte;
  BlockTurns turns;
  // The blocks are taken in order, so the one whose turn it is never lacks a thread.
  std::atomic<std::size_t> next = 0;
  parallel_for(blocks, [&](std::size_t /*any*/) {
    const std::size_t number = next++;
    TextBlock block;
    const auto write = [&] {
      // The reason is taken here, as errno belongs to this thread.
      if (turns.wait_for(number) && !out.write(block.text.data(), std::ssize(block.text)))
        throw bad_input(std::generic_category().message(errno));
      block.text.clear();
    };
    block.limit_memory = [&] {
      if (block.text.size() > most_buffered) write();
    };
    try {
      task.reach(static_cast<double>(number) / static_cast<double>(blocks));
      block.text.reserve(mebibyte);
      format(number, block);
      write();
    } catch (...) {
      turns.give_up();
      throw;
    }
    turns.pass_on();
  });
}

}  // namespace copyscope
