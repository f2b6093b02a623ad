COPY batches FROM 'batches.csv' (FORMAT 'csv', quote '"', delimiter ',', header 1);
COPY counter FROM 'counter.csv' (FORMAT 'csv', quote '"', delimiter ',', header 1);
COPY feed FROM 'feed.csv' (FORMAT 'csv', quote '"', delimiter ',', header 1);
COPY history FROM 'history.csv' (FORMAT 'csv', quote '"', delimiter ',', header 1);
COPY raw FROM 'raw.csv' (FORMAT 'csv', quote '"', delimiter ',', header 1);
COPY totals FROM 'totals.csv' (FORMAT 'csv', quote '"', delimiter ',', header 1);
COPY _ingot_batches_749f6bffbfdb FROM '_ingot_batches____f_bffbfdb.csv' (FORMAT 'csv', quote '"', delimiter ',', header 1);
COPY _ingot.ingot_state FROM '_ingot_ingot_state.csv' (FORMAT 'csv', force_not_null ('kind', 'schema_name', 'relation_name', 'document'), quote '"', delimiter ',', header 1);
