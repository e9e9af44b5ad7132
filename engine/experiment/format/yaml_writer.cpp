#include <yaml-cpp/yaml.h>

#include "engine/experiment/format/comments.h"
#include "engine/experiment/format/schema.h"
#include "engine/experiment/format/yaml.h"

namespace copyscope {
namespace {

void emit_pair(YAML::Emitter& out, const std::string& key, const std::string& value) {
  if (!value.empty()) out << YAML::Key << key << YAML::Value << value;
}

void emit_fields(YAML::Emitter& out, const Fields& fields, const std::vector<FieldSpec>& specs) {
  out << YAML::Flow << YAML::BeginMap;
  for (const FieldSpec& spec : specs) emit_pair(out, spec.name, fields.text(spec.name));
  out << YAML::EndMap;
}

void emit_parameter(YAML::Emitter& out, const Parameter& parameter) {
  out << YAML::Key << parameter.name << YAML::Value;
  if (parameter.range) {
    out << YAML::Flow << YAML::BeginMap;
    emit_pair(out, "from", parameter.range->from);
    emit_pair(out, "to", parameter.range->to);
    emit_pair(out, "factor", parameter.range->factor);
    emit_pair(out, "step", parameter.range->step);
    out << YAML::EndMap;
  } else if (parameter.values.size() == 1) {
    out << parameter.values.front();
  } else {
    out << YAML::Flow << parameter.values;
  }
}

void emit_steps(YAML::Emitter& out, const std::vector<Step>& steps) {
  if (steps.empty()) return;
  out << YAML::Key << "steps" << YAML::Value << YAML::BeginSeq;
  for (const Step& step : steps) {
    const StepSpec& spec = spec_of(step.kind);
    out << YAML::BeginMap << YAML::Key << spec.name << YAML::Value;
    if (step.fields.given.size() == 1 && step.fields.given.front().name == spec.shorthand) {
      out << step.fields.given.front().text;
    } else {
      emit_fields(out, step.fields, spec.fields);
    }
    emit_steps(out, step.steps);
    out << YAML::EndMap;
  }
  out << YAML::EndSeq;
}

void emit_exercise(YAML::Emitter& out, const Exercise& exercise) {
  const auto emit_time = [&](const char* key, Nanoseconds time) {
    if (time > 0) emit_pair(out, key, format_exact({Dimension::Duration, time}));
  };
  out << YAML::Key << "exercise" << YAML::Value << YAML::BeginMap;
  emit_time("target", exercise.target);
  emit_pair(out, "device", exercise.device);
  out << YAML::Key << "results" << YAML::Value << YAML::Flow << exercise.results;
  emit_time("kernel_time", exercise.kernel_time);
  emit_time("host_time", exercise.host_time);
  out << YAML::EndMap;
}

}  // namespace

std::string write_experiment(const Experiment& experiment) {
  YAML::Emitter out;
  out << YAML::BeginMap;
  emit_pair(out, "name", experiment.name);
  emit_pair(out, "description", experiment.description);
  if (!experiment.parameters.empty()) {
    out << YAML::Key << "parameters" << YAML::Value << YAML::BeginMap;
    for (const Parameter& parameter : experiment.parameters) emit_parameter(out, parameter);
    out << YAML::EndMap;
  }
  if (!experiment.buffers.empty()) {
    out << YAML::Key << "buffers" << YAML::Value << YAML::BeginMap;
    for (const Buffer& buffer : experiment.buffers) {
      out << YAML::Key << buffer.name << YAML::Value;
      emit_fields(out, buffer.fields, buffer_fields());
    }
    out << YAML::EndMap;
  }
  if (!experiment.environment.given.empty()) {
    out << YAML::Key << "environment" << YAML::Value;
    emit_fields(out, experiment.environment, environment_fields());
  }
  emit_steps(out, experiment.steps);
  if (experiment.exercise) emit_exercise(out, *experiment.exercise);
  emit_pair(out, "explanation", experiment.explanation);
  out << YAML::EndMap;
  return with_comments(out.c_str(), experiment);
}

}  // namespace copyscope
