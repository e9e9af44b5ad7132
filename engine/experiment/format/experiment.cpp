#include "engine/experiment/format/experiment.h"

#include <algorithm>

namespace copyscope {

const Field* Fields::find(std::string_view name) const {
  const auto found = std::ranges::find(given, name, &Field::name);
  return found == given.end() ? nullptr : &*found;
}

std::string Fields::text(std::string_view name) const {
  const Field* field = find(name);
  return field == nullptr ? "" : field->text;
}

void Fields::set(std::string_view name, std::string_view text) {
  // Kept in order of name, so that equal fields compare equal however they were entered.
  auto at = std::ranges::lower_bound(given, name, {}, &Field::name);
  if (at == given.end() || at->name != name) at = given.insert(at, {std::string(name), ""});
  at->text = text;
  if (text.empty()) given.erase(at);
}

}  // namespace copyscope
