#include "engine/app/session/notes.h"

#include <array>

#include "engine/experiment/protocol/json.h"
#include "profiling/base/text.h"

namespace copyscope {

std::string_view name_of(NoteKind kind) {
  constexpr std::array<std::string_view, note_kind_count> names{"note", "arrow", "range"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string Note::lines() const {
  constexpr std::size_t width = 70;
  return std::string(trim(wrapped(text, width)));
}

std::string_view name_of(Grouping grouping) {
  constexpr std::array<std::string_view, grouping_count> names{"engines", "streams", "both"};
  return names.at(static_cast<std::size_t>(grouping));
}

Grouping grouping_named(std::string_view name) {
  return name == name_of(Grouping::Engines)   ? Grouping::Engines
         : name == name_of(Grouping::Streams) ? Grouping::Streams
                                              : Grouping::Both;
}

std::string write_track_choices(const TrackChoices& choices) {
  return json_text(nlohmann::json{
      {"by", name_of(choices.grouping)}, {"folded", choices.folded}, {"pinned", choices.pinned}});
}

TrackChoices read_track_choices(std::string_view json) {
  try {
    const nlohmann::json parsed = parse_json(json);
    return {grouping_named(parsed.at("by").get<std::string>()), parsed.at("folded"), parsed.at("pinned")};
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

std::string write_view_choices(const NamedView& view) {
  nlohmann::json json = parse_json(write_track_choices(view.tracks));
  if (!view.compared.empty()) json["with"] = view.compared;
  return json_text(json);
}

void read_view_choices(std::string_view json, NamedView& view) {
  view.tracks = read_track_choices(json);
  view.compared = parse_json(json).value("with", "");
}

}  // namespace copyscope
