#pragma once

#include <functional>

#include "engine/app/session/session.h"

class QWidget;

namespace copyscope {

/// Asks for a task, a target and an answer, and calls back with the only run of `alone` as an exercise.
void open_exercise_dialog(QWidget* parent, const Sweep& alone,
                          const std::function<void(const Experiment&)>& set);

}  // namespace copyscope
