#include "gui/export/slide_deck.h"

#include <fmt/core.h>

namespace copyscope {

SlideDeck::SlideDeck(Session whole, Options options)
    : Publication(std::move(whole)), options_(std::move(options)), pdf_(session().sweeps.at(0).name) {
  for (const SlideIndex slide : slides_of(session()))
    add_part([slide](const Session& all, const Task& task) { return slide_request(all, slide, task); },
             [this](const PictureRequest& request) { add(request); });
  if (parts().empty())
    throw bad_input("The session has no slides. In the window, press V to add what is on show as a slide.");
}

void SlideDeck::add(PictureRequest request) {
  request.size = options_.size;
  request.look = options_.look;
  request.scene.tracks.left_out.insert(options_.left_out.begin(), options_.left_out.end());
  const Picture picture = compose_picture(request);
  if (options_.as_pdf) return pdf_.add(picture);
  pictures_.push_back({fmt::format("slide-{:02}.png", pictures_.size() + 1),
                       png_bytes(picture_image(picture, options_.scale))});
}

std::vector<Publication::File> SlideDeck::finish() {
  return options_.as_pdf ? std::vector<File>{{"", pdf_.finish()}} : pictures_;
}

}  // namespace copyscope
