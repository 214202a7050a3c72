#include "yaml/pipeline_test.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "data/dead_letters.h"
#include "yaml/assembler.h"
#include "yaml/mock_source.h"
#include "yaml/python_steps.h"

namespace millrace {
namespace {

using Streams = Assembler::Streams;

class TestBuilder {
 public:
  TestBuilder(const Config& spec, const Outline& root, const Catalogue& catalogue)
      : spec_(spec),
        root_(root),
        output_mocks_(mocks_in(spec["mock_outputs"])),
        input_mocks_(mocks_in(spec["mock_inputs"])),
        assembler_(catalogue, test_.graph,
                   {.outputs = [this](const Outline& step) { return mock_outputs(step); },
                    .inputs = [this](const Outline& step) { return mock_inputs(step); }}) {}

  PipelineTest build(std::string name) && {
    for (const Config& expected : spec_["expected_outputs"].items()) {
      const Config step = expected["name"];
      expect("output", expected, assembler_.output(root_.find(step), step));
    }
    for (const Config& expected : spec_["expected_inputs"].items()) {
      const Streams& inputs = assembler_.inputs(*root_.find(expected["name"]).step);
      if (inputs.size() != 1) {
        expected["name"].fail("this step does not have just one input. Use `expected_outputs`.");
      }
      expect("input", expected, inputs.front().stream);
    }
    if (test_.expectations.empty()) {
      spec_.fail("this test expects nothing. Add `expected_outputs` or `expected_inputs`.");
    }
    const Expectation& letters = test_.expectations.emplace_back(
        "the dead letters", spec_["expected_dead_letters"], Shape{dead_letter_schema()});
    test_.graph.write_dead_letters("Expect", letters.make_sink());
    refuse_endless_sources();
    test_.name = std::move(name);
    test_.clock = [now = now_] { return *now; };
    return std::move(test_);
  }

 private:
  struct Mock {
    std::string port;
    Config spec;
  };
  using Mocks = std::map<const Outline*, std::vector<Mock>>;

  Mocks mocks_in(const Config& list) const {
    Mocks mocks;
    for (const Config& mock : list.items()) {
      const auto [step, port] = root_.find(mock["name"]);
      if (std::ranges::contains(mocks[step], port, &Mock::port)) {
        mock["name"].fail("this is mocked twice. Keep one.");
      }
      mocks[step].push_back({port, mock});
    }
    return mocks;
  }

  Config for_mock(const Config& source) const {
    return has_python(root_) ? with_times_as_text(source) : source;
  }

  Streams mock_outputs(const Outline& step) {
    const bool is_source = step.type != nullptr && step.type->is_source();
    const Config real = for_mock(is_source ? step.spec["config"] : Config());
    Streams streams;
    for (const auto& [port, mock] : output_mocks_[&step]) {
      const std::string name = port.empty() ? step.path : message("{}.{}", step.path, port);
      streams.push_back({port, add_mock_source(test_.graph, name, mock, real, now_)});
    }
    if (is_source && streams.empty()) refuse_unless_allowed(step);
    if (const Config errors = real["error_handling"]["output"]; errors && streams.size() == 1) {
      const std::string port = errors.text();
      streams.push_back({port, test_.graph.handle_errors(streams.front().stream.step, port)});
    }
    return streams;
  }

  Streams mock_inputs(const Outline& step) {
    Streams streams;
    for (const auto& [port, mock] : input_mocks_[&step]) {
      const std::string input = port.empty() ? "input" : port;
      const std::string name = message("{}/{}[{}]", step.path, kMockType, input);
      streams.push_back({input, add_mock_source(test_.graph, name, mock, for_mock({}), now_)});
    }
    return streams;
  }

  void refuse_unless_allowed(const Outline& source) const {
    const std::string& type = source.type->name;
    const std::vector<std::string> allowed = spec_["allowed_sources"].texts();
    if (type == "Create" || std::ranges::contains(allowed, type) ||
        std::ranges::contains(allowed, source.path)) {
      return;
    }
    spec_.fail(
        message("this test would read the real `{}`. Give it rows under `mock_outputs`, or list it "
                "under `allowed_sources`.",
                source.path));
  }

  void refuse_endless_sources() const {
    for (const Step& step : test_.graph.steps()) {
      const auto* read = std::get_if<Step::Read>(&step.work);
      if (read == nullptr || step.type == kMockType || read->source->bounded()) continue;
      spec_["allowed_sources"].fail(message("`{}` never ends, so a test must mock it.", step.name));
    }
  }

  void expect(std::string_view side, const Config& expected, Stream stream) {
    expected.allow_keys({"name", "elements"});
    if (!expected["elements"]) expected.fail("`elements` is missing. For no rows, write `[]`.");
    const Expectation& expectation =
        test_.expectations.emplace_back(message("the {} of `{}`", side, expected["name"].text()),
                                        expected["elements"], test_.graph.shape(stream));
    test_.graph.write(message("Expect[{}]", test_.expectations.size()), "Expect", {stream},
                      expectation.make_sink());
  }

  Config spec_;
  const Outline& root_;
  Mocks output_mocks_;
  Mocks input_mocks_;
  std::shared_ptr<Timestamp> now_ = std::make_shared<Timestamp>(system_time());
  PipelineTest test_;
  Assembler assembler_;
};

}  // namespace

std::vector<PipelineTest> build_tests(const PipelineFile& file, const Config& suite,
                                      const Catalogue& catalogue) {
  const auto outline = file.outline(catalogue);
  std::vector<PipelineTest> tests;
  for (const Config& spec : suite["tests"].items()) {
    spec.allow_keys({"name", "mock_outputs", "mock_inputs", "allowed_sources", "expected_outputs",
                     "expected_inputs", "expected_dead_letters"});
    std::string name = spec["name"].text_or(message("test {}", tests.size() + 1));
    tests.push_back(TestBuilder(spec, *outline, catalogue).build(std::move(name)));
  }
  if (tests.empty()) suite["tests"].fail("this file has no `tests`.");
  return tests;
}

}  // namespace millrace
