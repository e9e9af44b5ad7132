// Input past the limits of docs/limits.md, what fuzzing has found, and names that look like code.
#include <random>

#include <fmt/core.h>
#include <zlib.h>

#include "engine/app/session/session_file.h"
#include "engine/app/use_cases/open.h"
#include "tests/fuzz/readers.h"
#include "tests/support/command.h"
#include "tests/support/property.h"

namespace copyscope {
namespace {

TEST(Fuzzed, EveryInputThatOnceFailedIsHandled) {
  int inputs = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_file("tests/data/fuzz"))) {
    if (entry.is_directory()) continue;
    EXPECT_NO_THROW(feed_reader(entry.path().parent_path().filename().string(), file_text(entry.path())))
        << entry.path();
    ++inputs;
  }
  EXPECT_GT(inputs, 6);
}

RC_GTEST_PROP(Fuzzed, ASeedWithAFewBytesChangedOpensOrIsRefused, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  constexpr std::string_view likely = "0123456789-.,;\"e\n";
  for (const std::filesystem::path name :
       {"table/nvprof", "table/nsys", "xla/seed", "archive/tar", "archive/zip"}) {
    std::string bytes = file_text(source_file("tests/data/fuzz") / name);
    for (auto changes = 1 + random() % 4; changes > 0; --changes) {
      const char letter = random() % 4 == 0 ? static_cast<char>(random()) : likely[random() % likely.size()];
      const std::size_t at = random() % bytes.size();
      const std::size_t replaced = random() % 2;
      bytes.replace(at, replaced, random() % 8 == 0 ? 12 : 1, letter);
    }
    feed_reader(name.parent_path().string(), bytes);
  }
  // These bytes are taken as edits of the rows of nvprof's seed.
  std::string edits(48, '\0');
  std::ranges::generate(edits, [&] { return static_cast<char>(random()); });
  feed_reader("nvprof", edits);
}

class BadInput : public Command {
 protected:
  void SetUp() override {
    // A sanitizer reserves far more address space than any cap.
    if (std::string_view(COPYSCOPE_SANITIZE).empty()) prefix = "prlimit --as=4294967296";
  }

  void expect_refusal(const std::string& arguments, const char* message) {
    EXPECT_EQ(copyscope(arguments), 2) << arguments << ": " << message;
    EXPECT_THAT(err, HasSubstr(message));
  }

  void write_gzip(const std::string& start, const std::string& piece, int times) const {
    // Members of a gzip file join up, so the piece is packed once.
    const auto packed = [&](const std::string& text) {
      gzFile file = gzopen((scratch / "bomb").c_str(), "wb");
      gzwrite(file, text.data(), text.size());
      gzclose(file);
      return file_text(scratch / "bomb");
    };
    std::string bytes = packed(start);
    for (const std::string member = packed(piece); times > 0; --times) bytes += member;
    scratch.write("bomb", bytes);
  }
};

