# Columns that are not declared here have their types guessed from the file.
seeds:
  - name: raw_customers
    columns:
      - {name: id, type: BIGINT, audits: [not_null, unique]}
      - {name: updated_at, type: TIMESTAMP}
  - name: raw_orders
    columns:
      - {name: id, type: BIGINT, audits: [not_null, unique]}
      - {name: ordered_at, type: TIMESTAMP}
      - {name: updated_at, type: TIMESTAMP}
  - name: raw_visits
    columns:
      - {name: visited_at, type: TIMESTAMP}
