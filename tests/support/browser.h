// A real Chromium, driven through its DevTools protocol over a pipe.
#pragma once

#include <array>
#include <csignal>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"

namespace copyscope {

class Browser {
 public:
  static bool is_installed() { return std::system("command -v chromium >/dev/null") == 0; }

  Browser() {
    std::array<int, 2> commands{};
    std::array<int, 2> replies{};
    if (pipe2(commands.data(), O_CLOEXEC) != 0 || pipe2(replies.data(), O_CLOEXEC) != 0)
      throw std::runtime_error("no pipe");
    std::vector<std::string> words{"chromium",
                                   "--headless",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--remote-debugging-pipe",
                                   "--user-data-dir=" + (home_ / "profile")};
    if (geteuid() == 0) words.emplace_back("--no-sandbox");
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    // Chromium reads from 3 and writes to 4, either of which may be one of our own ends.
    constexpr int spare = 100;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (const auto& [from, to] :
         {std::pair{commands[0], spare}, {replies[1], spare + 1}, {spare, 3}, {spare + 1, 4}})
      posix_spawn_file_actions_adddup2(&files, from, to);
    for (const int output : {1, 2})
      posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
    const int failure = posix_spawnp(&process_, "chromium", &files, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    close(commands[0]);
    close(replies[1]);
    to_ = commands[1];
    from_ = replies[0];
    if (failure != 0) throw std::runtime_error("Chromium did not start");
    const std::string tab = call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
    session_ = call("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}})["sessionId"];
    for (const char* domain : {"Runtime.enable", "Log.enable", "Network.enable"}) call(domain);
  }

  ~Browser() {
    // It ends when its pipe does.
    close(to_);
    close(from_);
    waitpid(process_, nullptr, 0);
  }
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  void open(const std::string& file, int width) {
    call("Emulation.setDeviceMetricsOverride",
         {{"width", width}, {"height", 900}, {"deviceScaleFactor", 1}, {"mobile", false}});
    call("Page.navigate", {{"url", "file://" + file}});
    wait_for(
        "document.readyState == 'complete' && document.querySelector('.run:not([hidden]) .sheet "
        "img')?.complete");
  }

  nlohmann::json value_of(const std::string& script) {
    const nlohmann::json result =
        call("Runtime.evaluate", {{"expression", script}, {"returnByValue", true}, {"awaitPromise", true}});
    if (result.contains("exceptionDetails")) throw std::runtime_error(script + ": " + result.dump());
    return result["result"].value("value", nlohmann::json());
  }

  void wait_for(const std::string& condition) {
    for (int tries = 0; value_of("Boolean(" + condition + ")") != true; ++tries) {
      if (tries > 3000) throw std::runtime_error("waited in vain for " + condition);
      usleep(20'000);
    }
  }

  void press(const std::string& key) {
    for (const char* type : {"keyDown", "keyUp"})
      call("Input.dispatchKeyEvent", {{"type", type}, {"key", key}});
  }
  void point_at(double x, double y) {
    call("Input.dispatchMouseEvent", {{"type", "mouseMoved"}, {"x", x}, {"y", y}});
  }

  /// Every exception, message of the browser's own, and request for anything but the page and its own
  /// pictures.
  const std::vector<std::string>& complaints() const { return complaints_; }

 private:
  nlohmann::json call(const char* method, const nlohmann::json& parameters = nlohmann::json::object()) {
    nlohmann::json command{{"id", ++calls_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) command["sessionId"] = session_;
    const std::string text = command.dump() + '\0';
    if (write(to_, text.data(), text.size()) != std::ssize(text))
      throw std::runtime_error("Chromium is gone");
    for (;;) {
      const nlohmann::json message = next_message();
      if (message.value("id", 0) == calls_) return message.at("result");
      const std::string event = message.value("method", "");
      const std::string url =
          event == "Network.requestWillBeSent" ? message["params"]["request"].value("url", "") : "file:";
      if (event == "Runtime.exceptionThrown" || event == "Log.entryAdded" ||
          !(url.starts_with("file:") || url.starts_with("blob:") || url.starts_with("data:")))
        complaints_.push_back(message.dump());
    }
  }

  nlohmann::json next_message() {
    constexpr int patience = 120'000;
    while (unread_.find('\0') == std::string::npos) {
      std::array<char, 65536> bytes{};
      pollfd ready{from_, POLLIN, 0};
      const ssize_t count = poll(&ready, 1, patience) == 1 ? read(from_, bytes.data(), bytes.size()) : 0;
      if (count <= 0) throw std::runtime_error("Chromium does not answer");
      unread_.append(bytes.data(), count);
    }
    const std::string text = unread_.substr(0, unread_.find('\0'));
    unread_.erase(0, text.size() + 1);
    return nlohmann::json::parse(text);
  }

  Scratch home_;
  pid_t process_ = 0;
  int to_ = -1;
  int from_ = -1;
  int calls_ = 0;
  std::string session_;
  std::string unread_;
  std::vector<std::string> complaints_;
};

}  // namespace copyscope
