#include "engine/app/cli/reference.h"

#include <iostream>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "engine/app/use_cases/open.h"
#include "profiling/base/text.h"
#include "profiling/base/version.h"

namespace copyscope {
namespace {

std::vector<const CLI::App*> listed_commands(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* sub) { return !sub->get_group().empty(); });
}

std::vector<const CLI::Option*> flags_of(const CLI::App& command) {
  return command.get_options([](const CLI::Option* option) { return option->nonpositional(); });
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    if (letter == '-') {
      escaped += "\\-";
    } else if (letter == '\'') {
      escaped += "\\(aq";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string man_page(const CLI::App& app) {
  std::string page = fmt::format(R"(.TH COPYSCOPE 1 "" "Copyscope {}"
.SH NAME
copyscope \- see where CUDA transfer time goes, and what a fix would save
.SH SYNOPSIS
.B copyscope
[\fICOMMAND\fR [\fIOPTIONS\fR]]
.SH DESCRIPTION
.nf
{}
.fi
.SH COMMANDS
)",
                                 version(), roff(app.get_footer()));
  for (const CLI::App* command : listed_commands(app)) {
    page += fmt::format(".SS {}\n{}\n", command->get_name(), roff(command->get_description()));
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr()) continue;
      const bool has_value = option->nonpositional() && option->get_expected_min() > 0;
      page += fmt::format(".TP\n\\fB{}\\fI {}\\fR\n{}\n",
                          roff(option->get_name(option->get_positional(), option->nonpositional())),
                          has_value ? option->get_type_name() : "", roff(option->get_description()));
    }
  }
  return page + ".SH SEE ALSO\nThe manual is in share/doc/copyscope, beside the folder of this program.\n";
}

std::string lesson_words() {
  std::string words;
  for (const Lesson& lesson : lessons()) words += ' ' + lesson.name;
  for (const Lesson& exercise : exercises()) words += ' ' + exercise.name;
  return words;
}

constexpr const char* device_words = "auto sim";

/// Which of three spellings fits what follows the flag: nothing, one of `device_words`, or a file.
std::string after_flag(const CLI::Option& flag, fmt::format_string<const char* const&> device,
                       const char* file) {
  if (flag.get_name() == "--device") return fmt::format(device, device_words);
  return flag.get_expected_min() > 0 ? file : "";
}

bool takes_a_lesson(const CLI::App& command) {
  const bool takes_a_program = command.get_name() == "record" || command.get_name() == "boost";
  return !takes_a_program && flags_of(command).size() < command.get_options().size();
}

std::string bash_completion(const CLI::App& app) {
  std::string names;
  std::string cases;
  for (const CLI::App* command : listed_commands(app)) {
    names += ' ' + command->get_name();
    std::string flags;
    for (const CLI::Option* flag : flags_of(*command)) flags += ' ' + flag->get_name();
    cases += fmt::format("    {}) flags='{}'{} ;;\n", command->get_name(), flags,
                         takes_a_lesson(*command) ? " words=$lessons" : "");
  }
  return fmt::format(R"sh(_copyscope() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} flags='--help --version' words='' lessons='{}'
  case ${{COMP_WORDS[1]}} in
{}  esac
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
    --device) words='{}' ;;
    --) words=$(compgen -c -- "$word") ;;
    --json) ;;
    -*) words='' ;;
  esac
  ((COMP_CWORD > 1)) || words='{}'
  [[ $word != -* ]] || words=$flags
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word"; [[ $word == -* ]] || ((COMP_CWORD == 1)) || compgen -f -- "$word")
}}
complete -o filenames -F _copyscope copyscope
)sh",
                     lesson_words(), cases, device_words, names);
}

std::string zsh_completion(const CLI::App& app) {
  std::string names;
  std::string cases;
  for (const CLI::App* command : listed_commands(app)) {
    names += ' ' + shell_word(command->get_name() + ':' + command->get_description());
    cases += fmt::format("  {}) _arguments -S", command->get_name());
    for (const CLI::Option* flag : flags_of(*command))
      cases += ' ' + shell_word(fmt::format("*{}[{}]{}", flag->get_name(), flag->get_description(),
                                            after_flag(*flag, ":device:({})", ":value:_files")));
    cases += takes_a_lesson(*command) ? " '*:file:{_files; compadd $lessons}' ;;\n" : " '*:file:_files' ;;\n";
  }
  return fmt::format(R"(#compdef copyscope
local -a names=({}) lessons=({})
((CURRENT > 2)) || {{ _describe command names; return }}
shift words; ((CURRENT--))
case $words[1] in
{}esac
)",
                     names, lesson_words(), cases);
}

std::string fish_completion(const CLI::App& app) {
  std::string lines;
  for (const CLI::App* command : listed_commands(app)) {
    lines += fmt::format("complete -c copyscope -n __fish_use_subcommand -f -a {} -d {}\n",
                         command->get_name(), shell_word(command->get_description()));
    const std::string start =
        fmt::format("complete -c copyscope -n '__fish_seen_subcommand_from {}'", command->get_name());
    if (takes_a_lesson(*command)) lines += fmt::format("{} -a '{}'\n", start, lesson_words());
    for (const CLI::Option* flag : flags_of(*command))
      lines += fmt::format("{} -l {}{} -d {}\n", start, flag->get_lnames().front(),
                           after_flag(*flag, " -r -a '{}'", " -r"), shell_word(flag->get_description()));
  }
  return lines;
}

}  // namespace

void add_reference_command(CLI::App& app) {
  CLI::App* reference = app.add_subcommand("reference")->group("")->require_subcommand(1);
  for (const auto& [name, write] : {std::pair{"man", &man_page},
                                    {"bash", &bash_completion},
                                    {"zsh", &zsh_completion},
                                    {"fish", &fish_completion}})
    reference->add_subcommand(name)->callback([&app, text = write] { std::cout << text(app); });
}

}  // namespace copyscope
