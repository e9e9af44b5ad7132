#pragma once

#include "gui/export/publication.h"

namespace copyscope {

/// A session's slides in their order, as the pages of a PDF or as a PNG each.
class SlideDeck : public Publication {
 public:
  struct Options {
    bool as_pdf = true;
    PictureSize size = parse_picture_size("slide");
    Look look = Look::Light;
    double scale = 1;
    std::set<std::string> left_out{};  ///< Of every slide, besides its own.
  };

  /// Throws an Error if there are no slides.
  SlideDeck(Session whole, Options options);

  std::vector<File> finish() override;

 private:
  void add(PictureRequest request);

  Options options_;
  PdfPages pdf_;
  std::vector<File> pictures_;
};

}  // namespace copyscope
