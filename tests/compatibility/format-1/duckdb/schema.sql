CREATE SCHEMA _ingot;;
CREATE TABLE batches(id INTEGER, amount INTEGER, divisor INTEGER);;
CREATE TABLE counter(builds INTEGER);;
CREATE TABLE feed(id INTEGER);;
CREATE TABLE history(id INTEGER, amount INTEGER, valid_from TIMESTAMP WITH TIME ZONE, valid_to TIMESTAMP WITH TIME ZONE);;
CREATE TABLE raw(id INTEGER, amount INTEGER, divisor VARCHAR);;
CREATE TABLE totals(parity INTEGER, total INTEGER);;
CREATE TABLE _ingot_batches_749f6bffbfdb(id INTEGER, amount INTEGER, divisor INTEGER);;
CREATE TABLE _ingot.ingot_state(kind VARCHAR NOT NULL, schema_name VARCHAR NOT NULL, relation_name VARCHAR NOT NULL, "document" VARCHAR NOT NULL);;
CREATE INDEX totals_total_888891fc_idx ON totals(total);;

