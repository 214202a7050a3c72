#include "millrace/testing.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "engine/serial_runner.h"
#include "io/memory/memory_source.h"
#include "sdk/builder.h"
#include "sdk/objects.h"

namespace millrace {
namespace {

using detail::Type;

std::vector<std::string> sorted_json(const Type& type, Type::Items items) {
  std::vector<std::string> texts;
  texts.reserve(items.count);
  for (std::size_t i = 0; i < items.count; ++i) {
    texts.push_back(to_json(type, static_cast<const char*>(items.first) + i * type.size));
  }
  std::ranges::sort(texts);
  return texts;
}

std::string list_difference(std::string_view label, const std::vector<std::string>& all,
                            const std::vector<std::string>& except) {
  std::vector<std::string> left;
  std::ranges::set_difference(all, except, std::back_inserter(left));
  std::string lines;
  for (const std::string& element : left) lines += message("\n  {} {}", label, element);
  return lines;
}

}  // namespace

namespace detail {

Node add_test_stream(Builder& builder, const Type& type, const void* elements,
                     const std::vector<TestEvent>& events) {
  return builder.read("TestStream", [&](const std::string&) {
    if (!builder.test_clock) throw PipelineError("a TestStream works only in a TestPipeline.");
    Script script{.schema = schema_of(type),
                  .advance_clock = [&builder](Duration by) { *builder.test_clock += by; }};
    for (const char* next = static_cast<const char*>(elements); const TestEvent& event : events) {
      if (event.watermark) {
        script.steps.emplace_back(Script::AdvanceWatermark{*event.watermark});
      } else if (event.delay) {
        script.steps.emplace_back(Script::AdvanceProcessingTime{*event.delay});
      } else {
        script.steps.emplace_back(
            Script::AddRows{to_columns(type, script.schema, next, 1), {event.time}});
        next += type.size;
      }
    }
    return make_scripted_source(std::move(script));
  });
}

}  // namespace detail

TestPipeline::TestPipeline() : TestPipeline(std::make_unique<detail::Builder>()) {}

TestPipeline::TestPipeline(std::unique_ptr<detail::Builder> builder)
    : Pipeline(*builder), owned_(std::move(builder)) {
  owned_->test_clock = kStart;
}

TestPipeline::~TestPipeline() = default;

std::vector<DeadLetter> TestPipeline::run() {
  std::vector<DeadLetter> letters;
  PCollection<DeadLetter>(dead_letters().node()) |
      WriteTo(
          [&](const Delivery&, std::span<const DeadLetter> more) { letters.append_range(more); });
  run_serially(owned_->finish(), [this] { return *owned_->test_clock; });
  if (letters.size() != expected_letters_) {
    std::string text =
        message("expected {} dead letters, and there were {}", expected_letters_, letters.size());
    for (const DeadLetter& letter : letters) {
      text += message("\n  {} in `{}`: {}", letter.kind, letter.step, letter.reason);
    }
    throw AssertionFailed(text);
  }
  for (const auto& check : checks_) check();
  return letters;
}

void TestPipeline::compare(const Type& type, Type::Items found, Type::Items wanted) {
  const std::vector<std::string> got = sorted_json(type, found);
  const std::vector<std::string> expected = sorted_json(type, wanted);
  if (got == expected) return;
  throw AssertionFailed(
      "a collection is not as expected:" + list_difference("missing   ", expected, got) +
      list_difference("unexpected", got, expected));
}

}  // namespace millrace
