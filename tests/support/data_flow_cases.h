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
};

inline void PrintTo(const DataFlowCase& each, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << each.scene;
}

constexpr auto data_flow_cases = std::to_array<DataFlowCase>({
    {"round-trip", "image", 19, "keep-on-device", true},
    {"round-trip-ahead", "image", 20, "keep-on-device", true},
    {"rare-change", "image", 118, "return-when-changed"},
    {"always-changed", "image", 0, nullptr},
    {"through-the-host", "table", 20, "pass-on-device"},
    {"constant", "table", 19, "upload-once", true},
    {"reset", "image", 19, "restore-on-device", true},
    {"reset-to-new", "image", 20, "restore-on-device"},
    {"patch", "table", 19, "skip-uploads"},
    {"tiles", "table", 1, "upload-once", true},
    {"broadcast", "own (20th)", 0, nullptr},
    {"zeros", "scratch", 0, nullptr},
    {"capture", "table", 19, "upload-once", true},
    {"waits-for-host", "table", 20, "upload-once", true},
    {"threads", "table", 19, "upload-once", true},
    {"fork", "table", 39, "upload-once", true},
});

class DataFlowRecording : public Command, public testing::WithParamInterface<DataFlowCase> {
 protected:
  void expect_its_evidence(const std::string& program_name) {
    const DataFlowCase& wanted = GetParam();
    const std::string command = "'" + sibling_program(program_name).string() + "' " + wanted.scene;
    ASSERT_EQ(std::system((command + " >'" + (scratch / "plain") + "'").c_str()), 0);
    ASSERT_EQ(copyscope("record --hash --stacks -o s.copyscope -- " + command), 0) << err;
    EXPECT_EQ(out, file_text(scratch / "plain")) << "The recorder must not change the program's results.";

    ASSERT_EQ(copyscope("report --json s.copyscope"), 0) << err;
    const nlohmann::json run = runs()[0];
    std::map<std::string, nlohmann::json> buffers;
    Bytes downloaded = 0;
    for (const nlohmann::json& each : run["buffers"]) {
      buffers[each["name"]] = each;
      downloaded += each["downloaded_bytes"].get<Bytes>();
    }
    ASSERT_TRUE(buffers.contains(wanted.buffer)) << run["buffers"];
    EXPECT_EQ(buffers[wanted.buffer]["needless_bytes"], 256 * kibibyte * wanted.needless);
    EXPECT_EQ(run["devices"][0]["download_bytes"], downloaded)
        << "The recorder's own copies are in no total.";

    std::map<std::string, bool> forms;
    for (const nlohmann::json& each : run["findings"]) {
      const std::string key = each["key"];
      if (each["rule"] == "round-trip" || each["rule"] == "repeated-transfer")
        forms[key.substr(0, key.find('@'))] = each["safety"] == "checked";
    }
    std::map<std::string, bool> expected;
    if (wanted.form != nullptr) expected[wanted.form] = wanted.is_checked;
    EXPECT_EQ(forms, expected) << run["findings"];
  }
};

}  // namespace copyscope
