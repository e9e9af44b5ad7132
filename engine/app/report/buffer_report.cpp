#include "engine/app/report/buffer_report.h"

#include <array>

#include <fmt/ranges.h>

#include "profiling/base/text.h"

namespace copyscope {
namespace {

std::string upload_text(UploadEffect effect) {
  switch (effect) {
    case UploadEffect::Changes: return "↑ new bytes";
    case UploadEffect::RoundTrip: return "↑ back unchanged";
    case UploadEffect::Repeats: return "↑ same bytes";
    case UploadEffect::Restores: return "↑ restores it";
    case UploadEffect::Returns: return "↑ via the host";
    case UploadEffect::Resends: return "↑ sent before";
    default: return "↑ from host";
  }
}

std::string role_text(const LifeStep& step) {
  switch (step.role) {
    case BufferRole::JointUpload:
    case BufferRole::Upload: return upload_text(step.effect);
    case BufferRole::JointDownload:
    case BufferRole::Download: return "↓ to host";
    case BufferRole::CopiedFrom: return "copied from";
    case BufferRole::CopiedTo: return "copied to";
    case BufferRole::Set: return "memset";
    case BufferRole::Graph: return "a graph";
    case BufferRole::Kernel: break;
  }
  std::string_view name = step.kernel;
  for (const std::string_view lead : {"void ", "(anonymous namespace)::"}) {
    if (name.starts_with(lead)) name.remove_prefix(lead.size());
  }
  name = name.substr(0, name.find_first_of("(<", 1));
  if (const std::size_t colons = name.rfind("::"); colons != std::string_view::npos)
    name.remove_prefix(colons + 2);
  constexpr std::array effects{"", " keeps it", " changes it"};
  return std::string(name.empty() ? "kernel" : name) +
         effects.at(static_cast<std::size_t>(step.kernel_effect));
}

std::string words_on_needless_bytes(const BufferTable& table) {
  Bytes needless = 0;
  Bytes uploaded = 0;
  std::int64_t compared = 0;
  std::int64_t uncompared = 0;
  for (const BufferTotals& each : table.rows) {
    needless += each.needless.value_or(0);
    uploaded += each.uploaded.value_or(0);
    compared += each.compared;
    uncompared += each.uncompared;
  }
  if (uploaded == 0) return "No upload to these buffers was seen.";
  if (uncompared == 0)
    return needless == 0
               ? "No upload is needless as a whole. Parts of one are not compared."
               : fmt::format(
                     "{} of the {} uploaded are needless: the GPU held those bytes, or could have kept them.",
                     format_size(needless), format_size(uploaded));
  const std::string sample =
      fmt::format("{} of {} compared; `record --hash` compares all{}.", format_count(compared),
                  counted(compared + uncompared, "repeated upload was", "repeated uploads were"),
                  table.has_joint_uploads ? " but those of batches and graphs" : "");
  if (needless == 0) return (compared > 0 ? "No needless upload was seen. " : "") + sample;
  return fmt::format("About {} of the {} uploaded are needless. {}", format_size(needless),
                     format_size(uploaded), sample);
}

}  // namespace

std::string_view effect_text(UploadEffect effect) {
  switch (effect) {
    case UploadEffect::RoundTrip: return "came from there, and are unchanged";
    case UploadEffect::Repeats: return "were on the GPU already";
    case UploadEffect::Restores: return "were sent before, and overwritten";
    case UploadEffect::Returns: return "had been downloaded earlier";
    case UploadEffect::Resends: return "were sent before, to other memory";
    case UploadEffect::Changes: return "are new";
    default: return "";
  }
}

std::string step_text(const LifeStep& step) {
  return role_text(step) + (step.count > 1 ? " ×" + format_count(step.count) : "");
}

std::vector<TextRow> buffer_rows(const BufferTable& table, std::size_t most) {
  const auto size = [&](const std::optional<Bytes>& bytes) -> std::string {
    if (!bytes) return table.has_traffic() ? "unknown" : "";
    return *bytes > 0 ? format_size(*bytes) : "–";
  };
  const auto traffic = [&](const BufferTotals& row, const std::optional<Bytes>& bytes) {
    return (row.is_guessed && bytes > 0 ? "≈ " : "") + size(bytes);
  };
  std::vector<TextRow> rows{{"Buffer", "Allocated at", "Size", "Up", "Down", "Needless"}};
  for (const BufferTotals& each : std::span(table.rows).first(std::min(most, table.rows.size()))) {
    std::string name = each.name;
    if (each.memory != "device") name += ", " + each.memory;
    if (each.allocations > 1) name += ", allocated " + counted(each.allocations, "time");
    rows.push_back({name, each.site, format_size(each.bytes), traffic(each, each.uploaded),
                    traffic(each, each.downloaded),
                    (each.uncompared > 0 && each.needless > 0 ? "≈ " : "") +
                        (each.uncompared > 0 && each.needless == 0 ? "none seen" : size(each.needless))});
  }
  return rows;
}

std::string life_heading(const BufferTable& table) {
  return table.is_of_an_iteration ? "In one iteration" : "In the whole run";
}

std::string buffer_outlook(const BufferTable& table, bool is_of_a_program) {
  constexpr std::string_view how = "`copyscope record`";
  if (table.rows.empty())
    return is_of_a_program
               ? fmt::format("This trace has no allocations. To follow the data, use {}.", how)
               : "This run has no buffers on the GPU, is an imitation, or has too many operations to follow.";
  if (!table.has_traffic()) return fmt::format("To see what moves to and from each buffer, use {}.", how);
  std::string words = words_on_needless_bytes(table);
  if (table.in_no_row == 0) return words;
  return fmt::format(
      "{} Copies of {} were not looked at, and are in no row; `record --arguments` places all.", words,
      format_size(table.in_no_row));
}

std::string buffer_report(const BufferTable& table, bool is_of_a_program) {
  constexpr std::size_t most_rows = 8;
  constexpr std::size_t most_steps = 5;
  if (!table.has_traffic()) return "";
  std::vector<TextRow> rows = buffer_rows(table, most_rows);
  rows.front().push_back(life_heading(table));
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const std::vector<LifeStep>& life = table.rows[i - 1].life;
    std::vector<std::string> steps;
    std::ranges::transform(std::span(life).first(std::min(life.size(), most_steps)),
                           std::back_inserter(steps), step_text);
    rows[i].push_back(fmt::format("{}{}", fmt::join(steps, ", "), life.size() > most_steps ? ", …" : ""));
  }
  const std::string heading =
      table.rows.size() > most_rows
          ? fmt::format("The first {} of {} buffers", most_rows, format_count(std::ssize(table.rows)))
          : "Buffers";
  return printable(fmt::format("\n{} on the GPU:\n{}{}", heading,
                               format_table(rows, std::string(buffer_alignment) + 'l', 1),
                               wrapped(buffer_outlook(table, is_of_a_program))));
}

}  // namespace copyscope