TEST_F(BadInput, DeepNestingAndAliasBombs) {
  const std::string deep(500'000, '[');
  scratch.write("deep.yaml", "steps: " + deep);
  expect_refusal("run deep.yaml", "nested too deeply");
  scratch.write("deep.json", R"({"format": 1, "device": )" + deep + std::string(deep.size(), ']') + '}');
  expect_refusal("run overlap --device sim:deep.json", "nested too deeply");
  scratch.write("trace.json",
                R"({"traceEvents": [{"args": {"a": )" + deep + std::string(deep.size(), ']') + "}}]}");
  EXPECT_EQ(copyscope("report trace.json"), 2);

  std::string bomb = "steps:\n  - &s0 {sync: device}\n";
  for (int level = 1; level < 15; ++level)
    bomb += fmt::format("  - &s{0} {{repeat: 1, steps: [*s{1}, *s{1}, *s{1}, *s{1}, *s{1}, *s{1}]}}\n", level,
                        level - 1);
  scratch.write("bomb.yaml", bomb);
  expect_refusal("run bomb.yaml", "500");
  scratch.write("cycle.yaml", "steps: &all [{repeat: 1, steps: *all}]");
  expect_refusal("run cycle.yaml", "nest deeper");
}

TEST_F(BadInput, GzipBombs) {
  write_gzip(R"({"traceEvents": [)", std::string(mebibyte, ' '), 20'000);
  expect_refusal("report bomb", "64 MiB");
  std::string events;
  while (std::ssize(events) < mebibyte) events += R"({"ph": "X", "cat": "kernel", "ts": 1, "dur": 1},)";
  write_gzip("[", events, 20'000);
  expect_refusal("report bomb", "times its size");
}

TEST_F(BadInput, AbsurdCountsInASessionWhoseChecksumsAreRight) {
  const auto expect_refused = [&](const std::function<void(copyscope::Run&, PackedTrace&)>& change,
                                  const char* message) {
    Session session = simulated_session(with_buffers("copy: {from: in, to: a}"));
    copyscope::Run& run = session.sweeps[0].runs[0];
    const auto trace = std::make_shared<PackedTrace>(*run.trace);
    run.trace = trace;
    change(run, *trace);
    save_session(session, scratch / "s.copyscope");
    expect_refusal("report s.copyscope", message);
    expect_refusal("export s.copyscope -o events.json", message);
  };
  expect_refused([](auto&, PackedTrace& trace) { trace.events = INT64_MAX; }, "absurd");
  expect_refused([](auto&, PackedTrace& trace) { trace.details = 1'000'000'000; }, "claims more than");
  expect_refused([](auto&, PackedTrace& trace) { trace.events = 60'000'000; }, "missing");
  expect_refused(
      [](auto&, PackedTrace& trace) {
        trace.events = trace.details = 60'000'000;
        for (std::int64_t i = 0; i < 1000; ++i) trace.blocks.push_back({"padding", i, "x"});
      },
      "missing");
  expect_refused([](copyscope::Run& run, auto&) { run.traffic.upload = -5; }, "absurd");
}

TEST_F(BadInput, AnExperimentSavedInAnyUsualWayGivesTheCleanResult) {
  const std::string clean = small_pipeline();
  ASSERT_EQ(copyscope("run --json " + scratch.write("clean.yaml", clean)), 0) << err;
  const nlohmann::json wanted = runs();
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : clean) {
    little += {letter, '\0'};
    big += {'\0', letter};
    windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  }
  std::filesystem::create_directory(scratch / "Übung 数据");
  for (const std::string& text : {little, big, windows}) {
    scratch.write("Übung 数据/größe.YAML", text);
    prefix = "LC_ALL=C";
    ASSERT_EQ(copyscope("run --json 'Übung 数据/größe.YAML' -o 'Übung 数据/ß.copyscope'"), 0) << err;
    EXPECT_EQ(runs(), wanted);
  }
  EXPECT_EQ(copyscope("export 'Übung 数据/ß.copyscope' -o 'Übung 数据/ß.SVG'"), 0) << err;
  EXPECT_TRUE(std::filesystem::exists(scratch / "Übung 数据/ß.SVG"));
  scratch.write("old.yaml",
                "description: Gr\xF6\xDF"
                "e\n" +
                    clean);
  expect_refusal("run old.yaml", "Save the file as UTF-8");
}

TEST_F(BadInput, NamesThatLookLikeCodeStayText) {
  prefix.clear();
  std::string events;
  int start = 0;
  for (const char* name : {"<b>", "=1+1", "*/"}) {
    for (const char* kind : {"kernel", "user_annotation"})
      events += fmt::format(
          R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 0, "tid": 7, "ts": {}, "dur": 900}},)", kind,
          name, start);
    start += 1000;
  }
  scratch.write("trace.json", '[' + events + "{}]");
  ASSERT_EQ(copyscope("export trace.json -o t.csv"), 0) << err;
  EXPECT_THAT(file_text(scratch / "t.csv"),
              AllOf(HasSubstr(",'=1+1,"), Not(HasSubstr(",=1+1")), HasSubstr(",<b>,")));
  ASSERT_EQ(copyscope("export trace.json -o t.svg"), 0) << err;
  EXPECT_THAT(file_text(scratch / "t.svg"),
              AllOf(HasSubstr("&lt;b&gt;"), Not(HasSubstr("<b>")), HasSubstr("=1+1")));
  scratch.write("e.yaml", "name: \"*/ <b>\\n#error =1+1 \\\\\"\n" + with_buffers("copy: {from: in, to: a}"));
  ASSERT_EQ(copyscope("export e.yaml -o e.cu"), 0) << err;
  EXPECT_THAT(file_text(scratch / "e.cu"), testing::StartsWith("// */ <b> #error =1+1 \\.\n"));
}

}  // namespace
}  // namespace copyscope
