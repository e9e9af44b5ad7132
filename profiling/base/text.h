// Small helpers for names and messages. Text is UTF-8; letter case is that of ASCII.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace copyscope {

std::string lower(std::string_view text);
std::string capitalized(std::string text);
std::string_view trim(std::string_view text);

/// Names match whatever their letter case.
bool same_name(std::string_view a, std::string_view b);

/// As same_name, for our own words: "write-combined", "write_combined" and "Write Combined" are one.
bool same_word(std::string_view a, std::string_view b);

/// The characters in `text`, which is how many terminal columns it takes in most scripts.
std::size_t character_count(std::string_view text);

/// The text or, if it has more characters than this, its start and "…".
std::string shortened(std::string_view text, std::size_t longest);

/// `text` with control characters replaced, so that a file cannot send commands to a terminal.
std::string printable(std::string_view text);

/// `text` with each absolute path cut down to its last part.
std::string without_folders(std::string_view text);

/// A user's word in quotes, cut short if it is long.
std::string in_quotes(std::string_view text);

/// Broken at spaces into lines, each with its line end. By default they fit a terminal. An indented line is a
/// command, and stays whole.
std::string wrapped(std::string_view text, std::size_t width = 100);

/// Quoted if a shell would take it for anything but one plain word.
std::string shell_word(std::string_view text);

/// "a, b or c".
std::string join_words(const std::vector<std::string>& words, std::string_view last = "or");

/// "1 run", "1,200 runs".
std::string counted(std::int64_t count, std::string_view one, std::string_view many = {});

/// A sentence that helps someone who wrote `wrong`: the nearest of `known`, or else all of them.
std::string suggestion(std::string_view wrong, const std::vector<std::string>& known);

}  // namespace copyscope
