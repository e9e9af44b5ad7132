#include "gui/state/subject_change.h"

namespace copyscope {
namespace {

/// It does nothing while another run is on show, as a subject lasts only as long as its run is.
class SubjectChange : public QUndoCommand {
 public:
  SubjectChange(Selection& selection, const QString& what, Subject after)
      : QUndoCommand(what),
        selection_(selection),
        trace_(selection.run()->trace),
        before_(selection.subject()),
        after_(std::move(after)) {}

  void undo() override { apply(before_); }
  void redo() override { apply(after_); }

 private:
  void apply(const Subject& subject) {
    if (selection_.run() != nullptr && selection_.run()->trace == trace_.lock()) selection_.limit_to(subject);
  }

  Selection& selection_;
  std::weak_ptr<const PackedTrace> trace_;
  Subject before_;
  Subject after_;
};

}  // namespace

void change_subject(Document& document, Selection& selection, const QString& what, Subject subject) {
  document.draft().history().push(new SubjectChange(selection, what, std::move(subject)));
}

void analyse_rank(Document& document, Selection& selection, std::optional<std::uint32_t> rank) {
  Subject subject = selection.subject();
  if (std::exchange(subject.rank, rank) != rank)
    change_subject(document, selection, "Analyse a rank", subject);
}

}  // namespace copyscope
