// The jobs of cells.yaml through the SDK. A cell names a source, a step and a sink.

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <expected>
#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/millrace.h"

using namespace millrace;
using namespace std::chrono_literals;

namespace sweep {

using Int = std::int64_t;

struct Options {
  std::string source = "json";
  std::string step;
  std::string sink = "sum";
  std::string key = "shop";
  std::string checked = "amount";
  Int events = 0;

  std::string path;
  std::string bootstrap_servers;
  std::string topic;
  std::string url;
  std::string table;
};

struct Sale {
  Int id, basket, shop, till, item;
  std::string customer;
  Int amount;
  double price;
  bool paid;
  Timestamp placed_at;
};
using Sales = PCollection<Sale>;

struct Narrow {
  Int id, amount;
};
struct Noted {
  Int id, basket, shop, till, item;
  std::string customer;
  Int amount;
  double price;
  bool paid;
  Timestamp placed_at;
  std::string note;
};
struct Nested {
  struct Address {
    struct Place {
      double lat, lon;
    };
    std::string city;
    Place place;
  };
  struct Line {
    std::string sku;
    Int units;
  };

  Int id, basket, shop, till, item;
  std::string customer;
  Int amount;
  double price;
  bool paid;
  Timestamp placed_at;
  Address address;
  std::vector<Line> lines;
};

struct Amount {
  Int amount;
};
struct Costed {
  Int id, amount;
  double cost;
  bool big;
};
struct Shared {
  Int amount;
  double each;
};
struct Labelled {
  Int amount;
  std::string label;
};
struct Debt {
  Int basket, owed;
};
struct Halves {
  Int key;
  std::vector<Sale> paid, owed;
};

struct MadeUpSales {
  using Element = Sale;
  using Position = Int;
  static constexpr bool kBounded = true;

  Int count;

  Supply read(Position& next, Emitter<Sale>& out) const {
    for (const Int end = std::min(count, next + 4000); next < end; ++next) {
      out.emit({.id = next, .customer = "customer-12345", .amount = next % 1000});
    }
    return next < count ? Supply::more : Supply::finished;
  }
};

struct RunningTotal {
  struct State {
    ValueState<Int> total;
  };

