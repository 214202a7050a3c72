# Hot items: every 5 seconds, the auctions with the most bids in the last 10.
pipeline:
  type: chain
  transforms:
    - type: ReadFromJson
      config:
        path: "{{ input }}"
        schema: "date_time:INT64, bid:STRUCT<auction INT64>"
        event_time: {field: date_time, unit: ms, max_delay: 0s}

    - type: Filter
      config: {keep: bid IS NOT NULL}

    - type: MapToFields
      config:
        fields: {auction: bid.auction}

    - type: Combine
      windowing: {type: sliding, size: 10s, period: 5s}
      config:
        group_by: auction
        combine: {bids: count(*)}

    - type: Sql
      config:
        query: FROM PCOLLECTION WHERE bids = (SELECT max(bids) FROM PCOLLECTION)

    - type: ExtractWindowingInfo
      config: {fields: [window_start]}

    - type: WriteToDuckDB
      config: {path: "{{ warehouse }}", table: q5}
