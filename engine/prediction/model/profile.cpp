#include "engine/prediction/model/profile.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/core.h>

#include "engine/experiment/protocol/json.h"
#include "profiling/base/embedded.h"
#include "profiling/base/error.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"

namespace copyscope {

std::vector<EmbeddedFile> embedded_profiles();

void to_json(nlohmann::json& json, const Curve& curve) {
  json = curve.points;
}

void from_json(const nlohmann::json& json, Curve& curve) {
  json.get_to(curve.points);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkProfile, pinned, pageable, pageable_call, staged, largest_unblocked,
                                   duplex_speed, switching_call)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelProfile, sweep, round_time, rounds_rate, spin_extra,
                                   host_rounds_rate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemoryProfile, device, pinned, pool, registering, fault, prefetch,
                                   prefetch_back)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PieceProfile, pinned_row, pageable_row, batch, graph_gap)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LatencyProfile, copy_call, launch_call, start, wake, copy_gap, engine_gap,
                                   kernel_gap, handoff)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracingProfile, copy_call, launch_call)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Placement, pinned_copy, pageable_copy, pinning)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlacementProfile, numa_nodes, huge_pages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceProfile, device, measured_on, upload, download, device_copy,
                                   host_copy, memset, kernel, latency, memory, pieces, placement, tracing,
                                   duplex_by_size, derived)

namespace {

constexpr int profile_format = 1;
/// The one key that a profile may lack.
constexpr const char* footprint_key = "upload_by_footprint";

/// No link is outside these GB/s, so a figure that is must be a mistake.
constexpr double slowest_link = 0.1;
constexpr double fastest_link = 2000;

bool is_sane_time(double time) {
  return time >= 0 && time <= 100 * second;
}

bool is_sane(const Curve& curve, bool may_be_free = false) {
  Bytes previous = 0;
  for (const auto& [size, time] : curve.points) {
    if (size <= previous || !is_sane_time(time) || (time == 0 && !may_be_free)) return false;
    previous = size;
  }
  return previous > 0;
}

bool is_sane(const LinkProfile& link) {
  return is_sane(link.pinned) && is_sane(link.pageable) && is_sane(link.pageable_call) &&
         is_sane(link.staged) && is_sane(link.switching_call, true) && link.duplex_speed >= 0.01 &&
         link.duplex_speed <= 1;
}

bool is_sane_placement(const Placement& place) {
  const auto [least, most] = std::minmax({place.pinned_copy, place.pageable_copy, place.pinning});
  return least >= 0.01 && most <= 100;
}

bool is_sane(const DeviceProfile& profile) {
  const LatencyProfile& fixed = profile.latency;
  const std::array times{fixed.copy_call,
                         fixed.launch_call,
                         fixed.start,
                         fixed.wake,
                         fixed.copy_gap,
                         fixed.engine_gap,
                         fixed.kernel_gap,
                         fixed.handoff,
                         profile.kernel.round_time,
                         profile.kernel.spin_extra,
                         profile.pieces.pinned_row,
                         profile.pieces.pageable_row,
                         profile.pieces.batch,
                         profile.pieces.graph_gap,
                         profile.tracing.copy_call,
                         profile.tracing.launch_call};
  const MemoryProfile& memory = profile.memory;
  const std::array curves{&profile.device_copy,  &profile.host_copy,    &profile.memset,
                          &profile.kernel.sweep, &memory.device,        &memory.pinned,
                          &memory.pool,          &memory.registering,   &memory.fault,
                          &memory.prefetch,      &memory.prefetch_back, &profile.duplex_by_size};
  return is_sane(profile.upload) && is_sane(profile.download) &&
         (!profile.upload_by_footprint || is_sane(*profile.upload_by_footprint)) &&
         std::ranges::all_of(curves, [](const Curve* curve) { return is_sane(*curve); }) &&
         profile.device.multiprocessors >= 1 && profile.kernel.host_rounds_rate >= 0.01 &&
         profile.kernel.rounds_rate >= 1 && std::ranges::all_of(times, is_sane_time) &&
         std::ranges::all_of(profile.placement.numa_nodes, is_sane_placement) &&
         is_sane_placement(profile.placement.huge_pages.value_or(Placement()));
}

/// Names the first value whose type is not that of the same key in a bundled profile. Empty if there is none.
std::string mistyped_key(const nlohmann::json& profile) {
  const nlohmann::json model = parse_json(embedded_profiles().front().bytes);
  const nlohmann::json values = profile.flatten();
  for (const auto& [key, value] : values.items()) {
    const nlohmann::json::json_pointer place(key);
    const bool is_in_a_list = !place.empty() && profile.at(place.parent_pointer()).is_array();
    if (!model.contains(place) && !is_in_a_list) continue;
    const std::string wanted = model.contains(place) ? model.at(place).type_name() : "number";
    if (wanted != profile.at(place).type_name() && wanted != "null" &&
        !(value.is_null() && wanted == "object"))
      return fmt::format(" {} must be of the type {}.", key, wanted);
  }
  return "";
}

}  // namespace

double Curve::at(Bytes size) const {
  const auto above = std::ranges::lower_bound(points, size, {}, &std::pair<Bytes, double>::first);
  if (above == points.begin()) return above->second;
  const auto& [below_size, below_time] = *std::prev(above);
  if (above == points.end()) return below_time * ratio(size, below_size);
  return std::lerp(below_time, above->second, ratio(size - below_size, above->first - below_size));
}

