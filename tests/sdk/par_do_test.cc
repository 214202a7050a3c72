#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include "millrace/testing.h"

namespace millrace::par_do_test {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Text = std::string;

struct Sale {
  Text shop;
  int cents = 0;
};

TEST(ParDo, MapsFiltersAndFlattens) {
  TestPipeline pipeline;
  pipeline.expect(pipeline | Create<int>{{1, 2, 3, 4}} | Filter([](int n) { return n % 2 == 0; }) |
                      FlatMap([](int n) { return std::vector{n, -n}; }) |
                      Map([](auto n) { return std::to_string(n); }),
                  {"2", "-2", "4", "-4"});
  pipeline.run();
}

TEST(ParDo, HasAnOutputForEachEmitter) {
  TestPipeline pipeline;
  const auto sales = pipeline | Create<Sale>{{{"north", 500}, {"south", -20}}};
  const auto [good, notes] =
      sales | ParDo([](const Sale& sale, Emitter<Sale>& kept, Emitter<std::string>& noted) {
        if (sale.cents > 0) return kept.emit(sale);
        noted.emit("refund at " + sale.shop);
      });
  pipeline.expect(good, {{"north", 500}});
  pipeline.expect(notes, {"refund at south"});
  pipeline.run();
}

TEST(ParDo, AFailureTakesBackWhatItsElementEmittedAndSparesTheRest) {
  TestPipeline pipeline;
  const auto twice = [](int n, Emitter<int> out) -> std::expected<void, std::error_code> {
    out.emit(n);
    if (n == 2) throw std::runtime_error("two");
    if (n == 3) return std::unexpected(std::make_error_code(std::errc::invalid_argument));
    if (n == 4) throw 4;
    out.emit(n);
    return {};
  };
  pipeline.expect(pipeline | Create<int>{{1, 2, 3, 4, 5}} | "Twice" >> ParDo(twice), {1, 1, 5, 5});
  pipeline.expect_dead_letters(3);
  const auto letters = pipeline.run();
  EXPECT_EQ(letters[0].step + " " + letters[0].kind + " " + letters[0].reason, "Twice error two");
  EXPECT_EQ(letters[1].reason, "Invalid argument");
  EXPECT_EQ(letters[2].position, 4);
}

TEST(ParDo, AValueThatNoColumnCanHoldFailsItsElement) {
  TestPipeline pipeline;
  pipeline.expect(pipeline | Create<int>{{'a', 0xff}} |
                      Map([](int code) { return Text(1, static_cast<char>(code)); }),
                  {"a"});
  pipeline.expect_dead_letters(1);
  EXPECT_THAT(pipeline.run()[0].reason, HasSubstr("not UTF-8"));
}

TEST(ParDo, AJobErrorStopsTheJob) {
  TestPipeline pipeline;
  pipeline | Create<int>{{1}} | ParDo([](int) { throw JobError("the licence has run out"); });
  EXPECT_THAT([&] { pipeline.run(); }, ThrowsMessage<JobError>(HasSubstr("licence")));
}

TEST(ParDo, ErrorsCanBeReadAsACollection) {
  TestPipeline pipeline;
  const auto valid = pipeline | Create<int>{{1, -1}} | Validate([](int n) { return n > 0; }, "low");
  pipeline.expect(valid, {1});
  pipeline.expect(valid.errors() | Map([](const DeadLetter& bad) { return bad.kind + bad.reason; }),
                  {"invalidlow"});
  pipeline.run();
}

TEST(ParDo, PartitionsAndMergesAgain) {
  TestPipeline pipeline;
  const auto parts =
      pipeline | Create<int>{{0, 1, 2, 3, 1}} | Partition(3, [](int n) { return n; });
  pipeline.expect(parts[1] | Flatten(parts[2]), {1, 1, 2});
  pipeline.expect_dead_letters(1);
  EXPECT_EQ(pipeline.run()[0].reason, "there is no part 3");
}

TEST(Composite, NamesItsSteps) {
  TestPipeline pipeline;
  const auto clean = Composite("Clean", [](const PCollection<int>& numbers) {
    const auto positive = Validate([](int n) { return n > 0; }, "low");
    return numbers | positive | Map([](int n) { return n - 1; }) | positive;
  });
  pipeline.expect(pipeline | Create<int>{{0, 1, 2}} | clean, {1});
  pipeline.expect_dead_letters(2);
  const auto letters = pipeline.run();
  EXPECT_THAT((std::vector{letters[0].step, letters[1].step}),
              ElementsAre("Clean/Validate", "Clean/Validate_2"));
}

struct Place {
  double lat = 0;
  std::optional<Text> name;
};
struct Everything {
  enum class Colour : std::uint8_t { red, green };

