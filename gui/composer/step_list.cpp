#include "gui/composer/step_list.h"

#include <QBoxLayout>
#include <algorithm>

#include "engine/experiment/format/edits.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

using Outline = std::vector<std::pair<StepPath, StepKind>>;

void outline_steps(const std::vector<Step>& steps, StepPath path, Outline& outline) {
  path.push_back(0);
  for (const Step& step : steps) {
    outline.emplace_back(path, step.kind);
    outline_steps(step.steps, path, outline);
    ++path.back();
  }
}

StepPath position_after(StepPath path) {
  ++path.back();
  return path;
}

}  // namespace

StepList::StepList(Draft& draft)
    : draft_(draft),
      top_level_(make_column(nullptr, 4)),
      problem_(make_problem_label()),
      drop_line_(new QWidget(this)) {
  QBoxLayout* column = make_column(this, 6, {0, 0, 0, 3});
  column->addWidget(make_section_title("Steps"));
  column->addLayout(top_level_);
  column->addWidget(problem_);
  drop_line_->setAutoFillBackground(true);
  drop_line_->setBackgroundRole(QPalette::Highlight);
  drop_line_->hide();
  connect(&draft, &Draft::changed, this, &StepList::refresh);
  refresh();
}

void StepList::refresh() {
  Outline wanted;
  outline_steps(draft_.experiment().steps, {}, wanted);
  // Cards stay while only their fields change, so that typing keeps its focus.
  const bool same_cards = std::ranges::equal(wanted, cards_, [this](const auto& step, const StepCard* card) {
    return step.first == card->path() && step.second == card->kind() &&
           card->is_open() == (card->path() == open_);
  });
  if (!same_cards) {
    clear_layout(top_level_);
    cards_.clear();
    add_cards(draft_.experiment().steps, {}, *top_level_);
  }
  for (StepCard* card : cards_) card->refresh();
  ProblemsAt(draft_.checked(), Spot::Part::Whole, {}).show_in(*problem_);
}

void StepList::add_cards(const std::vector<Step>& steps, StepPath path, QBoxLayout& layout) {
  path.push_back(0);
  for (const Step& step : steps) {
    auto* card = new StepCard(draft_, path, path == open_);
    cards_.push_back(card);
    layout.addWidget(card);
    connect_card(card);
    if (card->inner() != nullptr) add_cards(step.steps, path, *card->inner());
    card->show();
    ++path.back();
  }
}

void StepList::connect_card(StepCard* card) {
  const StepPath& path = card->path();
  const auto move_to = [this, path](const StepPath& position) {
    restructure("Move step", [&](Experiment& experiment) { return move_step(experiment, path, position); });
  };
  connect(card, &StepCard::clicked, this, [this, path] { open(path == open_ ? StepPath() : path); });
  connect(card, &StepCard::move_requested, this, [this, path, move_to](bool down) {
    if (const auto position = next_position(draft_.experiment(), path, down)) move_to(*position);
  });
  connect(card, &StepCard::dragged, this, [this](QPoint position) {
    drop_line_->setGeometry(drop_at(position).line);
    drop_line_->show();
    drop_line_->raise();
  });
  connect(card, &StepCard::dropped, this, [this, move_to](QPoint position) {
    drop_line_->hide();
    move_to(drop_at(position).position);
    open({});
  });
  connect(card, &StepCard::duplicate_requested, this, [this, path] {
    restructure("Duplicate step", [&](Experiment& experiment) {
      insert_step(experiment, position_after(path), step_at(experiment, path));
      return position_after(path);
    });
  });
  connect(card, &StepCard::remove_requested, this, [this, path] {
    restructure("Remove step", [&](Experiment& experiment) {
      remove_step(experiment, path);
      return StepPath();
    });
  });
}

StepList::Drop StepList::drop_at(QPoint screen_position) const {
  // Each card offers the place above it, the place below it and, if it is a block, the first place inside it.
  const QPoint pointer = mapFromGlobal(screen_position);
  Drop best;
  const auto offer = [&](StepPath position, const QRect& card, int y, int indent) {
    const QRect line(card.left() + indent, y - 1, card.width() - indent, 3);
    if (best.position.empty() || std::abs(y - pointer.y()) < std::abs(best.line.center().y() - pointer.y()))
      best = {std::move(position), line};
  };
  for (const StepCard* card : cards_) {
    const QRect box(card->mapTo(this, QPoint()), card->size());
    offer(card->path(), box, box.top() - 2, 0);
    offer(position_after(card->path()), box, box.bottom() + 2, 0);
    if (card->inner() == nullptr) continue;
    StepPath inside = card->path();
    inside.push_back(0);
    offer(inside, box, box.top() + card->header().bottom(), 13);
  }
  return best;
}

void StepList::restructure(const QString& what, const std::function<StepPath(Experiment&)>& change) {
  StepPath to_open;
  draft_.edit(what, [&](Experiment& experiment) { to_open = change(experiment); });
  open(to_open);
}

void StepList::open(const StepPath& path) {
  const StepPath focused = path.empty() ? open_ : path;
  open_ = path;
  // When a card with the focus goes, Qt would hand it to a field, where the next key would do harm.
  setFocus();
  refresh();
  for (StepCard* card : cards_) {
    if (card->path() == focused) card->setFocus();
    if (card->is_open()) emit opened(card);
  }
}

void StepList::close_step() {
  open_.clear();
  refresh();
}

void StepList::add_step(StepKind kind) {
  restructure("Add step", [&](Experiment& experiment) {
    StepPath position{static_cast<int>(experiment.steps.size())};
    if (const Step* current = find_step(experiment, open_); current != nullptr && kind != StepKind::Variant) {
      position = open_;
      spec_of(current->kind).is_block ? position.push_back(static_cast<int>(current->steps.size()))
                                      : void(++position.back());
    }
    insert_step(experiment, position, suggested_step(experiment, kind));
    return position;
  });
}

}  // namespace copyscope
