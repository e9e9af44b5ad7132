// The Source tab, on a PyTorch trace whose calls come from two lines of one file.
#include <QTextBlock>

#include <fmt/core.h>

#include "engine/app/use_cases/advise.h"
#include "gui/panels/source_text.h"
#include "tests/gui/window_driver.h"

namespace copyscope {
namespace {

/// In each of ten steps, line 3 uploads for 3 ms, and line 6 downloads for 1 ms. Both are pageable.
std::string trace_with_lines(const std::string& file) {
  std::string events;
  int correlation = 0;
  for (int step = 0; step < 10; ++step) {
    for (const auto& [line, start, length, name] : {std::tuple{3, 0, 3000, "HtoD (Pageable -> Device)"},
                                                    {6, 3100, 1000, "DtoH (Device -> Pageable)"}}) {
      events += fmt::format(
          R"({{"ph":"X","cat":"python_function","name":"/home/someone/{0}({1}): f","pid":1,"tid":1,"ts":{2},"dur":{3}}},
             {{"ph":"X","cat":"cuda_runtime","name":"cudaMemcpy","pid":1,"tid":1,"ts":{4},"dur":{5},"args":{{"correlation":{6}}}}},
             {{"ph":"X","cat":"gpu_memcpy","name":"Memcpy {7}","pid":0,"tid":7,"ts":{8},"dur":{9},"args":{{"correlation":{6},"device":0,"stream":7,"bytes":{10}}}}},)",
          file, line, 4200 * step + start, length + 20, 4200 * step + start + 10, length, ++correlation, name,
          4200 * step + start + 20, length - 20, 8000 * length);
    }
  }
  events.pop_back();
  return R"({"traceEvents":[)" + events + "]}";
}

class SourceTab : public Window {
 protected:
  void open_trace(const std::string& file) {
    window.document().reset(open_file({scratch.write("trace.json", trace_with_lines(file))}),
                            QString::fromStdString(scratch / "trace.json"));
    choose("tab-source");
    settle();
  }
  SourceText* text() const { return dynamic_cast<SourceText*>(showing<QPlainTextEdit>("source-text")); }

  const std::string program = "import torch\r\n\r\nx = x.cuda()\r\n\r\n\r\ny = x.cpu()\r\n";
};

TEST_F(SourceTab, OpensOnTheWorstLineAndFollowsTheSelectionBothWays) {
  std::filesystem::create_directories(scratch / "src/deep");
  scratch.write("src/deep/train_it.py", program);
  open_trace("train_it.py");
  ASSERT_NE(text(), nullptr);
  EXPECT_EQ(text()->textCursor().block().text(), "x = x.cuda()");
  EXPECT_FALSE(window.selection().pick());
  const Trace& trace = window.selection().lanes()->trace;
  window.selection().go_to(trace.size() - 1);
  EXPECT_EQ(text()->current_line(), 6);
  for (int i = 0; i < 3; ++i) QTest::keyClick(text(), Qt::Key_Up);
  EXPECT_EQ(trace.event(window.selection().pick().value().item.event).duration(), 3 * millisecond);
}

TEST_F(SourceTab, AsksWhereAFileIsAndShowsNothingButSource) {
  open_trace("train_it.py");
  EXPECT_EQ(text(), nullptr);
  EXPECT_THAT(text_of("source-hint"), HasSubstr("no file of this name"));
  const Scratch elsewhere;
  std::filesystem::create_symlink(elsewhere.write("secret", "a key"), elsewhere / "link.py");
  for (const auto& [file, words] : {std::pair{elsewhere / "link.py", "does not look like source"},
                                    {elsewhere.write("short.py", "pass"), "shorter"},
                                    {elsewhere.write("train_it.py", program), "train_it.py"}}) {
    click("locate-source");
    name_file(file);
    settle();
    EXPECT_THAT(text_of("source-hint"), HasSubstr(words));
  }
  open_trace("train_it.py");
  EXPECT_NE(text(), nullptr) << "its folder is remembered";
  for (const char* site : {"../x.py:3", "/etc/x.py:3", "id_rsa:1", "x.py:0", "x.py"})
    EXPECT_FALSE(source_line_of(site)) << site;
}

TEST(FindingSites, AreNamedWithTheirShares) {
  const Scratch scratch;
  // With uploads on both lines, one fix is for both.
  const QString trace = QString::fromStdString(trace_with_lines("train_it.py"))
                            .replace("DtoH (Device -> Pageable)", "HtoD (Pageable -> Device)");
  Session session = open_results({scratch.write("trace.json", trace.toStdString())});
  const Finding finding = advise_all(session).begin()->second.findings.at(0);
  EXPECT_EQ(finding.rule, "pageable-memory");
  EXPECT_THAT(place_text(finding),
              testing::MatchesRegex(R"(train_it.py:3 in f \(7.%\) and train_it.py:6 in f \(2.%\))"));
}

}  // namespace
}  // namespace copyscope
