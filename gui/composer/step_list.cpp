#include "gui/composer/step_list.h"

#include <QApplication>
#include <QBoxLayout>
#include <QMenu>
#include <algorithm>

#include "engine/experiment/format/edits.h"
#include "gui/theme/widgets.h"

namespace copyscope {
namespace {

using Outline = std::vector<std::pair<StepPath, StepKind>>;

void outline_steps(const std::vector<Step>& steps, StepPath path,
                   const std::function<bool(const StepPath&)>& is_folded, Outline& outline) {
  path.push_back(0);
  for (const Step& step : steps) {
    outline.emplace_back(path, step.kind);
    if (!is_folded(path)) outline_steps(step.steps, path, is_folded, outline);
    ++path.back();
  }
}

StepPath position_after(StepPath path) {
  ++path.back();
  return path;
}

bool lies_inside(const StepPath& path, const StepPath& block) {
  return path.size() > block.size() && std::equal(block.begin(), block.end(), path.begin());
}

}  // namespace

StepList::StepList(Draft& draft)
    : draft_(draft), top_level_(make_column(nullptr, 4)), drop_line_(new QWidget(this)) {
  QBoxLayout* column = make_column(this, 6, {0, 0, 0, 3});
  column->addWidget(make_section_title("Steps"));
  column->addLayout(top_level_);
  drop_line_->setAutoFillBackground(true);
  drop_line_->setBackgroundRole(QPalette::Highlight);
  drop_line_->hide();
  connect(&draft, &Draft::changed, this, &StepList::refresh);
  refresh();
}

void StepList::refresh() {
  Outline wanted;
  outline_steps(
      draft_.experiment().steps, {}, [this](const StepPath& path) { return is_folded(path); }, wanted);
  // Cards stay while only their fields change, so that typing keeps its focus.
  const bool same_cards = std::ranges::equal(wanted, cards_, [this](const auto& step, const StepCard* card) {
    return step.first == card->path() && step.second == card->kind() &&
           card->is_open() == (card->path() == open_) && card->is_folded() == is_folded(card->path());
  });
  if (!same_cards) {
    // When a card with the focus goes, Qt would hand it to a field, where the next key would do harm.
    if (isAncestorOf(QApplication::focusWidget())) setFocus();
    clear_layout(top_level_);
    cards_.clear();
    add_cards(draft_.experiment().steps, {}, *top_level_);
  }
  for (StepCard* card : cards_) card->refresh();
}

void StepList::add_cards(const std::vector<Step>& steps, StepPath path, QBoxLayout& layout) {
  path.push_back(0);
  for (const Step& step : steps) {
    auto* card = new StepCard(draft_, path, path == open_, is_folded(path));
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
    restructure("Duplicate step", [&](Experiment& experiment) { return duplicate_step(experiment, path); });
  });
  connect(card, &StepCard::menu_requested, this,
          [this, path](QPoint position) { show_menu(path, position); });
  connect(card, &StepCard::fold_requested, this, [this, path] {
    const bool was_folded = is_folded(path);
    folded_.erase(path);
    if (!was_folded) folded_.insert(path);
    if (!was_folded && lies_inside(open_, path)) open_.clear();
    refresh();
  });
  connect(card, &StepCard::remove_requested, this, [this, path] {
    restructure("Remove step", [&](Experiment& experiment) {
      remove_step(experiment, path);
      return StepPath();
    });
  });
}

bool StepList::is_folded(const StepPath& path) const {
  const std::vector<Problem>& problems = draft_.checked().problems;
  return folded_.contains(path) && !lies_inside(open_, path) &&
         std::ranges::none_of(problems, [&](const Problem& each) {
           return each.spot.part == Spot::Part::Step && lies_inside(each.spot.path, path);
         });
}

