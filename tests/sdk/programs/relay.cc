// Moves sales from one system to another, through the typed connectors.

#include "millrace/millrace.h"

using namespace millrace;

struct Place {
  std::string city;
  std::vector<int> floors;
};
struct Sale {
  std::int64_t id = 0;
  std::string shop;
  std::optional<std::string> till;
  Timestamp sold_at;
  std::optional<Place> place;
};

struct Options {
  /// A system each.
  std::string from;
  std::string to;
  /// A topic, a subscription or a table each.
  std::string source;
  std::string target;
  std::string servers;
  std::string url;
  std::string order_by = "sold_at";
};

PCollection<Sale> read_sales(const Pipeline& pipeline, const Options& options) {
  if (options.from == "kafka") {
    return pipeline | ReadFromKafka<Sale>{.bootstrap_servers = options.servers,
                                          .topic = options.source,
                                          .key_field = &Sale::shop,
                                          .headers = &Sale::till,
                                          .consumer_config = {{"group.id", "${GROUP}"}}};
  }
  if (options.from == "pubsub") {
    return pipeline | ReadFromPubSub<Sale>{.subscription = options.source,
                                           .event_time = {.field = &Sale::sold_at},
                                           .attributes = {&Sale::shop, &Sale::till},
                                           .id_attribute = "receipt",
                                           .resume_delay = Duration(0)};
  }
  return pipeline | ReadFromJson<Sale>{options.source};
}

void write_sales(const PCollection<Sale>& sales, const Options& options) {
  if (options.to == "kafka") {
    sales | WriteToKafka{.bootstrap_servers = options.servers,
                         .topic = options.target,
                         .key_field = &Sale::shop,
                         .headers = &Sale::till,
                         .publish_time_field = &Sale::sold_at};
  } else if (options.to == "pubsub") {
    sales | WriteToPubSub{.topic = options.target,
                          .attributes = {&Sale::shop, &Sale::till},
                          .id_attribute = "receipt"};
  } else if (options.to == "postgres") {
    sales | WriteToPostgres{.url = options.url,
                            .table = options.target,
                            .key = &Sale::id,
                            .order_by = options.order_by};
  } else if (options.to == "bigquery") {
    sales | WriteToBigQuery{.table = options.target,
                            .time_partitioning = {{.field = &Sale::sold_at, .type = "MONTH"}},
                            .clustering_fields = &Sale::shop};
  } else {
    sales | Print{};
  }
}

int main(int argc, char** argv) {
  return run(argc, argv, [](Pipeline& pipeline, const Options& options) {
    if (options.from == "texts") {
      pipeline | ReadFromPubSub<std::string>{options.source} | WriteToPubSub{options.target};
    } else {
      write_sales(read_sales(pipeline, options), options);
    }
    pipeline.dead_letters() | WriteToDuckDB{.path = "warehouse.duckdb", .table = "dead_letters"};
  });
}
