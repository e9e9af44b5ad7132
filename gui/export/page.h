#pragma once

#include "gui/export/publication.h"

namespace copyscope {

/// A session as one HTML file that needs no network. Its words are plain HTML. Its timelines, slides and code
/// are compressed, and resources/page/page.js unpacks them.
class Page : public Publication {
 public:
  explicit Page(Session whole);

  std::vector<File> finish() override;

 private:
  struct PreparedRun;
  static PreparedRun prepare_run(const Session& session, RunIndex index, const Task& task);

  void add_run(RunIndex index, const PreparedRun& prepared);
  static QString figure(const PictureRequest& request);
  QString sweep_section(std::size_t index) const;

  std::vector<std::vector<std::size_t>> drawn_;  ///< The runs of each sweep that have a timeline here.
  std::vector<QString> runs_;                    ///< Their HTML, for each sweep.
  QString opening_;
  QString slides_;
  qsizetype bytes_left_;
  qsizetype runs_left_ = 0;
};

}  // namespace copyscope