  bool flag = false;
  std::int8_t small = 0;
  std::uint64_t large = 0;
  float ratio = 0;
  Colour colour = Colour::red;
  Bytes bytes;
  Date day;
  Timestamp time;
  std::optional<Place> home;
  std::vector<std::vector<Place>> trips;

  bool operator==(const Everything& other) const {
    return detail::encoded(*this) == detail::encoded(other);
  }
};

TEST(Types, EveryKindOfFieldSurvivesColumns) {
  const std::vector<Everything> elements{{},
                                         {true,
                                          -128,
                                          1ULL << 62,
                                          0.5F,
                                          Everything::Colour::green,
                                          {"\xff"},
                                          Date(std::chrono::days(-9)),
                                          at(1us),
                                          Place{1.5, "żółw"},
                                          {{}, {{2, std::nullopt}, {3, ""}}}},
                                         {}};
  TestPipeline pipeline;
  const auto& found = pipeline.collect(pipeline | Create{elements} |
                                       Map([](const Everything& all) { return all; }));
  pipeline.run();
  EXPECT_TRUE(found == elements);
}

struct Narrow {
  std::int8_t cents = 0;
};
struct Misspelt {
  int cent = 0;
};

TEST(Types, AnotherStructFindsItsFieldsByName) {
  TestPipeline pipeline;
  const auto sales = pipeline | Create<Sale>{{{"a", 5}, {"b", 500}}};
  EXPECT_THAT([&] { sales.as<Misspelt>(); },
              ThrowsMessage<PipelineError>(HasSubstr("Did you mean `cents`")));
  pipeline.expect(sales.as<Narrow>(), {{5}});
  pipeline.expect_dead_letters(1);
  EXPECT_EQ(pipeline.run()[0].reason, "`cents` is 500, which its C++ type cannot hold");
}

struct Shop {
  Text shop;
  Text city;
};

class WithTable : public testing::Test {
 protected:
  ~WithTable() override { std::filesystem::remove(path); }
  void save(const Text& csv) const { std::ofstream(path) << csv; }

  const Text path = testing::TempDir() + "shops-" + std::to_string(getpid()) + ".csv";
  TestPipeline pipeline;
};

TEST_F(WithTable, ASideInputIsReadAgainOnItsInterval) {
  save("shop,city\nnorth,Oslo\n");
  const SideInput shops(&Shop::shop, {.path = path, .refresh = 5min});
  const auto city_of = Map([shops](const Sale& sale, Context& context) {
    const Shop* shop = shops.find(context, sale.shop);
    return shop != nullptr ? shop->city : "unknown";
  });
  const auto cities = pipeline |
                      TestStream<Sale>()
                          .add(at(0s), {"north"})
                          .add(at(0s), {"north"})
                          .advance_processing_time(5min)
                          .add(at(0s), {"north"})
                          .add(at(0s), {"south"}) |
                      city_of;
  cities | ParDo([&](const Text&) { save("shop,city\nnorth,Bergen\n"); });
  const auto& found = pipeline.collect(cities);
  pipeline.run();
  EXPECT_THAT(found, ElementsAre("Oslo", "Oslo", "Bergen", "unknown"));
}

TEST_F(WithTable, AStreamJoinsATableAndReadsItAsASource) {
  save("shop,city\nnorth,Oslo\n");
  pipeline.expect(pipeline | Create<Sale>{{{"north"}, {"south"}}} |
                      JoinTable<Shop>{{.path = path}, &Sale::shop, false},
                  {{"north", "Oslo"}});
  pipeline.expect(pipeline | ReadFromCsv<Shop>{path}, {{"north", "Oslo"}});
  pipeline.expect(pipeline | YamlStep<Shop>{"ReadFromCsv", "path: " + path} |
                      YamlStep<Shop>{"Filter", "{language: sql, keep: city = 'Rome'}"},
                  {});
  pipeline.run();
}

TEST(Assertions, SayWhatIsMissingAndWhatIsUnexpected) {
  TestPipeline pipeline;
  pipeline.expect(pipeline | Create<Sale>{{{"a", 1}, {"b", 2}}}, {{"b", 2}, {"b", 2}});
  EXPECT_THAT([&] { pipeline.run(); },
              ThrowsMessage<AssertionFailed>(HasSubstr(R"(missing    {"shop":"b","cents":2})"
                                                       "\n"
                                                       R"(  unexpected {"shop":"a","cents":1})")));
}

TEST(Assertions, ADeadLetterThatNobodyExpectedFailsTheTest) {
  TestPipeline pipeline;
  pipeline | Create<int>{{1}} | Validate([](int) { return false; }, "never");
  EXPECT_THAT([&] { pipeline.run(); },
              ThrowsMessage<AssertionFailed>(HasSubstr("invalid in `Validate`: never")));
}

}  // namespace millrace::par_do_test
