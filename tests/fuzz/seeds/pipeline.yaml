a: &a {keep: "b = '{{ a }}' -- {{ n }}", size: 16MiB}
b:
  <<: *a
  elements: [1.5, {at: 2026-03-20T10:00:00Z}, ~]
  url: >-
    postgresql://u:p@h
