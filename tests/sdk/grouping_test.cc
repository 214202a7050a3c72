#include <limits>

#include <gmock/gmock.h>

#include "millrace/testing.h"

namespace millrace::grouping_test {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Text = std::string;
using Pair = KV<Text, int>;

struct Sale {
  Text shop;
  int cents = 0;
};
Create<Sale> three_sales() { return {{{"a", 1}, {"b", 2}, {"a", 4}}}; }

struct Takings {
  std::string shop;
  std::int64_t cents = 0;
  std::vector<int> best;
};

TEST(Combine, CountsALateSaleInItsOwnHour) {
  const auto sales = TestStream<Sale>()
                         .add(at(10min), {"north", 500})
                         .advance_watermark(at(70min))
                         .add(at(20min), {"north", 300});
  TestPipeline pipeline;
  const auto takings = pipeline | sales | WindowInto{fixed_windows(1h).with_allowed_lateness(1h)} |
                       Combine<Takings>{.group_by = &Sale::shop,
                                        .combine = {{&Takings::cents, agg::sum(&Sale::cents)},
                                                    {&Takings::best, agg::top(3, &Sale::cents)}}};
  pipeline.expect(takings, {{"north", 500, {500}}, {"north", 800, {500, 300}}});
  pipeline.run();
}

struct Spread {
  int least = 0;
  int greatest = 0;
};

struct SpreadOf {
  using Input = Sale;
  using Accumulator = std::optional<Spread>;

  void add(Accumulator& spread, const Sale& sale) const {
    merge(spread, Spread{sale.cents, sale.cents});
    if (sale.cents < 0) throw std::invalid_argument("a refund is not a sale");
  }
  void merge(Accumulator& spread, const Accumulator& other) const {
    if (!spread) spread = other;
    if (!other) return;
    spread = {std::min(spread->least, other->least), std::max(spread->greatest, other->greatest)};
  }
  Spread extract(const Accumulator& spread) const { return spread.value(); }
};

TEST(Combine, AUsersCombinerThatThrowsLosesOnlyThatElement) {
  TestPipeline pipeline;
  pipeline.expect(
      pipeline | Create<Sale>{{{"a", 3}, {"a", -9}, {"b", 7}}} | CombineGlobally(SpreadOf{}),
      {{3, 7}});
  pipeline.expect_dead_letters(1);
  EXPECT_EQ(pipeline.run()[0].reason, "a refund is not a sale");
}

TEST(Combine, PerKeyWithTheReadyCombiners) {
  TestPipeline pipeline;
  const auto pairs = pipeline | Create<Pair>{{{"a", 1}, {"b", 2}, {"a", 4}}};
  pipeline.expect(pairs | CombinePerKey(Sum<int>{}), {{"a", 5}, {"b", 2}});
  pipeline.expect(pairs | CombinePerKey(Count<int>{}), {{"a", 2}, {"b", 1}});
  pipeline.expect(pairs | CombinePerKey(Mean<int>{}), {{"a", 2.5}, {"b", 2.0}});
  pipeline.expect(pairs | CombinePerKey(Max<int>{}), {{"a", 4}, {"b", 2}});
  pipeline.run();
}

TEST(Combine, ASumThatOverflowsIsADeadLetterUnlessItComesBack) {
  using Big = std::int64_t;
  constexpr Big kMost = std::numeric_limits<Big>::max();
  TestPipeline pipeline;
  pipeline.expect(pipeline |
                      Create<KV<int, Big>>{{{1, kMost}, {1, 1}, {2, kMost}, {2, 1}, {2, -2}}} |
                      CombinePerKey(Sum<Big>{}),
                  {{2, kMost - 1}});
  pipeline.expect_dead_letters(1);
  EXPECT_THAT(pipeline.run()[0].reason, HasSubstr("too large"));
}

TEST(Combine, SessionsMergeTheirAccumulatorsAndTellTheirWindows) {
  TestPipeline pipeline;
  const auto clicks =
      TestStream<int>().add(at(0s), 1).add(at(18s), 2).add(at(9s), 4).add(at(60s), 8);
  pipeline.expect(pipeline | clicks | WindowInto{session_windows(10s)} |
                      CombineGlobally(Sum<int>{}) | Map([](std::int64_t sum, Context& context) {
                        return KV<Timestamp, std::int64_t>{context.window().end, sum};
                      }),
                  {{at(28s), 7}, {at(70s), 8}});
  pipeline.run();
}

struct Both {
  Text key;
  std::vector<Sale> sales;
  std::vector<int> targets;
};

TEST(GroupByKey, ListsTheValuesOfOneOrSeveralCollections) {
  TestPipeline pipeline;
  const auto sales = pipeline | three_sales() | WithKeys(&Sale::shop);
  const auto targets = pipeline | Create<Pair>{{{"b", 10}, {"c", 20}}};
  pipeline.expect(sales | GroupByKey{}, {{"a", {{"a", 1}, {"a", 4}}}, {"b", {{"b", 2}}}});
  pipeline.expect(sales | CoGroupByKey<Both>(targets),
                  {{"a", {{"a", 1}, {"a", 4}}, {}}, {"b", {{"b", 2}}, {10}}, {"c", {}, {20}}});
  pipeline.run();
}

struct Shop {
  Text shop;
  Text city;
};
struct Placed {
  int cents = 0;
  std::optional<Text> city;
};

TEST(Join, ByItsStepOrBySql) {
  TestPipeline pipeline;
  const auto sales = pipeline | three_sales();
  const auto shops = pipeline | Create<Shop>{{{"b", "Oslo"}}};
  pipeline.expect(sales | Join<Placed>{.right = shops, .on = &Sale::shop, .type = JoinType::left},
                  {{1, std::nullopt}, {2, "Oslo"}, {4, std::nullopt}});
  pipeline.expect(
      sales | Sql<Placed>{"FROM PCOLLECTION JOIN shops USING (shop)", {{"shops", shops}}},
      {{2, "Oslo"}});
  pipeline.run();
}

struct Basket {
  Text shop;
  std::vector<int> cents;
};
struct Hourly {
  Timestamp hour;
  int sales = 0;
};

TEST(RowSteps, ExplodeDeduplicateAndDate) {
  TestPipeline pipeline;
  pipeline.expect(pipeline | Create<Basket>{{{"a", {1, 2, 2, 3600}}}} |
                      Explode<Sale>{&Basket::cents} | Deduplicate{{&Sale::shop, &Sale::cents}} |
                      AssignTimestamps{&Sale::cents} | WindowInto{fixed_windows(1h)} |
                      Combine{.combine = {{"sales", agg::count()}}} |
                      ExtractWindowingInfo<Hourly>{{{&Hourly::hour, "window_start"}}},
                  {{at(0h), 2}, {at(1h), 1}});
  pipeline.run();
}

}  // namespace millrace::grouping_test
