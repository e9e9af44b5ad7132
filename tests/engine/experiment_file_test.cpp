#include <boost/algorithm/string.hpp>

#include "engine/experiment/format/typed_values.h"
#include "engine/experiment/format/yaml.h"
#include "tests/support/support.h"

namespace copyscope {
namespace {

const std::string clean_file = R"(name: Clean
parameters:
  chunk: {from: 1 MiB, to: 4 MiB, factor: 2}
  kind: [pageable, pinned]
buffers:
  input: {memory: $kind, size: 8 MiB}
  work: {memory: device, size: 8 MiB}
steps:
  - chunks: {size: $chunk, streams: 2}
    steps:
      - copy: {from: input, to: work, blocking: true}
      - kernel: {buffer: work, duration: 5 us}
  - sync: device
)";

std::string mistake_after(const std::string& from, const std::string& to) {
  return error_of([&] { experiment_from(boost::replace_first_copy(clean_file, from, to)); });
}

TEST(ExperimentFile, AListWithoutBracketsIsToldHowToBecomeASweep) {
  EXPECT_THAT(mistake_after("{from: 1 MiB, to: 4 MiB, factor: 2}", "1MB, 4MB"),
              HasSubstr("put it in brackets"));
}

TEST(ExperimentFile, SweepsAProductWithTheLastParameterFastest) {
  const CheckedExperiment experiment = experiment_from(clean_file);
  ASSERT_EQ(experiment.runs.size(), 6);
  EXPECT_EQ(experiment.run_name(0), "chunk 1 MiB, kind pageable");
  EXPECT_EQ(experiment.run_name(5), "chunk 4 MiB, kind pinned");
  EXPECT_EQ(experiment.plan(5).buffers[0].memory, Memory::Pinned);
}

TEST(ExperimentFile, AsPeopleSaveItGivesTheSamePlans) {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : clean_file) utf16 += {letter, '\0'};
  const CheckedExperiment clean = experiment_from(clean_file);
  for (const std::string& variant :
       {boost::replace_all_copy(clean_file, "\n", "\r\n"), boost::replace_all_copy(clean_file, "\n", "\r"),
        "\xEF\xBB\xBF" + clean_file, utf16, boost::to_upper_copy(clean_file),
        boost::replace_all_copy(clean_file, " MiB", "m"),
        boost::replace_all_copy(clean_file, "\n", "  # note\n\n"),
        boost::replace_all_copy(clean_file, "true", "Yes"),
        boost::replace_all_copy(clean_file, "- sync: device", "- sync")}) {
    const CheckedExperiment read = experiment_from(variant);
    ASSERT_EQ(read.runs.size(), clean.runs.size()) << variant;
    EXPECT_EQ(read.plan(3).ops, clean.plan(3).ops) << variant;
    EXPECT_EQ(read.runs[3].point[1].word, "pinned");
  }
}

