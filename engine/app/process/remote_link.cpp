#include "engine/app/process/remote_link.h"

#include <fmt/core.h>
#include <wordexp.h>

#include "engine/experiment/protocol/json.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/base/version.h"

namespace copyscope {
namespace {

constexpr int made_a_terminal = 117;
constexpr std::string_view not_installed = "Copyscope was not found";

/// One line, so that the shell has read all of its input when it hands that over. A terminal would garble
/// blocks, unless it is for output only and changes nothing, like the one that `srun -u` makes.
std::string finding_script() {
  return fmt::format(
      R"(if [ -t 0 ] || {{ [ -t 1 ] && ! stty -opost <&1; }}; then exit {}; fi; )"
      R"(if [ -n "$COPYSCOPE_PROGRAM" ]; then set -- "$COPYSCOPE_PROGRAM"; )"
      R"([ -f "$1" ] || {{ echo "COPYSCOPE_PROGRAM=$1 is not a program there." >&2; exit 127; }}; else )"
      R"sh(set -- "$(command -v copyscope)" ~/.local/bin/copyscope ~/copyscope/bin/copyscope {}; fi; )sh"
      R"(for each; do [ -f "$each" ] && exec "$each" serve; done; echo '{}' >&2; exit 127)"
      "\n",
      made_a_terminal, shell_word(sibling_program("copyscope").string()), not_installed);
}

std::string how_to_install() {
  return fmt::format(
      "To install it there, copy the portable archive over (`cpack -G TGZ` in the build folder makes it), "
      "and run:\n"
      "  mkdir -p ~/copyscope && tar -xf copyscope-{}-linux-*.tar.gz -C ~/copyscope --strip-components=1\n"
      "For another place, end the launcher with: env COPYSCOPE_PROGRAM=FOLDER/bin/copyscope",
      version());
}

}  // namespace

std::vector<std::string> launcher_words(const std::string& command) {
  wordexp_t found{};
  if (wordexp(command.c_str(), &found, WRDE_NOCMD) != 0)
    throw bad_input(
        fmt::format("{} is not one plain command. Close its quotes, and put any pipe or list in a script.",
                    in_quotes(command)));
  std::vector<std::string> words(found.we_wordv, found.we_wordv + found.we_wordc);
  wordfree(&found);
  if (words.empty()) throw bad_input("The launcher is empty. Give a command such as: ssh HOST");
  if (words == std::vector<std::string>{"ssh"})
    throw bad_input("The launcher needs a host, and quotes around it all: \"ssh HOST\".");
  return words;
}

RemoteLink::RemoteLink(const Launcher& launcher, std::optional<Nanoseconds> timeout,
                       const std::stop_token& stop)
    : patience_(std::max(timeout.value_or(60 * second), 3 * second)) {
  std::vector<std::string> words = launcher_words(launcher.command);
  const std::string name = words.front();
  if (name.find('/') == std::string::npos) words.front() = find_program(name);
  if (words.front().empty())
    throw Unreachable(fmt::format("The launcher {} is not on this machine's PATH.{}", in_quotes(name),
                                  words.size() == 1 ? " If it is a host, write \"ssh " + name + "\"." : ""));
  words.emplace_back("/bin/sh");
  std::string shown;
  const auto show_waiting = [&] {
    const std::string_view said = stream_->process().last_errors();
    const std::string_view line = trim(said.substr(said.rfind('\n') + 1));
    if (launcher.on_waiting && line != shown && line != not_installed) launcher.on_waiting(shown = line);
  };
  nlohmann::json hello;
  try {
    stream_.emplace(words, ChildProcess::Role::Launcher, "The launcher");
    stream_->process().send(finding_script());
    hello = parse_json(stream_->next(timeout.value_or(INT64_MAX), stop, show_waiting).payload).at("hello");
  } catch (const nlohmann::json::exception&) {
    hello = nullptr;
  } catch (const Error& error) {
    if (stream_ && stream_->process().last_errors().ends_with(not_installed))
      throw Unreachable(fmt::format("{} reaches a machine that has no Copyscope. {}",
                                    in_quotes(launcher.command), how_to_install()));
    if (std::string_view(error.what()).find(fmt::format("code {}", made_a_terminal)) !=
        std::string_view::npos)
      throw Unreachable("The launcher made a terminal, which would garble the data: leave out -t or --pty.");
    throw Unreachable(fmt::format("{}\nCheck that this works: {} hostname", error.what(), launcher.command));
  }
  const auto text = [&](const char* key) {
    return hello.is_object() && hello[key].is_string() ? hello[key].get<std::string>() : "unknown";
  };
  if (text("version") == version() && hello["protocol"] == remote_protocol) {
    if (launcher.on_waiting) launcher.on_waiting("Connected to " + text("host") + '.');
    return;
  }
  throw Unreachable(fmt::format(
      "{} reaches another version of Copyscope: {} is {}, and this is {}. Both must be the same. {}",
      in_quotes(launcher.command), text("program"), text("version"), version(), how_to_install()));
}

void RemoteLink::tell(const nlohmann::json& request) {
  stream_->process().send(json_text(request) + '\n');
}

nlohmann::json RemoteLink::ask(const nlohmann::json& request, const std::stop_token& stop,
                               const Listener& listener) {
  tell(request);
  session_.clear();
  try {
    for (;;) {
      const Block block = stream_->next(patience_, stop, listener.meanwhile);
      if (block.type == BlockType::Session) session_ += block.payload;
      if (block.type == BlockType::Output && listener.on_output && !block.payload.empty())
        listener.on_output(block.payload.front(), std::string_view(block.payload).substr(1));
      if (block.type != BlockType::Message) continue;
      const nlohmann::json message = parse_json(block.payload);
      if (message.contains("done")) return message["done"];
      if (message.contains("failed"))
        throw Error(static_cast<Failure>(std::clamp(message["failed"].at("code").get<int>(), 1, 3)),
                    message["failed"].at("message"));
      if (message.contains("hello"))
        throw WorkerLost("", "The launcher started several tasks. Ask it for one, as with srun -n 1.");
      if (message.contains("activity") && listener.on_activity)
        listener.on_activity(message["activity"].get<std::string>());
    }
  } catch (const WorkerLost& error) {
    throw WorkerLost("connection-lost", std::string("The connection was lost. ") + error.what());
  } catch (const nlohmann::json::exception& error) {
    throw WorkerLost("connection-lost",
                     std::string("The other machine's answer cannot be read: ") + error.what());
  }
}

}  // namespace copyscope
