#include "engine/app/session/slides.h"

#include <algorithm>

namespace copyscope {

std::vector<SlideIndex> slides_of(const Session& session) {
  std::vector<SlideIndex> slides;
  for (std::size_t sweep = 0; sweep < session.sweeps.size(); ++sweep) {
    for (std::size_t run = 0; run < session.sweeps[sweep].runs.size(); ++run) {
      const Run& own = session.run({sweep, run});
      for (std::size_t view = 0; own.trace && view < own.markup.views.size(); ++view)
        slides.push_back({{sweep, run}, view});
    }
  }
  std::ranges::stable_sort(slides, {}, [&](SlideIndex each) { return slide_at(session, each).position; });
  return slides;
}

const NamedView& slide_at(const Session& session, SlideIndex index) {
  return session.run(index.run).markup.views.at(index.view);
}

std::optional<RunIndex> compared_on(const Session& session, SlideIndex index) {
  const NamedView& slide = slide_at(session, index);
  for (std::size_t sweep = 0; sweep < session.sweeps.size(); ++sweep) {
    if (slide.compared_in.empty() ? sweep != index.run.sweep
                                  : session.sweeps[sweep].key() != slide.compared_in)
      continue;
    if (const std::optional<std::size_t> run = session.sweeps[sweep].run_called(slide.compared);
        run && session.run({sweep, *run}).trace)
      return RunIndex{sweep, *run};
  }
  return std::nullopt;
}

double position_before(const Session& session, std::size_t place) {
  const std::vector<SlideIndex> slides = slides_of(session);
  const auto position = [&](std::size_t at) { return slide_at(session, slides[at]).position; };
  if (slides.empty()) return 1;
  if (place >= slides.size()) return position(slides.size() - 1) + 1;
  return place == 0 ? position(0) - 1 : (position(place - 1) + position(place)) / 2;
}

}  // namespace copyscope
