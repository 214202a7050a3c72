#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "graph/shape.h"
#include "graph/sink.h"
#include "graph/source.h"
#include "graph/transform.h"
#include "yaml/config.h"

namespace millrace {

/// One key of a step's `config`.
struct Option {
  enum class Type : std::uint8_t {
    text,
    /// One text or a list of them.
    texts,
    integer,
    number,
    flag,
    duration,
    byte_size,
    /// One of `choices`.
    choice,
    list,
    map,
    /// It has several forms, which the binding tells apart.
    any,
  };

  std::string name;
  Type type = Type::text;
  /// A sentence for the reference.
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
};

/// For the fourth member of an Option.
inline constexpr bool kRequired = true;

/// What a step is built from.
struct StepSpec {
  std::string name;
  /// Its keys, and the types of their values, have been checked against the options.
  Config config;
  /// None for a source.
  std::vector<Shape> inputs;
  /// One for each input: its key in `input: {left: A, right: B}`, or else the name that it was
  /// referred to by.
  std::vector<std::string> input_names;

  const Shape& input() const { return inputs.front(); }
};

/// A `type` that a pipeline file can use.
///
///     catalogue.add({
///         .name = "Deduplicate",
///         .summary = "Keeps the first row of each key.",
///         .options = {{"key", Option::Type::texts, "The fields that identify a row.", kRequired}},
///         .build = [](const StepSpec& step) {
///           return plan_deduplicate(step.input(), step.config["key"].texts());
///         }});
///
/// What `build` returns makes it a source, a transform or a sink. A PipelineError that it throws
/// is shown at the line of its culprit. The loader sees to the rest:
///   - It gives every source `event_time`, and every source and transform `error_handling`.
///   - `Step.name` refers to a Transform::Port of that name.
///   - It merges several inputs with the catalogue's `Flatten`, unless `inputs` is `several`.
///   - It applies any `windowing:` with the catalogue's `WindowInto`, as `config["windowing"]`.
struct StepType {
  using BuildSource = std::function<std::unique_ptr<Source>(const StepSpec&)>;
  using BuildTransform = std::function<Transform(const StepSpec&)>;
  using BuildSink = std::function<std::unique_ptr<Sink>(const StepSpec&)>;

  /// How many a transform is given.
  enum class Inputs : std::uint8_t { one, several };

  std::string name;
  std::string summary;
  std::vector<Option> options;
  Inputs inputs = Inputs::one;
  /// Beam's options that this step lacks, each with what to do instead. They are refused by name.
  std::vector<std::pair<std::string, std::string>> lacks;
  /// It is of use even if nothing reads its rows, as a step that logs them is.
  bool may_be_last = false;
  /// For a source that dates its own records, which come out of order: the default `max_delay`.
  std::optional<Duration> max_delay;
  std::variant<BuildSource, BuildTransform, BuildSink> build;

  bool is_source() const { return std::holds_alternative<BuildSource>(build); }
  bool is_sink() const { return std::holds_alternative<BuildSink>(build); }

  /// Refuses a `config` that breaks the options.
  void check(const Config& config) const;
};

/// Every type of step, by name.
class Catalogue {
 public:
  /// The steps that come with Millrace. A program can add its own to the copy.
  static Catalogue standard();

  void add(StepType type);
  /// Null if there is none.
  const StepType* find(std::string_view name) const;
  /// The type that `name` spells. Refuses the pipeline if there is none.
  const StepType& at(const Config& name) const;
  const std::vector<StepType>& types() const { return types_; }

 private:
  std::vector<StepType> types_;
};

/// Reads a source's `event_time`: a field's name, or `{field, unit, max_delay}`. Given
/// StepType::max_delay, it needs no field.
EventTime parse_event_time(const Config& event_time, std::optional<Duration> max_delay = {});

}  // namespace millrace
