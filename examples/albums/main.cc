// Albums go from Postgres to BigQuery. Each one that cannot becomes a line of text in a bucket.

#include <algorithm>

#include "millrace/millrace.h"

using namespace millrace;

struct Options {
  std::string postgres;
  std::string table;
  std::string failures;
};

/// As Postgres has it.
struct Album {
  std::int64_t album_id = 0;
  std::optional<std::string> title;
  std::optional<std::string> artist;
};

/// As BigQuery gets it.
struct Release {
  std::int64_t album_id = 0;
  std::string title;
  std::string artist;
  std::optional<int> disc;
};

/// A dead letter of the sink.
struct Refusal {
  Release element;
  std::string reason;
};

constexpr auto kAlbums =
    "SELECT album_id, title, name AS artist FROM album LEFT JOIN artist USING (artist_id)";

std::string failure_line(std::int64_t album_id, std::string reason) {
  std::ranges::replace(reason, '\n', ' ');
  return "album " + std::to_string(album_id) + ": " + reason;
}

void catalogue(const Album& album, Emitter<Release>& releases, Emitter<std::string>& failures) {
  const auto fail = [&](const char* why) { failures.emit(failure_line(album.album_id, why)); };
  if (album.title.value_or("").empty()) return fail("it has no title");
  if (!album.artist) return fail("its artist is unknown");

  Release release{album.album_id, *album.title, *album.artist, std::nullopt};
  for (int disc = 1; disc <= 9; ++disc) {
    const std::string mark = " [Disc " + std::to_string(disc) + "]";
    const std::size_t at = release.title.find(mark);
    if (at == std::string::npos) continue;
    release.title.erase(at, mark.size());
    release.disc = disc;
  }
  releases.emit(std::move(release));
}

void build(Pipeline& pipeline, const Options& options) {
  const auto [releases, unfit] =
      pipeline | ReadFromPostgres<Album>{.url = options.postgres, .query = kAlbums} |
      "Catalogue" >> ParDo(catalogue);

  const Written written = releases | WriteToBigQuery{.table = options.table, .truncate = true};
  const auto refused = written.errors().as<Refusal>() | Map([](const Refusal& refusal) {
                         return failure_line(refusal.element.album_id, refusal.reason);
                       });
  unfit | Flatten(refused) | WriteToText{.path = options.failures, .truncate = true};
}

int main(int argc, char** argv) {
  const About about{
      .name = "albums",
      .summary = "Loads a music shop's albums from Postgres into BigQuery, in place of the last.",
      .options = {{&Options::postgres, "The database with `album` and `artist`", "URL", true},
                  {&Options::table, "The table to write", "PROJECT:DATASET.TABLE", true},
                  {&Options::failures, "Where failures go: gs://BUCKET/NAME", "PATH", true}}};
  return run(argc, argv, about, build);
}
