# Ball-by-ball events to four tables: deliveries, overs, bowlers and dead letters.
# demo.sh shows how to make the input and run it.
options:
  job_name: cricket

pipeline:
  transforms:
    - type: chain
      name: Deliveries
      transforms:
        - type: ReadFromJson
          name: Read
          config:
            path: deliveries.jsonl
            schema: >-
              delivery_id:INT64, match_id:INT64, innings:INT64, over:INT64, ball:INT64,
              runs_scored:INT64, is_wicket:BOOL, bowler:STRING, batter:STRING, event_ts:TIMESTAMP
            event_time: event_ts

        # Before Validate, so that a bad delivery which is sent twice is one dead letter.
        - type: Deduplicate
          config: {key: delivery_id}

        - type: Validate
          config:
            rules:
              - check: runs_scored BETWEEN 0 AND 6
                reason: "invalid runs: {runs_scored}"
              - check: bowler <> '' AND batter <> ''
                reason: missing bowler or batter

        - type: LookupJoin
          name: AddMatch
          config:
            path: matches.csv
            key: match_id
            fields: [venue, home, away]
            unmatched: dead_letter

        - type: MapToFields
          name: Enrich
          config:
            append: true
            fields:
              phase: >-
                CASE WHEN "over" <= 6 THEN 'powerplay' WHEN "over" <= 15 THEN 'middle'
                ELSE 'death' END
              is_boundary: runs_scored IN (4, 6)
              batting_team: if(innings = 1, home, away)
              bowling_team: if(innings = 1, away, home)

    - type: WriteToDuckDB
      name: WriteDeliveries
      input: Deliveries
      config: &warehouse {path: cricket.duckdb, table: deliveries, write_disposition: WRITE_TRUNCATE}

    - type: chain
      name: Overs
      input: Deliveries
      transforms:
        # An over takes three minutes here, so each window holds one.
        - type: Combine
          windowing: {type: fixed, size: 3m}
          config:
            group_by: [match_id, innings, over, batting_team, bowler, venue]
            combine:
              balls: count(*)
              runs: sum(runs_scored)
              wickets: sum(is_wicket)
        - type: ExtractWindowingInfo
          config:
            fields: {started_at: window_start}
        - type: WriteToDuckDB
          name: Write
          config: {<<: *warehouse, table: overs}

    - type: chain
      name: Bowlers
      input: Deliveries
      transforms:
        - type: Combine
          config:
            group_by: [bowler, bowling_team]
            combine:
              balls: count(*)
              runs: sum(runs_scored)
              wickets: sum(is_wicket)
        - type: MapToFields
          name: Economy
          config:
            append: true
            fields:
              economy: round(runs * 6 / balls, 2)
        - type: WriteToDuckDB
          name: Write
          config: {<<: *warehouse, table: bowlers}

dead_letters:
  type: WriteToDuckDB
  config: {<<: *warehouse, table: dead_letters}

tests:
  - name: A repeated delivery counts once, and nine runs is a dead letter
    mock_outputs:
      - name: Deliveries/Read
        elements:
          - &four {delivery_id: 1, runs_scored: 4, bowler: B Khan, batter: A Rao,
                   event_ts: "2026-03-20T14:00:00Z"}
          - *four
          - {<<: *four, delivery_id: 2, runs_scored: 9}
    expected_outputs:
      - name: Deliveries/Validate
        elements: [{delivery_id: 1, runs_scored: 4}]
    expected_dead_letters:
      - {kind: invalid, reason: "invalid runs: 9"}

  - name: Economy is runs for every six balls
    mock_outputs:
      - name: Deliveries
        elements:
          - {bowler: B Khan, bowling_team: Brindle, runs_scored: 4, is_wicket: false}
          - {bowler: B Khan, bowling_team: Brindle, runs_scored: 1, is_wicket: false}
          - {bowler: B Khan, bowling_team: Brindle, runs_scored: 0, is_wicket: true}
    expected_inputs:
      - name: Bowlers/Write
        elements: [{bowler: B Khan, balls: 3, wickets: 1, economy: 10}]
