#pragma once

#include "gui/export/page_timeline.h"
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
  /// A run's section is put together last, as its timeline is compressed while the next runs are drawn.
  struct DrawnRun {
    QString tag;  ///< With its attributes.
    QString above;
    std::shared_future<QString> timeline;
    QString below;
  };
  static PreparedRun prepare_run(const Session& session, RunIndex index, const Task& task);

  void add_run(RunIndex index, const PreparedRun& prepared);
  static QString figure(const PictureRequest& request);
  QString sweep_section(std::size_t index) const;

  std::vector<std::vector<std::size_t>> drawn_;  ///< The runs of each sweep that have a timeline here.
  std::vector<std::vector<DrawnRun>> runs_;      ///< For each sweep.
  QString opening_;
  QString slides_;
  std::optional<PageTimelines> timelines_;
};

}  // namespace copyscope
