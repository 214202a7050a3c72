# Selection: the bids on every 123rd auction.
pipeline:
  type: chain
  transforms:
    - type: ReadFromJson
      config:
        path: "{{ input }}"
        schema: "date_time:INT64, bid:STRUCT<auction INT64, price INT64>"
        event_time: {field: date_time, unit: ms, max_delay: 0s}

    - type: Filter
      config: {keep: bid.auction % 123 = 0}

    - type: MapToFields
      config:
        fields: {auction: bid.auction, price: bid.price}

    - type: WriteToDuckDB
      config: {path: "{{ warehouse }}", table: q2}
