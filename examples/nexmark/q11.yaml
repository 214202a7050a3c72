# User sessions: how many bids each bidder makes before pausing for 10 seconds, 100,000 at most.
pipeline:
  type: chain
  transforms:
    - type: ReadFromJson
      config:
        path: "{{ input }}"
        schema: "date_time:INT64, bid:STRUCT<bidder INT64>"
        event_time: {field: date_time, unit: ms, max_delay: 0s}

    - type: Filter
      config: {keep: bid IS NOT NULL}

    - type: MapToFields
      config:
        fields: {bidder: bid.bidder}

    - type: Combine
      windowing:
        type: sessions
        gap: 10s
        allowed_lateness: 1s
        trigger: {repeatedly: {count: 100000}}
        accumulation: discarding
      config:
        group_by: bidder
        combine: {bids: count(*)}

    - type: WriteToDuckDB
      config: {path: "{{ warehouse }}", table: q11}
