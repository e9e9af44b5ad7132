// The exported web page, in a real browser.
#include "engine/app/use_cases/open.h"
#include "engine/experiment/format/yaml.h"
#include "tests/support/browser.h"
#include "tests/support/command.h"

namespace copyscope {
namespace {

class WebPage : public Command {
 protected:
  void SetUp() override {
    if (!Browser::is_installed()) GTEST_SKIP() << "There is no chromium on the PATH";
    browser.emplace();
  }
  void TearDown() override {
    if (browser) {
      EXPECT_THAT(browser->complaints(), IsEmpty());
    }
  }

  void open(const std::string& source, int width = 1280) {
    ASSERT_EQ(copyscope("export " + source + " -o page.html"), 0) << err;
    browser->open(scratch / "page.html", width);
  }
  /// Of the run on show.
  static std::string part(const std::string& selector) {
    return "document.querySelector('.run:not([hidden]) " + selector + "')";
  }
  std::string words_in(const std::string& selector) {
    return browser->value_of(part(selector) + ".innerText");
  }
  std::string visible_words() { return browser->value_of("document.body.innerText"); }

  std::optional<Browser> browser;
};

TEST_F(WebPage, ShowsALessonAndChoosesARunByItsParameters) {
  open("overlap");
  EXPECT_THAT(visible_words(),
              AllOf(HasSubstr("Can they run at the same time"), HasSubstr("Measured on NVIDIA H200"),
                    HasSubstr("take turns"), HasSubstr("Findings")));
  browser->wait_for(
      "[...document.querySelectorAll('.picture')].every((each) => each.querySelector('img')?.naturalWidth > "
      "0)");
  browser->value_of(
      "const list = document.querySelector('select[name=streams]'); list.value = '4'; list.dispatchEvent(new "
      "Event('change'))");
  browser->wait_for(part(".sheet img") + "?.naturalWidth > 0");
  EXPECT_EQ(words_in(".muted"), "16 MiB × 4 streams");
  EXPECT_THAT(browser->value_of(part(".code") + ".textContent").get<std::string>(),
              HasSubstr("cudaMemcpyAsync"));
}

TEST_F(WebPage, GivesDetailsZoomsAndPansByKeysAndByPointer) {
  open("overlap");
  browser->value_of(part(".scroller") + ".focus()");
  for (int i = 0; i < 9 && !words_in(".tip").starts_with("Upload"); ++i) browser->press("ArrowDown");
  EXPECT_THAT(words_in(".tip"), AllOf(HasSubstr("chunk 0"), HasSubstr("16 MiB"), HasSubstr("GB/s")));
  browser->press(".");
  EXPECT_THAT(words_in(".tip"), HasSubstr("chunk 1"));

  const nlohmann::json box = browser->value_of(part(".outline") + ".getBoundingClientRect().toJSON()");
  browser->press("Escape");
  EXPECT_EQ(browser->value_of(part(".tip") + ".hidden"), true);
  browser->point_at(box["x"].get<double>() + 3, box["y"].get<double>() + 3);
  browser->wait_for("!" + part(".tip") + ".hidden");
  EXPECT_THAT(words_in(".tip"), HasSubstr("chunk 1"));

  const int fitted = browser->value_of(part(".scroller") + ".scrollWidth");
  browser->press("+");
  EXPECT_GT(browser->value_of(part(".scroller") + ".scrollWidth"), 2 * fitted);
  const double middle = browser->value_of(part(".scroller") + ".scrollLeft");
  EXPECT_GT(middle, fitted / 2);
  browser->press("ArrowRight");
  EXPECT_GT(browser->value_of(part(".scroller") + ".scrollLeft"), middle);
}

TEST_F(WebPage, FitsAPhoneAndOpensAProgramOnItsIteration) {
  open("'" + source_file("tests/data/planted/frames-slow.copyscope").string() + "'", 360);
  EXPECT_LE(browser->value_of("document.documentElement.scrollWidth"), 360);
  EXPECT_LE(browser->value_of(part(".scroller") + ".scrollWidth"), 360);
  EXPECT_EQ(browser->value_of(part(".controls select") + ".value"), "A typical iteration");
  browser->value_of(part("[data-place]") + ".click()");
  browser->wait_for(part(".controls select") + ".value == " + part("h4") + ".textContent");
}

TEST_F(WebPage, UsersTextStaysText) {
  const std::string text = R"(</script><img src=x onerror="window.bad=1">'&%1)";
  Session session = open_lesson("both-directions").session;
  Experiment experiment = read_experiment(session.experiment, "");
  experiment.name = experiment.description = experiment.explanation = session.sweeps[0].name = text;
  session.experiment = session.sweeps[0].experiment = write_experiment(experiment);
  copyscope::Run& run = session.sweeps[0].runs[0];
  run.name = run.parameters[0].word = text;
  run.markup = {.notes = {{.text = text}}, .views = {{.name = text, .time = {0, 1000}, .caption = text}}};
  save_session(session, scratch / "odd.copyscope");
  open("odd.copyscope");
  EXPECT_EQ(browser->value_of("document.title"), text);
  EXPECT_EQ(browser->value_of("document.querySelector('.chooser select').value"), text);
  EXPECT_THAT(words_in("ul:not(.figures)"), HasSubstr(text));
  browser->wait_for("document.querySelector('figure img')?.naturalWidth > 0");
  EXPECT_EQ(browser->value_of("document.querySelectorAll('[onerror]').length + (window.bad ?? 0)"), 0);
}

TEST_F(WebPage, AnExerciseShowsItsAnswerOnlyOnRequest) {
  open("exercise-round-trip");
  EXPECT_THAT(visible_words(),
              AllOf(HasSubstr("Reach 4.00 ms"), HasSubstr("Not yet"), HasSubstr("Simulated"),
                    Not(HasSubstr("before the loop")), Not(HasSubstr("take turns")), Not(HasSubstr("save"))));
  browser->value_of("for (const each of document.querySelectorAll('summary')) each.click()");
  EXPECT_THAT(visible_words(), HasSubstr("before the loop"));
}

TEST_F(Command, TheLargestLessonsPagesAreUnderThreeMegabytesAndSpareOtherPages) {
  for (const std::string lesson : {"chunk-size", "box"}) {
    ASSERT_EQ(copyscope("export " + lesson + " -o page.html"), 0) << err;
    EXPECT_LT(file_text(scratch / "page.html").size(), 3'000'000) << lesson;
  }
  scratch.write("mine.html", "<!doctype html><p>Mine");
  EXPECT_EQ(copyscope("export box -o mine.html"), 2);
  EXPECT_EQ(file_text(scratch / "mine.html"), "<!doctype html><p>Mine");
}

}  // namespace
}  // namespace copyscope
