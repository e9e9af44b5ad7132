// What the tests of findings share.
#pragma once

#include "engine/app/use_cases/advise.h"
#include "engine/app/use_cases/open.h"
#include "engine/prediction/model/simulator.h"
#include "tests/support/support.h"

namespace copyscope {

inline Advisor advisor_of(const std::string& file, const std::string& range = "", int number = 1) {
  const Session session = open_results({file});
  const Run& run = session.run(session.find_run(number));
  return advise(session.sweeps.front(), run, structure_of(run, {range}));
}

inline std::string planted(const std::string& name) {
  return source_file("tests/data/planted/" + name + ".copyscope");
}

inline const DeviceProfile& h200() {
  static const DeviceProfile profile = load_profile("h200");
  return profile;
}

/// Of a made trace, as if it were a program's on an H200 with no tracer.
inline Advisor advisor_of_trace(Trace trace, const Subject& subject = {}, const Answers& answers = {}) {
  return {std::make_shared<const Structure>(std::make_shared<const Trace>(std::move(trace)), subject),
          {.profile = h200(), .simulated = true, .answers = answers}};
}

inline std::vector<std::string> rules_in(const Advisor& advisor) {
  std::vector<std::string> found;
  std::ranges::transform(advisor.advice().findings, std::back_inserter(found), &Finding::rule);
  return found;
}

}  // namespace copyscope
