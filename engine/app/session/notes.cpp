#include "engine/app/session/notes.h"

#include <algorithm>
#include <array>

#include "engine/experiment/protocol/json.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

NoteKind note_kind_named(const std::string& name) {
  if (name == name_of(NoteKind::Arrow)) return NoteKind::Arrow;
  if (name == name_of(NoteKind::Span)) return NoteKind::Span;
  return NoteKind::Text;
}

}  // namespace

std::string_view name_of(NoteKind kind) {
  constexpr std::array<std::string_view, note_kind_count> names{"note", "arrow", "range"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string Note::lines() const {
  constexpr std::size_t width = 70;
  return std::string(trim(wrapped(text, width)));
}

Note Note::shifted(Nanoseconds by) const {
  Note moved = *this;
  moved.start += by;
  moved.end += by;
  if (moved.label_at) *moved.label_at += by;
  return moved;
}

bool TrackChoices::shows(std::string_view part) const {
  return left_out.empty() ||
         !(left_out.contains(lower(part)) || left_out.contains(lower(part.substr(0, part.find(',')))));
}

std::string_view name_of(Grouping grouping) {
  constexpr std::array<std::string_view, grouping_count> names{"engines", "streams", "both"};
  return names.at(static_cast<std::size_t>(grouping));
}

Grouping grouping_named(std::string_view name) {
  if (name == name_of(Grouping::Engines)) return Grouping::Engines;
  if (name == name_of(Grouping::Streams)) return Grouping::Streams;
  return Grouping::Both;
}

std::string write_track_choices(const TrackChoices& choices) {
  return json_text(nlohmann::json{{"by", name_of(choices.grouping)},
                                  {"folded", choices.folded},
                                  {"pinned", choices.pinned},
                                  {"left_out", choices.left_out}});
}

TrackChoices read_track_choices(std::string_view json) {
  try {
    const nlohmann::json parsed = parse_json(json);
    return {grouping_named(parsed.at("by").get<std::string>()), parsed.at("folded"), parsed.at("pinned"),
            parsed.value("left_out", std::set<std::string>())};
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

std::string write_view_choices(const NamedView& view) {
  nlohmann::json json = parse_json(write_track_choices(view.tracks));
  json["position"] = view.position;
  if (!view.compared.empty()) json["with"] = view.compared;
  if (!view.compared_in.empty()) json["with_in"] = view.compared_in;
  if (view.lined_up_at) json["lined_up_at"] = *view.lined_up_at;
  if (!view.caption.empty()) json["caption"] = view.caption;
  for (std::size_t side = 0; view.notes && side < view.notes->size(); ++side) {
    nlohmann::json& list = json["notes"][side] = nlohmann::json::array();
    for (const Note& note : view.notes->at(side)) {
      list.push_back({{"kind", name_of(note.kind)},
                      {"text", note.text},
                      {"start_ns", note.start},
                      {"end_ns", note.end},
                      {"track", note.track},
                      {"end_track", note.end_track}});
      if (note.label_at) list.back()["label_ns"] = *note.label_at;
    }
  }
  return json_text(json);
}

void read_view_choices(std::string_view text, NamedView& view) {
  view.tracks = read_track_choices(text);
  const nlohmann::json json = parse_json(text);
  view.compared = json.value("with", "");
  view.compared_in = json.value("with_in", "");
  view.position = json.value("position", view.position);
  view.caption = json.value("caption", "");
  if (json.contains("lined_up_at")) view.lined_up_at = json.at("lined_up_at").get<std::size_t>();
  if (!json.contains("notes")) return;
  view.notes.emplace();
  for (std::size_t side = 0; side < view.notes->size(); ++side) {
    for (const nlohmann::json& each : json.at("notes").at(side)) {
      const auto moment = [&](const char* key) {
        constexpr Nanoseconds furthest = Nanoseconds{1} << 56;
        return std::clamp(each.at(key).get<Nanoseconds>(), -furthest, furthest);
      };
      view.notes->at(side).push_back(
          {note_kind_named(each.at("kind")), each.at("text"), moment("start_ns"), moment("end_ns"),
           each.at("track"), each.at("end_track"),
           each.contains("label_ns") ? std::optional(moment("label_ns")) : std::nullopt});
    }
  }
}

}  // namespace copyscope
