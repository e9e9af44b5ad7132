#include "profiling/spool/writer.h"

#include <cerrno>

#include <unistd.h>

namespace copyscope {
namespace {

constexpr std::size_t records_in_block = 4096;

}  // namespace

void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

SpoolWriter::SpoolWriter(int descriptor)
    : sink_([descriptor](std::string_view bytes) { write_all(descriptor, bytes); }) {}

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
  unwritten_ += encode_block(BlockType::Name,
                             std::string(reinterpret_cast<const char*>(&number), sizeof number).append(text));
  if (unwritten_.size() > records_in_block * sizeof(Record)) write_blocks();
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
  sink_(encode_block(BlockType::Message, json));
}

void SpoolWriter::flush() {
  const std::scoped_lock lock(mutex_);
  write_blocks();
}

void SpoolWriter::write_blocks() {
  if (!records_.empty())
    unwritten_ += encode_block(BlockType::Records, {reinterpret_cast<const char*>(records_.data()),
                                                    records_.size() * sizeof(Record)});
  if (!unwritten_.empty()) sink_(unwritten_);
  unwritten_.clear();
  records_.clear();
}

}  // namespace copyscope