DeviceProfile derive_profile(DeviceProfile profile, const Derivation& changes) {
  std::vector<std::string> words;
  if (const auto speed = changes.link_speed) {
    if (std::isnan(*speed) || *speed < slowest_link || *speed > fastest_link)
      throw bad_input("A link's speed must be from 0.1 to 2,000 GB/s.");
    const double factor = profile.upload.speed() / *speed;
    for (LinkProfile* link : {&profile.upload, &profile.download}) {
      // A copy's fixed cost stays, and so does the CPU's time for staging.
      const double fixed = link->pinned.at(1);
      for (auto& [size, time] : link->pinned.points) time = std::round(fixed + (time - fixed) * factor);
      for (Curve* curve : {&link->pageable, &link->pageable_call, &link->staged}) {
        for (auto& [size, time] : curve->points) time = std::max(time, link->pinned.at(size));
      }
    }
    for (auto& [size, time] : profile.memory.prefetch.points) time = std::round(time * factor);
    for (auto& [size, time] : profile.memory.fault.points)
      time = std::max(time, profile.memory.prefetch.at(size));
    words.push_back("a link of " + format_bandwidth(*speed));
  }
  if (const auto engines = changes.copy_engines) {
    if (*engines < 1 || *engines > 64) throw bad_input("A GPU must have from 1 to 64 copy engines.");
    profile.device.copy_engines = *engines;
    words.push_back(counted(*engines, "copy engine"));
  }
  if (words.empty()) return profile;
  profile.derived += (profile.derived.empty() ? "" : ", then ") + join_words(words, "and");
  profile.device.name =
      fmt::format("{} (derived: {})", profile.device.name.substr(0, profile.device.name.find(" (derived")),
                  profile.derived);
  return profile;
}

std::string write_profile(const DeviceProfile& profile) {
  nlohmann::json json = profile;
  json["format"] = profile_format;
  if (profile.upload_by_footprint) json[footprint_key] = *profile.upload_by_footprint;
  // A line for each part keeps the file short and its changes readable.
  std::string text;
  for (const auto& [key, value] : json.items())
    text += fmt::format("{}\n  \"{}\": {}", text.empty() ? "{" : ",", key, json_text(value));
  return text + "\n}\n";
}

DeviceProfile read_profile(std::string_view json, std::string_view file) {
  DeviceProfile profile;
  nlohmann::json parsed;
  try {
    parsed = parse_json(json);
    if (const int format = parsed.at("format"); format > profile_format) {
      throw bad_input(
          fmt::format("{} is a profile of format {}, and this Copyscope reads up to {}. Update Copyscope.",
                      file, format, profile_format));
    }
    parsed.get_to(profile);
    if (parsed.contains(footprint_key)) parsed.at(footprint_key).get_to(profile.upload_by_footprint);
  } catch (const nlohmann::json::exception& error) {
    const std::string key = parsed.is_object() ? mistyped_key(parsed) : "";
    throw bad_input(fmt::format("{} is not a device profile, as `copyscope calibrate` writes them:{}", file,
                                key.empty() ? std::strchr(error.what(), ' ') : key));
  }
  if (!is_sane(profile))
    throw bad_input(
        fmt::format("{} has a figure that is out of range, or a curve whose sizes do not rise.", file));
  return profile;
}

std::vector<std::string> bundled_profile_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_profiles()) names.emplace_back(file.stem());
  return names;
}

std::vector<EverydayGpu> everyday_gpus() {
  // A lane of PCIe 3 carries 8 Gbit/s with 128 bits in every 130, and each generation doubles that. With
  // packets of 256 bytes, and their headers and acknowledgements, a large copy gets about four fifths of it.
  constexpr double lane_of_pcie_3 = 128.0 / 130;
  constexpr double share_for_data = 0.8;
  std::vector<EverydayGpu> all;
  for (const int generation : {3, 4}) {
    for (const int lanes : {8, 16}) {
      for (const int engines : {2, 1})
        all.push_back({fmt::format("pcie{}-x{}{}", generation, lanes, engines == 1 ? "-one-engine" : ""),
                       fmt::format("PCIe {} ×{}, {}", generation, lanes,
                                   engines == 1 ? "one copy engine" : "two copy engines"),
                       {share_for_data * lane_of_pcie_3 * lanes * (generation == 3 ? 1 : 2), engines}});
    }
  }
  return all;
}

DeviceProfile load_profile(const std::string& name_or_file) {
  for (const EmbeddedFile& file : embedded_profiles()) {
    if (same_name(file.stem(), name_or_file)) return read_profile(file.bytes, file.name);
  }
  std::vector<std::string> names = bundled_profile_names();
  for (const EverydayGpu& gpu : everyday_gpus()) {
    names.push_back(gpu.name);
    if (!same_name(gpu.name, name_or_file)) continue;
    const DeviceProfile basis = load_profile(default_profile);
    DeviceProfile profile = derive_profile(basis, gpu.changes);
    // Each direction carries the other's requests and acknowledgements. The basis loses more, with its far
    // faster link.
    constexpr double left_by_acknowledgements = 0.9;
    profile.upload.duplex_speed = profile.download.duplex_speed = left_by_acknowledgements;
    profile.device.name = fmt::format("{} (derived from {})", gpu.title, basis.device.name);
    return profile;
  }
  if (std::error_code ignored; !std::filesystem::exists(name_or_file, ignored)) {
    throw bad_input(fmt::format("{} is neither a file nor a bundled profile. {}", in_quotes(name_or_file),
                                suggestion(name_or_file, names)));
  }
  return read_profile(read_file(name_or_file, mebibyte), name_or_file);
}

}  // namespace copyscope
