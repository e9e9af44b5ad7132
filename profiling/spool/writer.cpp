#include "profiling/spool/writer.h"

#include <cerrno>

#include <unistd.h>

namespace copyscope {

std::uint32_t SpoolWriter::name(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = names_.find(text); found != names_.end()) return found->second;
  const auto number = static_cast<std::uint32_t>(names_.size());
  names_.emplace(text, number);
  write_block(BlockType::Name,
              std::string(reinterpret_cast<const char*>(&number), sizeof number).append(text));
  return number;
}

void SpoolWriter::add(const Record& record) {
  constexpr std::size_t records_in_block = 4096;
  const std::scoped_lock lock(mutex_);
  records_.push_back(record);
  if (records_.size() == records_in_block) write_records();
}

void SpoolWriter::send(std::string_view json) {
  const std::scoped_lock lock(mutex_);
  write_records();
  write_block(BlockType::Message, json);
}

void SpoolWriter::flush() {
  const std::scoped_lock lock(mutex_);
  write_records();
}

void SpoolWriter::write_records() {
  if (records_.empty()) return;
  write_block(BlockType::Records,
              {reinterpret_cast<const char*>(records_.data()), records_.size() * sizeof(Record)});
  records_.clear();
}

void SpoolWriter::write_block(BlockType type, std::string_view payload) const {
  const std::string block = encode_block(type, payload);
  for (std::string_view rest = block; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
}

}  // namespace copyscope
