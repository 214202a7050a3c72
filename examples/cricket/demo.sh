#!/usr/bin/env bash
# Makes up a season of cricket in FOLDER, runs the pipeline on it, and queries the warehouse.
set -euo pipefail
usage="usage: demo.sh MILLRACE FOLDER"
millrace=$(realpath "${1:?$usage}")
folder=${2:?$usage}
pipeline=$(realpath "$(dirname "$0")/pipeline.yaml")
mkdir -p "$folder"
cd "$folder"

ask() {
  printf '\n%s\n\n' "$1"
  "$millrace" sql cricket.duckdb "$2"
}

"$millrace" generate matches --innings 112 >matches.csv
"$millrace" generate deliveries --innings 112 --invalid 1 --duplicates 6 --malformed 1 >deliveries.jsonl

printf 'A season of 56 matches, from %s to %s\n\n' "$folder/deliveries.jsonl" "$folder/cricket.duckdb"
"$millrace" run "$pipeline" --fresh

ask "Dead letters" "
  SELECT step, kind, count(*) AS letters, min(reason) AS example
  FROM dead_letters GROUP BY ALL ORDER BY step"
ask "The most economical bowlers" "
  SELECT bowler, bowling_team AS team, balls // 6 AS overs, runs, wickets, economy
  FROM bowlers ORDER BY economy, bowler LIMIT 3"
ask "The best overs" "
  SELECT runs, batting_team, bowler, venue, match_id, innings, \"over\"
  FROM overs ORDER BY runs DESC, started_at LIMIT 5"
