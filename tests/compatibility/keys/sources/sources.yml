sources:
  - name: stored
    schema: raw
    table: other
    catalog: main
    change_capture: true
    description: A table.
    tags: [raw]
    enabled: true
    audits: [{row_count: {min: 1}}]
    columns: [{name: id, type: INT, nullable: false, description: The key., audits: [unique]}]
  - {name: computed, expression: SELECT 1 AS id}
  - {name: files, catalog: files, path: data, format: csv, csv_settings: {delimiter: ","}}
  - {name: loaded, managed: true, write_strategy: merge, unique_key: [id], cursor_column: id}