TEST(ExperimentFile, MistakesNameTheLineTheCauseAndTheNearName) {
  EXPECT_EQ(mistake_after("kernel:", "kernal:"),
            "test.yaml:12: Unknown step 'kernal'. Did you mean 'kernel'?");
  EXPECT_EQ(mistake_after("blocking", "blokcing"),
            "test.yaml:11: Unknown copy field 'blokcing'. Did you mean 'blocking'?");
  EXPECT_EQ(mistake_after("to: work", "to: wrok"),
            "test.yaml:11: Copy, 'to': 'wrok' is not a buffer. Did you mean 'work'?");
  EXPECT_THAT(mistake_after("$chunk", "$chunks"),
              testing::AllOf(HasSubstr(":9: "), HasSubstr("Did you mean 'chunk'?")));
  EXPECT_THAT(mistake_after("$chunk", "chunk"), HasSubstr("write $chunk"));
  EXPECT_THAT(mistake_after("pinned]", "pined]"), HasSubstr("Did you mean 'pinned'?"));
  EXPECT_THAT(mistake_after("buffers", "buffer"),
              HasSubstr(":5: Unknown section 'buffer'. Did you mean 'buffers'?"));
  EXPECT_THAT(mistake_after("  work:", "  Input:"), HasSubstr(":7: 'Input' is given twice"));
  EXPECT_THAT(mistake_after("device, size: 8", "device, size: 4"), HasSubstr("8 MiB do not fit in 'work'"));
  EXPECT_THAT(mistake_after("buffer: work", "buffer: input"), HasSubstr("is in host memory"));
  EXPECT_THAT(mistake_after("duration: 5 us", "duration: 5 us, rounds: 1"), HasSubstr("not both"));
  EXPECT_THAT(mistake_after("streams: 2", "streams: 0"), HasSubstr("at least 1"));
  EXPECT_THAT(mistake_after("size: 8 MiB", "size: 1,5 MiB"), HasSubstr("A comma ends a value"));
  EXPECT_THAT(mistake_after("size: 8 MiB", "size:8"), HasSubstr("space after the colon"));
  EXPECT_THAT(mistake_after("factor: 2", "factor: 1"),
              HasSubstr(":3: Parameter 'chunk': The range never ends"));
  EXPECT_THAT(mistake_after("  - sync: device", "    sync: device"), HasSubstr("start it with '- '"));
  EXPECT_THAT(mistake_after("streams: 2}", "streams: 2"), HasSubstr("not valid YAML"));
  EXPECT_THAT(error_of([] { experiment_from("name:\u00a0Mine\nsteps: []\n"); }),
              HasSubstr("no-break spaces"));
  EXPECT_THAT(error_of([] { experiment_from("```yaml\nsteps: []\n```\n"); }), HasSubstr("lines of ```"));
  EXPECT_THAT(error_of([] { experiment_from(""); }), HasSubstr("not an experiment"));
}

