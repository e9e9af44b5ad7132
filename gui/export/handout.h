#pragma once

#include "gui/export/publication.h"

namespace copyscope {

/// A session as A4 pages: for each sweep its question, experiment, chart, table of runs and timelines, and
/// then the slides. The answers to exercises come last, on a page of their own.
class Handout : public Publication {
 public:
  Handout(Session whole, Look look);

  std::vector<File> finish() override;

 private:
  void introduce(const Sweep& sweep);
  void add_picture(PictureRequest request);
  void add_band(const Band& band);
  void end_page();

  Look look_;
  PdfPages pdf_;
  Bands page_;
  int used_ = 0;
  int pages_ = 0;
};

}  // namespace copyscope
