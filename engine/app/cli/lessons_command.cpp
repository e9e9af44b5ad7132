#include <iostream>

#include "engine/app/cli/commands.h"
#include "engine/app/report/text_table.h"
#include "engine/app/use_cases/open.h"
#include "engine/experiment/protocol/json.h"

namespace copyscope {

int lessons_command(const bool& json) {
  nlohmann::ordered_json listed;
  std::vector<TextRow> rows;
  for (const auto& [key, list] : {std::pair{"lessons", lessons()}, {"exercises", exercises()}}) {
    for (const auto& [name, experiment] : list) {
      listed[key].push_back(
          {{"name", name}, {"title", experiment.name}, {"question", experiment.description}});
      rows.push_back({name, experiment.name});
    }
  }
  std::cout << (json ? json_text(listed, 2)
                     : format_table(rows, "ll") +
                           "\nSee one with `copyscope report NAME` or `copyscope open NAME`; repeat it with "
                           "`copyscope run NAME`.")
            << '\n';
  return 0;
}

}  // namespace copyscope
