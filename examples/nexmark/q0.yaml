# Pass through: every event, unchanged.
pipeline:
  type: chain
  transforms:
    - type: ReadFromJson
      config:
        path: "{{ input }}"
        schema: >-
          date_time:INT64,
          bid:STRUCT<auction INT64, bidder INT64, price INT64, extra STRING>,
          auction:STRUCT<id INT64, item_name STRING, description STRING, initial_bid INT64,
            reserve INT64, expires INT64, seller INT64, category INT64, extra STRING>,
          person:STRUCT<id INT64, name STRING, email_address STRING, credit_card STRING,
            city STRING, state STRING, extra STRING>
        event_time: {field: date_time, unit: ms, max_delay: 0s}

    - type: WriteToDuckDB
      config: {path: "{{ warehouse }}", table: q0}