void StepList::show_menu(const StepPath& path, QPoint screen_position) {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  // A job may change the steps while the menu is open.
  connect(&draft_, &Draft::changed, menu, &QMenu::close);
  const auto add = [this](QMenu* to, const QString& text, const QString& name,
                          const std::function<StepPath(Experiment&)>& change) {
    to->addAction(text, this, [this, text, change] { restructure(text, change); })->setObjectName(name);
  };
  const StepKind kind = find_step(draft_.experiment(), path)->kind;
  const bool has_variants = std::ranges::count(draft_.experiment().steps, StepKind::Variant, &Step::kind) > 0;
  for (const bool all : {false, true}) {
    if (kind == StepKind::Variant || (all && path.size() == 1 && has_variants)) continue;
    QMenu* blocks = menu->addMenu(all ? "Put It and Its Neighbours in a Block" : "Put It in a Block");
    for (const StepSpec& spec : step_specs()) {
      if (!spec.is_block || spec.kind == StepKind::Variant) continue;
      add(blocks, qt_text(spec.summary), qt_text((all ? "wrap-all-" : "wrap-") + spec.name),
          [path, block = spec.kind, all](Experiment& experiment) {
            return wrap_in_block(experiment, path, block, all);
          });
    }
  }
  if (spec_of(kind).is_block) {
    add(menu, "Remove the Block, and Keep Its Steps", "unwrap", [path](Experiment& experiment) {
      unwrap_block(experiment, path);
      return StepPath();
    });
  }
  add(menu, "Duplicate", "duplicate",
      [path](Experiment& experiment) { return duplicate_step(experiment, path); });
  add(menu, "Remove", "remove", [path](Experiment& experiment) {
    remove_step(experiment, path);
    return StepPath();
  });
  menu->popup(screen_position);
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
    if (find_step(draft_.experiment(), inside) == nullptr && box.contains(pointer) &&
        pointer.y() > box.top() + card->header().center().y())
      return {inside, {box.left() + 13, box.bottom() - 8, box.width() - 20, 3}};
  }
  return best;
}

void StepList::restructure(const QString& what, const std::function<StepPath(Experiment&)>& change) {
  StepPath to_open;
  const std::size_t before = draft_.experiment().steps.size();
  draft_.edit(what, [&](Experiment& experiment) { to_open = change(experiment); });
  // Folds go by position, which the change may have moved. A variant that comes last moves none.
  const bool folds_hold = draft_.experiment().steps.size() == before ||
                          (to_open.size() == 1 && !folded_.empty() && *folded_.rbegin() < to_open);
  if (!folds_hold) folded_.clear();
  open(to_open);
}

void StepList::open(const StepPath& path) {
  const StepPath focused = path.empty() ? open_ : path;
  open_ = path;
  setFocus();
  refresh();
  for (StepCard* card : cards_) {
    if (card->path() == focused) card->setFocus();
    if (card->is_open()) emit opened(card);
  }
}

void StepList::start_over(const std::string& variant) {
  open_.clear();
  folded_.clear();
  const std::vector<Step>& steps = draft_.experiment().steps;
  for (int i = 0; i < std::ssize(steps); ++i) {
    if (steps[i].kind == StepKind::Variant &&
        (variant.empty() ? i > 0 : steps[i].fields.text("name") != variant))
      folded_.insert({i});
  }
  refresh();
}

void StepList::add_variant(bool as_a_copy) {
  restructure("Add variant",
              [&](Experiment& experiment) { return copyscope::add_variant(experiment, open_, as_a_copy); });
  // The others make room for the one that is about to be changed.
  for (int i = 0; !open_.empty() && i < open_.front(); ++i) {
    if (draft_.experiment().steps[i].kind == StepKind::Variant) folded_.insert({i});
  }
  open(StepPath(open_));
}

void StepList::add_step(StepKind kind) {
  restructure("Add step", [&](Experiment& experiment) {
    StepPath position{static_cast<int>(experiment.steps.size())};
    if (const Step* current = find_step(experiment, open_); current != nullptr) {
      position = open_;
      if (spec_of(current->kind).is_block) {
        position.push_back(static_cast<int>(current->steps.size()));
      } else {
        ++position.back();
      }
    }
    insert_step(experiment, position, suggested_step(experiment, kind, position));
    return position;
  });
}

}  // namespace copyscope
