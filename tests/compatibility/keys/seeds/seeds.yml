seeds:
  - name: codes
    columns: [{name: id, type: INT}]
    audits: [{row_count: {min: 1}}]
    grants: {select: [public]}
    csv_settings:
      delimiter: ";"
      quotechar: "'"
      encoding: utf-8
      na_values: [NA]
      decimal: ","
      date_format: "%d.%m.%Y"
      skip_rows: 0
      names: []
      empty_rows: skip
      skip_initial_space: true
