#include <iostream>

#include "engine/app/cli/commands.h"
#include "engine/app/cli/terminal.h"
#include "engine/app/report/text_table.h"
#include "engine/app/use_cases/doctor.h"
#include "profiling/base/interrupts.h"
#include "profiling/base/text.h"

namespace copyscope {

namespace {

Checkup check_with_progress(const DoctorOptions& options) {
  const InterruptGuard interrupt;
  const ProgressBar bar(0);
  return check_machine(options.device, worker_options(options.reach), interrupt.token(),
                       [&](double done) { bar.show_share(done, "Measuring the link"); });
}

}  // namespace

int doctor_command(const DoctorOptions& options) {
  const Checkup checkup = check_with_progress(options);
  std::vector<TextRow> rows;
  rows.reserve(checkup.facts.size());
  for (const Fact& fact : checkup.facts) rows.push_back({fact.label, fact.value});
  std::string text = rows.empty() ? "" : format_table(rows, "ll") + '\n';
  for (const std::string& sentence : checkup.advice) text += wrapped(sentence);
  std::cout << printable(text);
  return checkup.usable ? 0 : static_cast<int>(Failure::DeviceUnavailable);
}

}  // namespace copyscope
