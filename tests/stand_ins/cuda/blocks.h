// The stand-in's allocations. They are addresses with nothing behind them, so that sizes cost nothing.
#pragma once

#include <string>

namespace stand_in {

struct Block {
  std::string name;
  std::string kind;
  std::size_t bytes = 0;
  std::string freed_by;  ///< The one function that may free it.
  std::string registration{};
  bool live = true;
  bool at_home = false;  ///< Whether all its pages are known to be on the host.
};

char* allocate_block(const std::string& kind, std::size_t bytes, const std::string& freed_by,
                     const std::string& suffix = "");
void free_block(void* data, const std::string& function, const std::string& suffix = "");
/// The live block that starts there, or null.
Block* block_at(const void* data);
/// "buffer#3+4096".
std::string address_name(const void* address);

/// Logs what is allocated. Managed pages may then leave the host.
void log_memory_at_start_of_pass();
bool steps_have_allocated();
void forget_memory();

}  // namespace stand_in
