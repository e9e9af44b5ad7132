#include "profiling/spool/writer.h"

#include <cerrno>
#include <utility>

#include <unistd.h>

namespace copyscope {
namespace {

constexpr std::size_t records_in_block = 4096;

}  // namespace

std::size_t write_all(int descriptor, std::string_view bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t written = ::write(descriptor, bytes.data() + done, bytes.size() - done);
    if (written < 0 && errno != EINTR) break;
    if (written > 0) done += static_cast<std::size_t>(written);
  }
  return done;
}

SpoolWriter::SpoolWriter(int descriptor)
    : sink_([descriptor](std::string_view bytes) { return write_all(descriptor, bytes); }) {}

std::uint32_t SpoolWriter::name(std::string_view text) {
  constexpr std::size_t most_remembered = 16 * mebibyte;
  constexpr std::size_t cost_of_an_entry = 100;
  if (text.empty()) return 0;
  const std::scoped_lock lock(mutex_);
  if (const auto found = names_.find(text); found != names_.end()) return found->second;
  // Some programs give every range a new name. One that is forgotten just gets a second number.
  remembered_ += text.size() + cost_of_an_entry;
  if (remembered_ > most_remembered) {
    names_.clear();
    remembered_ = 0;
  }
  const std::uint32_t number = ++last_name_;
  names_.emplace(text, number);
  new_blocks_ += encode_block(
      BlockType::Name, std::string(reinterpret_cast<const char*>(&number), sizeof number).append(text));
  if (new_blocks_.size() > records_in_block * sizeof(Record)) write_blocks();
  return number;
}

void SpoolWriter::add(const Record& record) {
  const std::scoped_lock lock(mutex_);
  records_.push_back(record);
  if (records_.size() == records_in_block) write_blocks();
}

void SpoolWriter::send(std::string_view json) {
  const std::scoped_lock lock(mutex_);
  write_blocks();
  new_blocks_ = encode_block(BlockType::Message, json);
  write_blocks();
}

void SpoolWriter::flush() {
  const std::scoped_lock lock(mutex_);
  write_blocks();
}

void SpoolWriter::write_blocks() {
  constexpr std::size_t largest_backlog = 16 * mebibyte;
  const std::int64_t lacking_before = lacking_;
  lacking_ += std::ssize(records_);
  // Records are dropped before names are, since later records may refer to those.
  Unwritten latest{std::exchange(new_blocks_, {})};
  if (!records_.empty() && backlog_bytes_ < largest_backlog) {
    latest.bytes += encode_block(BlockType::Records, {reinterpret_cast<const char*>(records_.data()),
                                                      records_.size() * sizeof(Record)});
    latest.records = std::ssize(records_);
  }
  records_.clear();
  if (!latest.bytes.empty() && backlog_bytes_ < 2 * largest_backlog) {
    backlog_bytes_ += latest.bytes.size();
    backlog_.push_back(std::move(latest));
  }

  while (!backlog_.empty()) {
    Unwritten& oldest = backlog_.front();
    const std::size_t written = sink_(oldest.bytes);
    backlog_bytes_ -= written;
    if (!oldest.bytes.erase(0, written).empty()) break;
    lacking_ -= oldest.records;
    backlog_.pop_front();
  }
  if (on_loss_ && lacking_ != lacking_before) on_loss_(lacking_);
}

}  // namespace copyscope