  static void process(const Sale& sale, State& state, Emitter<Amount>& out) {
    const Int total = state.total.read().value_or(0) + sale.amount;
    state.total.write(total);
    out.emit({total});
  }
};

PCollection<Row> read(const Pipeline& pipeline, const Options& options) {
  const auto rows = [&](const auto& source) { return (pipeline | source).template as<Row>(); };
  const std::string& name = options.source;
  const std::string& path = options.path;
  const TimeField time{.field = &Sale::placed_at, .max_delay = 1min};

  if (name == "json") return rows(ReadFromJson<Sale>{path, time});
  if (name == "watched") return rows(ReadFromJson<Sale>{path, time, true});
  if (name == "narrow") return rows(ReadFromJson<Narrow>{path});
  if (name == "inferred") return rows(ReadFromJson{path, time});
  if (name == "noted") return rows(ReadFromJson<Noted>{path, time});
  if (name == "nested") return rows(ReadFromJson<Nested>{path, time});
  if (name == "exploded") return rows(ReadFromJson<Nested>{path, time}) | Explode{&Nested::lines};
  if (name == "csv") return rows(ReadFromCsv<Sale>{path, time});
  if (name == "parquet") return rows(ReadFromParquet<Sale>{path, time});
  if (name == "own") return rows(ReadFrom{MadeUpSales{options.events}});
  if (name == "text") {
    const auto measure = [](const std::string& line) { return Amount{std::ssize(line)}; };
    return (pipeline | ReadFromText{path} | Map(measure)).as<Row>();
  }
  if (name == "kafka") {
    return rows(ReadFromKafka<Sale>{.bootstrap_servers = options.bootstrap_servers,
                                    .topic = options.topic,
                                    .event_time = time});
  }
  if (name == "postgres") {
    return rows(
        ReadFromPostgres<Sale>{.url = options.url, .table = options.table, .event_time = time});
  }
  throw PipelineError("there is no source " + name);
}

Labelled label(const Sale& sale) {
  std::string text = sale.customer;
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return {sale.amount, text + '/' + std::to_string(sale.shop)};
}

std::expected<Shared, std::string> share(const Sale& sale) {
  const Int parts = sale.till / 3;
  if (parts == 0) return std::unexpected("division by zero");
  return Shared{sale.amount, sale.price / static_cast<double>(parts)};
}

using MaybeApplied = std::optional<AnyCollection>;

MaybeApplied step_on_rows(const Sales& sales, const Options& options) {
  const std::string& name = options.step;
  const WindowInto minutes{fixed_windows(1min)};

  if (name == "map") {
    return sales | Map([](const Sale& sale) {
             return Costed{sale.id, (sale.amount * 2) + sale.till,
                           sale.price * static_cast<double>(sale.amount), sale.amount > 500};
           });
  }
  if (name == "map-text") return sales | Map(label);
  if (name == "bad-division") return sales | Map(share);
  if (name == "filter") return sales | Filter([](const Sale& sale) { return sale.amount < 500; });
  if (name == "validate") {
    const auto sound = [](const Sale& sale) {
      return sale.amount >= 0 && sale.amount <= 999 && !sale.customer.empty();
    };
    return sales | Validate(sound, "the sale is unsound");
  }
  if (name == "bad-rule") {
    return sales | Validate([](const Sale& sale) { return sale.till >= 3; }, "the till is shut");
  }
  if (name == "partition") {
    const auto parts = sales | Partition(3, [](const Sale& sale) { return sale.shop % 3; });
    return parts[0] | Flatten(parts[1], parts[2]);
  }
  if (name == "assign-timestamps") return sales | AssignTimestamps{&Sale::placed_at};
  if (name == "windowing-info") {
    return sales | minutes | ExtractWindowingInfo{{{"window_start", "window_start"}}};
  }
  if (name == "lookup") return sales | JoinTable{{"shops.csv"}, &Sale::shop};
  if (name == "sql-rows") {
    return sales | Sql{"SELECT id, amount + till AS amount FROM PCOLLECTION WHERE paid"};
  }
  return std::nullopt;
}

MaybeApplied step_with_state(const Sales& sales, const Options& options) {
  const std::string& name = options.step;
  const WindowInto minutes{fixed_windows(1min)};
  const auto half = [&](bool paid) {
    return sales | Filter([paid](const Sale& sale) { return sale.paid == paid; }) | minutes;
  };
  const WithKeys by_shop([](const Sale& sale) { return sale.shop; });

  if (name == "sql-window") {
    return sales | minutes |
           Sql{"SELECT shop, sum(amount) AS amount FROM PCOLLECTION GROUP BY shop"};
  }
  if (name == "deduplicate") return sales | Deduplicate{&Sale::id};
  if (name == "group-by-key") {
    return sales | minutes | by_shop | GroupByKey{} |
           Map([](const KV<Int, std::vector<Sale>>& all) { return Amount{std::ssize(all.value)}; });
  }
  if (name == "co-group-by-key") {
    return half(true) | by_shop | CoGroupByKey<Halves>(half(false) | by_shop) |
           Map([](const Halves& all) { return Amount{ssize(all.paid) + ssize(all.owed)}; });
  }
  if (name == "join") {
    const Map debt([](const Sale& sale) { return Debt{sale.basket, sale.amount}; });
    return half(true) | Join{half(false) | debt, &Sale::basket};
  }
  if (name == "entities") {
    return sales |
           BuildEntities({.key = &Sale::basket, .id = &Sale::id, .timeout = 1min, .min_events = 4},
                         [](std::span<const Sale> so_far) { return so_far.size() == 4; });
  }
  if (name == "stateful") return sales | Stateful(&Sale::shop, RunningTotal{});
  return std::nullopt;
}

MaybeApplied aggregation(const Sales& sales, const Options& options) {
  const std::string& name = options.step;
  const WindowInto minutes{fixed_windows(1min)};
  const CombinedField total{"amount", agg::sum(&Sale::amount)};
  const Combine sum{options.key, {total}};

  if (name == "combine") return sales | sum;
  if (name == "combine-own") {
    return sales | Combine{&Sale::shop, {{"amount", agg::custom(Sum<Int>{}, &Sale::amount)}}};
  }
  if (name == "combine-distinct") {
    return sales | Combine{&Sale::shop, {{"amount", agg::count_distinct(&Sale::amount)}}};
  }
  if (name == "combine-sketches") {
    return sales | Combine{&Sale::shop,
                           {total,
                            {"customer", agg::approx_count_distinct(&Sale::customer)},
                            {"price", agg::approx_quantiles(5, &Sale::price)}}};
  }
  if (name == "combine-ordered") {
    return sales | Combine{&Sale::shop,
                           {{"customer", agg::max(&Sale::customer)},
                            {"price", agg::top(3, &Sale::price)},
                            {"amount", agg::latest(&Sale::amount)}}};
  }

  if (name == "fixed") return sales | minutes | sum;
  if (name == "sliding") return sales | WindowInto{sliding_windows(1min, 10s)} | sum;
  if (name == "sessions") return sales | WindowInto{session_windows(3s)} | sum;
  if (name == "days") return sales | WindowInto{calendar_days("Europe/Lisbon")} | sum;
  if (name == "count") {
    const Windowing hundreds = global_window().triggered_by(repeatedly(after_count(100)));
    return sales | WindowInto{hundreds.discarding_panes()} | sum;
  }
  return std::nullopt;
}

void print_amounts(const Delivery& /*delivery*/, std::span<const Sale> sales) {
  std::string lines;
  for (const Sale& sale : sales) lines.append(std::to_string(sale.amount)).push_back('\n');
  std::cout << lines << std::flush;
}

void write(const PCollection<Row>& rows, const Options& options) {
  const std::string& name = options.sink;
  if (name == "sum") {
    return rows | WindowInto{global_window()} |
           Combine{.combine = {{"n", agg::count()},
                               {"total", agg::sum(options.checked)},
                               {"most", agg::max(options.checked)}}} |
           Print{};
  }

  const Sales sales = rows.as<Sale>();
  if (name == "sample") {
    return sales | Filter([](const Sale& sale) { return sale.id % 1000 == 0; }) |
           WriteToJson{"out/"};
  }
  if (name == "json") return sales | WriteToJson{"out/"};
  if (name == "print") return sales | Print{};
  if (name == "csv") return sales | WriteToCsv{"out/"};
  if (name == "text") {
    return sales | Map([](const Sale& sale) { return sale.customer; }) | WriteToText{"out/"};
  }
  if (name == "parquet") return sales | WriteToParquet{"out/"};
  if (name == "duckdb") return sales | WriteToDuckDB{"out.duckdb", "events"};
  if (name == "duckdb-keyed") return sales | WriteToDuckDB{"out.duckdb", "events", &Sale::id};
  if (name == "own") return sales | WriteTo(print_amounts);

  if (name == "kafka") {
    sales | WriteToKafka{options.bootstrap_servers, options.topic};
  } else if (name == "postgres") {
    sales | WriteToPostgres{.url = options.url, .table = options.table};
  } else {
    throw PipelineError("there is no sink " + name);
  }
}

void build(Pipeline& pipeline, const Options& options) {
  const PCollection<Row> rows = read(pipeline, options);
  if (options.step.empty()) return write(rows, options);
  for (const auto apply : {step_on_rows, step_with_state, aggregation}) {
    if (const MaybeApplied results = apply(rows.as<Sale>(), options)) {
      return write(PCollection<Row>(results->node()), options);
    }
  }
  throw PipelineError("there is no step " + options.step);
}

}  // namespace sweep

int main(int argc, char** argv) { return run(argc, argv, sweep::build); }
