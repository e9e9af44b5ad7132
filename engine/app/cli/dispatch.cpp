#include <iostream>
#include <span>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/options.h"
#include "engine/app/cli/reference.h"
#include "engine/app/use_cases/serve.h"
#include "profiling/base/error.h"
#include "profiling/base/text.h"
#include "profiling/base/version.h"

namespace copyscope {
namespace {

constexpr const char* main_footer =
    R"(With no command, the window opens. `copyscope COMMAND --help` tells more.

Examples:
  copyscope record -o mine.copyscope -- ./my_program
  copyscope report mine.copyscope
  copyscope run overlap -o mine.copyscope
  copyscope run pipeline.yaml --set chunk=1MiB,4MiB --set streams=4 --json
  copyscope export mine.copyscope -o timeline.png --view timeline --run 3

Exit codes: 0 done; 1 a run failed, its data was wrong, or an exercise's target was not met;
2 bad input or usage; 3 the device asked for is unavailable.)";

/// CLI11 would only say that the word was not expected.
void require_known_command(const CLI::App& app, std::string_view word) {
  std::vector<std::string> names;
  for (const CLI::App* sub : app.get_subcommands({})) names.push_back(sub->get_name());
  if (word.starts_with('-') || std::ranges::find(names, word) != names.end()) return;
  std::erase_if(names,
                [&](const std::string& name) { return app.get_subcommand(name)->get_group().empty(); });
  const std::string advice = word.find('.') == std::string_view::npos
                                 ? suggestion(word, names)
                                 : fmt::format("To see that file, use: copyscope open {}", word);
  throw bad_input(fmt::format("{} is not a command. {}", in_quotes(word), advice));
}

}  // namespace

int dispatch(int argc, const char* const* argv) {
  int code = 0;
  try {
    CLI::App app("Copyscope shows where CUDA transfer time goes.", "copyscope");
    app.set_version_flag("--version", fmt::format("copyscope {}", version()));
    app.footer(main_footer);
    app.require_subcommand(0, 1);
    std::vector<std::string> program;
    add_commands(app, code, program);
    // These are for other programs, and are not listed.
    app.add_subcommand("serve")->group("")->callback(serve);
    add_reference_command(app);
    if (argc > 1) require_known_command(app, argv[1]);
    try {
      // CLI11 would read a list into a program's argument such as "[1,2]", so it never sees them.
      const std::span words(argv, argc);
      const std::string_view command = argc > 1 ? words[1] : "";
      const auto divide = command == "record" || command == "boost" || command == "try"
                              ? std::ranges::find(words, std::string_view("--"))
                              : words.end();
      if (divide != words.end()) program.assign(divide + 1, words.end());
      app.parse(static_cast<int>(divide - words.begin()), argv);
      if (app.get_subcommands().empty()) code = open_command({});
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : static_cast<int>(Failure::BadInput);
    }
    if (!std::cout.flush()) throw run_failed("The results could not be written to standard output.");
    return code;
  } catch (const Error& error) {
    std::cerr << printable(error.what()) << '\n';
    return static_cast<int>(error.failure());
  } catch (const Stopped&) {
    std::cerr << "Stopped.\n";
    return static_cast<int>(Failure::RunFailed);
  } catch (const std::bad_alloc&) {
    std::cerr << "The input is too large for the memory that Copyscope may use here.\n";
    return static_cast<int>(Failure::BadInput);
  } catch (const std::exception& error) {
    std::cerr << "Copyscope gave up: " << printable(error.what()) << '\n';
    return static_cast<int>(Failure::RunFailed);
  }
}

}  // namespace copyscope
