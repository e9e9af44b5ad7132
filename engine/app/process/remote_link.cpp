#include "engine/app/process/remote_link.h"

#include <fmt/core.h>
#include <wordexp.h>

#include "engine/app/process/portable_archive.h"
#include "engine/experiment/protocol/json.h"
#include "profiling/base/files.h"
#include "profiling/base/text.h"
#include "profiling/base/version.h"

namespace copyscope {
namespace {

/// The other end gives a sign of life each second, so a few seconds of silence must be borne whatever
/// --timeout says.
constexpr Nanoseconds least_patience = 3 * second;
constexpr Nanoseconds default_patience = 60 * second;

/// The exit code with which the finding script says that its input is a terminal.
constexpr int made_a_terminal = 117;
// What the scripts say to us, each as a line of their standard error. The processor's name follows the first.
constexpr std::string_view not_installed = "Copyscope was not found on this ";
constexpr std::string_view ready_for_archive = "Ready for the archive";

/// The launcher works, and there is no Copyscope behind it.
struct NotInstalled : std::exception {
  explicit NotInstalled(std::string_view name) : processor(name) {}
  std::string processor;  ///< As `uname -m` names it there.
};

/// One line, so that the shell has read all of its input when it hands that over. A terminal would garble
/// blocks, unless it is for output only and changes nothing, like the one that `srun -u` makes.
std::string finding_script() {
  return fmt::format(
      R"(if [ -t 0 ] || {{ [ -t 1 ] && ! stty -opost <&1; }}; then exit {}; fi; )"
      R"(if [ -n "$COPYSCOPE_PROGRAM" ]; then set -- "$COPYSCOPE_PROGRAM"; )"
      R"([ -f "$1" ] || {{ echo "COPYSCOPE_PROGRAM=$1 is not a program there." >&2; exit 127; }}; else )"
      R"sh(set -- "$(command -v copyscope)" ~/.local/bin/copyscope ~/copyscope/bin/copyscope {}; fi; )sh"
      R"sh(for each; do [ -f "$each" ] && exec "$each" serve; done; echo "{}$(uname -m)" >&2; exit 127)sh"
      "\n",
      made_a_terminal, shell_word(sibling_program("copyscope").string()), not_installed);
}

/// Unpacks the next `size` bytes of its input. They get the name ~/copyscope only once they are whole and the
/// program in them runs, so a failure leaves nothing behind. Nothing that is there is replaced.
std::string installing_script(std::size_t size) {
  return fmt::format(
      R"(if [ -e ~/copyscope ]; then echo "$HOME/copyscope exists, and is not Copyscope." >&2; exit 1; fi; )"
      R"(new=$(mktemp -d ~/.copyscope-XXXXXX) || exit; trap 'rm -rf "$new"' EXIT; trap 'exit 1' HUP TERM PIPE; )"
      R"(echo '{}' >&2; head -c {} | tar -xzf - -C "$new" --strip-components=1 --no-same-owner || exit; )"
      R"(found=$("$new/bin/copyscope" --version) || exit; )"
      R"([ "$found" = 'copyscope {}' ] || {{ echo "The archive is of $found." >&2; exit 1; }}; )"
      R"(mv -T "$new" ~/copyscope || exit; trap - HUP TERM PIPE; exec ~/copyscope/bin/copyscope serve)"
      "\n",
      ready_for_archive, size, version());
}

std::string how_to_install() {
  return fmt::format(
      "To install it there, copy the portable archive over (resources/packaging/archive.sh makes it), "
      "and run:\n"
      "  mkdir -p ~/copyscope && tar -xf copyscope-{}-linux-*.tar.gz -C ~/copyscope --strip-components=1\n"
      "For another place, end the launcher with: env COPYSCOPE_PROGRAM=FOLDER/bin/copyscope",
      version());
}

/// The archive for a machine that has no Copyscope. Throws Unreachable unless there is one and the user
/// agrees.
std::string archive_with_consent(const Launcher& launcher, const std::string& processor,
                                 const std::stop_token& stop) try {
  const std::string lack = in_quotes(launcher.command) + " reaches a machine that has no Copyscope.";
  const std::optional<std::filesystem::path> archive = find_portable_archive(processor);
  if (!archive) {
    throw run_failed(fmt::format(
        "{} {}\nOr name the archive for {} in COPYSCOPE_ARCHIVE, and Copyscope offers to copy it.", lack,
        how_to_install(), processor));
  }
  const std::string question = fmt::format("{} Copy {} to ~/copyscope there?", lack, archive->string());
  if (launcher.may_install && launcher.may_install(question, stop))
    return read_portable_archive(*archive, stop);
  if (stop.stop_requested()) throw Stopped();
  throw run_failed(
      fmt::format("{} To copy it to ~/copyscope there, run:\n  copyscope doctor --install --via {}", lack,
                  shell_word(launcher.command)));
} catch (const Error& error) {
  // Any other error would be taken for a machine that has no GPU, and the run would be simulated.
  throw Unreachable(error.what());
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

nlohmann::json RemoteLink::greet(const Launcher& launcher, const std::string& script, std::string_view upload,
                                 std::optional<Nanoseconds> timeout, const std::stop_token& stop) {
  std::vector<std::string> words = launcher_words(launcher.command);
  const std::string name = words.front();
  if (name.find('/') == std::string::npos) words.front() = find_program(name);
  if (words.front().empty())
    throw Unreachable(fmt::format("The launcher {} is not on this machine's PATH.{}", in_quotes(name),
                                  words.size() == 1 ? " If it is a host, write \"ssh " + name + "\"." : ""));
  words.emplace_back("/bin/sh");
  std::string shown;
  const auto show = [&](std::string_view line) {
    if (launcher.on_waiting && line != shown) launcher.on_waiting(shown = line);
  };
  bool ready = false;
  std::size_t sent = 0;
  const auto meanwhile = [&] {
    ChildProcess& process = stream_->process();
    const std::string_view said = process.last_errors();
    const std::string_view line = trim(said.substr(said.rfind('\n') + 1));
    // A shell reads ahead, and would swallow what was sent before it has started the script.
    ready = ready || (!upload.empty() && said.find(ready_for_archive) != std::string_view::npos);
    if (!ready && line.find(not_installed) == std::string_view::npos) show(line);
    if (!ready || sent == upload.size() || !process.has_sent_all()) return;
    // Progress goes by quarters, since each change is a line of output.
    show(fmt::format("Copying {}: {}%", format_size(std::ssize(upload)), 4 * sent / upload.size() * 25));
    const std::string_view piece = upload.substr(sent, std::size_t{1} << 16U);
    process.send(piece);
    sent += piece.size();
  };
  stream_.reset();
  try {
    stream_.emplace(words, ChildProcess::Role::Launcher, "The launcher");
    stream_->process().send(script);
    return parse_json(stream_->next(timeout.value_or(INT64_MAX), stop, meanwhile).payload).at("hello");
  } catch (const nlohmann::json::exception&) {
    return nullptr;
  } catch (const Error& error) {
    if (!upload.empty())
      throw Unreachable(fmt::format("Copyscope could not be installed there. {}", error.what()));
    // A launcher may add lines of its own after the script's, as srun does for a task that failed.
    const std::string_view said = stream_ ? stream_->process().last_errors() : "";
    if (const std::size_t at = said.rfind(not_installed); at != std::string_view::npos) {
      const std::string_view rest = said.substr(at + not_installed.size());
      throw NotInstalled(trim(rest.substr(0, rest.find('\n'))));
    }
    if (std::string_view(error.what()).find(fmt::format("code {}", made_a_terminal)) !=
        std::string_view::npos)
      throw Unreachable("The launcher made a terminal, which would garble the data: leave out -t or --pty.");
    throw Unreachable(fmt::format("{}\nCheck that this works: {} hostname", error.what(), launcher.command));
  }
}

RemoteLink::RemoteLink(const Launcher& launcher, std::optional<Nanoseconds> timeout,
                       const std::stop_token& stop)
    : patience_(std::max(timeout.value_or(default_patience), least_patience)) {
  nlohmann::json hello;
  try {
    hello = greet(launcher, finding_script(), {}, timeout, stop);
  } catch (const NotInstalled& lack) {
    const std::string archive = archive_with_consent(launcher, lack.processor, stop);
    hello = greet(launcher, installing_script(archive.size()), archive, timeout, stop);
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