TEST(ExperimentFile, AbsurdOnesAreRefusedWithoutBeingExpanded) {
  const auto refusal = [](const std::string& yaml) { return error_of([&] { experiment_from(yaml); }); };
  const auto nested = [](int depth, const std::string& times) {
    std::string steps = "{sync: device}";
    for (int i = 0; i < depth; ++i) steps.insert(0, "{repeat: " + times + ", steps: [").append("]}");
    return with_buffers(steps);
  };
  EXPECT_THAT(refusal(nested(16, "1e15")), HasSubstr("operations, over the limit of 20,000,000"));
  EXPECT_THAT(refusal(nested(17, "1")), HasSubstr("nest deeper than the limit of 16"));
  EXPECT_THAT(refusal(with_buffers("{repeat: 1e15, steps: [{repeat: 0, steps: [sync]}]}")),
              HasSubstr("over the limit"));
  EXPECT_THAT(
      refusal(with_buffers("{copy: {from: in, to: a, array: 1x60000000, box: 1x60000000, element: 1}}")),
      HasSubstr("60,000,000 operations"));
  EXPECT_THAT(refusal(with_buffers("{repeat: 1e6, steps: [{kernel: {buffer: a, duration: 60 s}}]}")),
              HasSubstr("limit of a year"));
  EXPECT_THAT(mistake_after("size: 8 MiB", "size: 900 TiB"), HasSubstr("over the limit of 1 TiB"));
  EXPECT_THAT(mistake_after("factor: 2", "step: 1"), HasSubstr("limit of 2,000 runs"));
  EXPECT_THAT(refusal("steps: &s [{repeat: 2, steps: *s}]"), HasSubstr("limit"));
  EXPECT_THAT(refusal("steps: " + std::string(100'000, '[')), HasSubstr("nested too deeply"));
  EXPECT_THAT(refusal(std::string(2 * mebibyte, '#')), HasSubstr("at most 1 MiB"));
  EXPECT_EQ(experiment_from(nested(7, "10")).runs[0].cost.operations, 1e7);
}

TEST(ExperimentFile, WhatIsWrittenReadsBackWhateverTheText) {
  Experiment experiment = read_experiment(clean_file, "");
  for (const char* text : {"a: b", "null", "~", "# no", "*x", "{", "\"'", "- ü", "$a, b", "<b>"}) {
    experiment.name = text;
    experiment.description = std::string(text) + "\nsecond line";
    experiment.parameters[1].values = {text, "x"};
    experiment.steps[0].fields.set("size", text);
    EXPECT_EQ(read_experiment(write_experiment(experiment), ""), experiment) << text;
  }
}

TEST(ExperimentFile, AParameterMayUseOneAboveIt) {
  const auto experiment = experiment_from(
      "parameters: {total: [2M, 4M], chunk: {from: 1M, to: $total, factor: 2}}\n" + with_buffers("sync"));
  EXPECT_EQ(experiment.runs.size(), 5);
}

TEST(TypedValues, TakeValuesListsAndRanges) {
  const auto runs_with = [](const char* setting) {
    Experiment experiment = read_experiment(clean_file, "");
    apply_setting(experiment, setting);
    apply_setting(experiment, "KIND = pinned");
    std::vector<std::string> values;
    for (const PlannedRun& run : require_valid(experiment, "").runs) values.push_back(run.point[0].text());
    return values;
  };
  EXPECT_THAT(runs_with("chunk=4096"), ElementsAre("4 KiB"));
  for (const char* setting : {"chunk=1K,4K", "chunk=[1K, 4K]", "chunk=1K..4K,x4", "chunk=1 KiB … 4 KiB, ×4",
                              "chunk=1K to 4K +3K", "chunk={from: 1K, to: 5K, factor: 4}"}) {
    EXPECT_THAT(runs_with(setting), ElementsAre("1 KiB", "4 KiB")) << setting;
  }
  EXPECT_THAT(error_of([&] { runs_with("chunk=1,5 MiB"); }), HasSubstr("ambiguous"));
  EXPECT_THAT(error_of([&] { runs_with("chunk=1,000"); }), HasSubstr("ambiguous"));
  EXPECT_THAT(error_of([&] { runs_with("chnuk=1"); }), HasSubstr("Did you mean 'chunk'?"));
  EXPECT_THAT(error_of([&] { runs_with("chunk"); }), HasSubstr("NAME=VALUE"));
}

TEST(ExperimentFile, ACommaThatCouldBePartOfANumberIsRefusedEverywhere) {
  for (const std::string list : {"65,536", "1,048,576, 4,194,304", "16,384,32,768", "1,5 MiB", "4, 1,024",
                                 "1,00,000", "4096,65,536", "4096,16,384", "65,536,131072"}) {
    EXPECT_THAT(mistake_after("[pageable, pinned]", '[' + list + ']'), HasSubstr("is ambiguous")) << list;
    EXPECT_THAT(error_of([&] { split_list(list); }), HasSubstr("is ambiguous")) << list;
  }
  for (const auto& [list, count] :
       std::initializer_list<std::pair<std::string, int>>{{"1,2,4", 3},
                                                          {"65, 536", 2},
                                                          {"32,64,128", 3},
                                                          {"128,256,1024", 3},
                                                          {"1,5,10,50,100,500", 6},
                                                          {"1MiB,4MiB", 2},
                                                          {"128;256", 2}}) {
    EXPECT_EQ(split_list(list).size(), count) << list;
    if (list.find(';') == std::string::npos) {
      EXPECT_EQ(read_experiment("parameters: {a: [" + list + "]}", "").parameters.at(0).values.size(), count);
    }
  }
}

TEST(ExperimentFile, ASecondDocumentIsRefusedAndMergeKeysAreRead) {
  EXPECT_THAT(error_of([] { read_experiment(clean_file + "---\nname: Other\n", "f"); }),
              HasSubstr("f:14: A second YAML document"));
  EXPECT_EQ(experiment_from("---\n" + clean_file + "...\n---\n# nothing\n").runs.size(), 6);

  const Experiment merged = read_experiment(
      "buffers: {a: &a {memory: pinned, size: 1M}, b: &b {<<: *a, size: 2M}, c: &c {memory: device, numa: "
      "1},\n"
      "          d: {<<: [*b, *c]}}",
      "");
  const Fields& fields = merged.buffers.at(3).fields;
  EXPECT_THAT((std::array{fields.text("memory"), fields.text("size"), fields.text("numa")}),
              ElementsAre("pinned", "2M", "1"));
  EXPECT_THAT(error_of([] { read_experiment("buffers: {a: &a {<<: *a}}", ""); }), HasSubstr("into itself"));
}

}  // namespace
}  // namespace copyscope
