// What must be found in each scene of tests/programs/data_flow. The same cases run on the stand-in for the
// driver and on a real GPU, each by a test file that gives its program's name.
#pragma once

#include "tests/support/command.h"

namespace copyscope {

struct DataFlowCase {
  const char* scene;
  const char* buffer;
  int needless;      ///< How many times the buffer's size.
  const char* form;  ///< Of the finding about them. With none, there must be no such finding.
  bool is_checked = false;
  const char* sampled_form = form;  ///< From a plain recording, in which it is never checked.
};

inline void PrintTo(const DataFlowCase& each, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << each.scene;
}

constexpr auto data_flow_cases = std::to_array<DataFlowCase>({
    {"round-trip", "image", 19, "keep-on-device", true, "return-when-changed"},
    {"round-trip-ahead", "image", 20, "keep-on-device", true, "return-when-changed"},
    {"rare-change", "image", 118, "return-when-changed"},
    {"always-changed", "image", 0, nullptr},
    {"through-the-host", "table", 20, "pass-on-device"},
    {"constant", "table", 19, "upload-once", true, "skip-uploads"},
    {"reset", "image", 19, "restore-on-device", true},
    {"reset-to-new", "image", 20, "restore-on-device"},
    {"patch", "table", 19, "skip-uploads"},
    {"tiles", "table", 1, "upload-once", true, nullptr},
    {"broadcast", "own (20th)", 0, nullptr},
    {"zeros", "scratch", 19, "restore-on-device"},
    {"capture", "table", 19, "upload-once", true, "skip-uploads"},
    {"waits-for-host", "table", 22, "upload-once", true, nullptr},
    {"threads", "table", 19, "upload-once", true, "skip-uploads"},
    {"fork", "table", 39, "upload-once", true, "skip-uploads"},
});

class DataFlowRecording : public Command, public testing::WithParamInterface<DataFlowCase> {
 protected:
  void expect_its_evidence(const std::string& program_name) {
    const DataFlowCase& wanted = GetParam();
    const nlohmann::json run = record(program_name, "--hash --stacks");
    std::map<std::string, nlohmann::json> buffers;
    Bytes downloaded = 0;
    for (const nlohmann::json& each : run["buffers"]) {
      buffers[each["name"]] = each;
      downloaded += each["downloaded_bytes"].get<Bytes>();
    }
    ASSERT_TRUE(buffers.contains(wanted.buffer)) << run["buffers"];
    EXPECT_EQ(buffers[wanted.buffer]["needless_bytes"],
              buffers[wanted.buffer]["bytes"].get<Bytes>() * wanted.needless);
    EXPECT_EQ(run["devices"][0]["download_bytes"], downloaded)
        << "The recorder's own copies are in no total.";
    std::map<std::string, bool> expected;
    if (wanted.form != nullptr) expected[wanted.form] = wanted.is_checked;
    EXPECT_EQ(forms_in(run), expected) << run["findings"];
  }

  void expect_its_sample(const std::string& program_name) {
    const DataFlowCase& wanted = GetParam();
    const nlohmann::json run = record(program_name, "");
    const std::map<std::string, bool> forms = forms_in(run);
    for (const auto& [form, is_checked] : forms)
      EXPECT_FALSE(is_checked) << form << ": A sample never shows always.";
    EXPECT_TRUE(wanted.form != nullptr || forms.empty()) << run["findings"];
    EXPECT_TRUE(wanted.sampled_form == nullptr || forms.contains(wanted.sampled_form)) << run["findings"];
  }

 private:
  nlohmann::json record(const std::string& program_name, const std::string& options) {
    const std::string command = "'" + sibling_program(program_name).string() + "' " + GetParam().scene;
    EXPECT_EQ(std::system((command + " >'" + (scratch / "plain") + "'").c_str()), 0);
    EXPECT_EQ(copyscope("record " + options + " -o s.copyscope -- " + command), 0) << err;
    EXPECT_EQ(out, file_text(scratch / "plain")) << "The recorder must not change the program's results.";
    EXPECT_EQ(copyscope("report --json s.copyscope"), 0) << err;
    return runs()[0];
  }

  /// Of the findings about needless bytes, each with whether it is checked.
  static std::map<std::string, bool> forms_in(const nlohmann::json& run) {
    std::map<std::string, bool> forms;
    for (const nlohmann::json& each : run["findings"]) {
      const std::string key = each["key"];
      if (each["rule"] == "round-trip" || each["rule"] == "repeated-transfer")
        forms[key.substr(0, key.find('@'))] = each["safety"] == "checked";
    }
    return forms;
  }
};

}  // namespace copyscope
