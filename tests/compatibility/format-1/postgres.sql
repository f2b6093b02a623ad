SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA _ingot;
CREATE FUNCTION _ingot.capture_46993c1b438129ee() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$#variable_conflict use_column
DECLARE
    fits boolean;
BEGIN
    BEGIN
        WITH trial AS (INSERT INTO "_ingot"."capture_46993c1b438129ee" ("_ingot_writer", "id") SELECT pg_current_xact_id(), entry."id" FROM changed AS entry WHERE false)
        SELECT true AND pg_typeof(entry."id")::oid = '23' INTO fits FROM changed AS entry LIMIT 1;
    EXCEPTION WHEN syntax_error_or_access_rule_violation OR invalid_schema_name
                   OR internal_error THEN
        RETURN NULL;
    END;
    IF fits THEN
        INSERT INTO "_ingot"."capture_46993c1b438129ee" ("_ingot_writer", "id") SELECT pg_current_xact_id(), entry."id" FROM changed AS entry;
        IF TG_OP = 'UPDATE' THEN
            INSERT INTO "_ingot"."capture_46993c1b438129ee" ("_ingot_writer", "id") SELECT pg_current_xact_id(), entry."id" FROM earlier AS entry;
        END IF;
    END IF;
    RETURN NULL;
END$$;
COMMENT ON FUNCTION _ingot.capture_46993c1b438129ee() IS '{"view_schema":"public","view":"totals","table_schema":"public","table":"raw","columns":["id"],"wiring":"a2ccf514bb65669c"}';
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE _ingot.capture_46993c1b438129ee (
    _ingot_writer xid8,
    id integer
);
ALTER TABLE ONLY _ingot.capture_46993c1b438129ee REPLICA IDENTITY FULL;
COMMENT ON TABLE _ingot.capture_46993c1b438129ee IS '{"view_schema":"public","view":"totals","table_schema":"public","table":"raw","columns":["id"],"wiring":"a2ccf514bb65669c"}';
CREATE TABLE _ingot.ingot_state (
    schema_name text NOT NULL COLLATE pg_catalog."C",
    relation_name text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    document text NOT NULL,
    identity oid
);
CREATE TABLE public._ingot_batches_88ef566436d1 (
    id integer,
    amount integer,
    divisor integer
);
CREATE TABLE public.batches (
    id integer,
    amount integer,
    divisor integer
);
CREATE TABLE public.counter (
    builds integer
);
CREATE TABLE public.feed (
    id integer
);
CREATE TABLE public.history (
    id integer,
    amount integer,
    valid_from timestamp with time zone,
    valid_to timestamp with time zone
);
CREATE TABLE public.raw (
    id integer,
    amount integer,
    divisor text
);
CREATE TABLE public.totals (
    parity integer,
    total integer
);
COMMENT ON TABLE public.totals IS 'The total amount.';
INSERT INTO _ingot.ingot_state VALUES ('', '', 'format', '{"version":1}', NULL);
INSERT INTO _ingot.ingot_state VALUES ('public', 'counter', 'destination', '{"created":true,"materialization":"counting","fingerprint":"5e3da3b1fcbb425b","sql":"SELECT @@@builds AS builds","project":"test","target":"default","model":"counter","commit":"20261225T121401Z-1dab80b2/1798200841264415/2","state":{"counting":{"builds":2}}}', 16438);
INSERT INTO _ingot.ingot_state VALUES ('public', 'totals', 'destination', '{"indexes":{"totals_total_a1fc6fdb_idx":"a1fc6fdb8ec11b4b"},"created":true,"comments":{"":"The total amount."},"materialization":"materialized_view","fingerprint":"69d012ca86751f95","sql":"SELECT id % 2 AS parity, CAST(sum(amount) AS INT) AS total FROM \"public\".\"raw\" GROUP BY 1","project":"test","target":"default","model":"totals","commit":"20261225T121401Z-1dab80b2/1798200841264415/3","state":{"materialized_view":{"refreshed_at":1798200841,"header":"2f16f4f7442d8b37","signature":"05b2e41618a1afcd cc2008c1c7f193f0","view":"16434 16434 {-822401151,-1340675315}","key":["parity"],"tables":{"\"public\".\"raw\"":"d365e630bb7efc61"}}}}', 16434);
INSERT INTO _ingot.ingot_state VALUES ('public', 'history', 'destination', '{"created":true,"materialization":"snapshot","fingerprint":"9aaaad34ac2927d0","sql":"SELECT id, amount FROM \"public\".\"raw\"","history":true,"project":"test","target":"default","model":"history","commit":"20261225T121401Z-1dab80b2/1798200841264415/3","state":{"snapshot":{"history":{"layout":"(\"id\") from \"valid_from\" to \"valid_to\""}}}}', 16412);
INSERT INTO _ingot.ingot_state VALUES ('public', 'feed', 'destination', '{"created":true,"materialization":"sink","fingerprint":"3d78c2a252260db7","sql":"SELECT id FROM \"public\".\"raw\"","project":"test","target":"default","model":"feed","commit":"20261225T121401Z-1dab80b2/1798200841264415/3","state":{"sink":{"created":true,"watermarks":{"feed":{"column":"id","value":"4"}}}}}', 16399);
INSERT INTO _ingot.ingot_state VALUES ('public', 'batches', 'working', '{"relations":[{"schema":"public","name":"_ingot_batches_88ef566436d1","kind":"table","keep":"shadow","project":"test","target":"default"}]}', 16409);
INSERT INTO _ingot.ingot_state VALUES ('public', 'batches', 'destination', '{"project":"test","target":"default","model":"batches","commit":"20261225T121401Z-7a5eaebf/1798200841398964/3","created":true,"state":{"incremental":{"clock":1798200841075805,"resume":null,"shadow":{"definition":"7c0bcd44d5ba41d2","start":"1","clock":1798200841398964,"resume":"3","rows":2}}},"materialization":"incremental","fingerprint":"464c07938154a563","sql":"SELECT id, amount, CAST(divisor AS INT) AS divisor FROM \"public\".\"raw\""}', 16409);
INSERT INTO public._ingot_batches_88ef566436d1 VALUES (1, 11, 1);
INSERT INTO public._ingot_batches_88ef566436d1 VALUES (2, 20, 1);
INSERT INTO public.batches VALUES (1, 10, 1);
INSERT INTO public.batches VALUES (2, 20, 1);
INSERT INTO public.counter VALUES (2);
INSERT INTO public.feed VALUES (1);
INSERT INTO public.feed VALUES (2);
INSERT INTO public.feed VALUES (3);
INSERT INTO public.feed VALUES (4);
INSERT INTO public.history VALUES (2, 20, '2026-12-25 12:14:01.075805+00', NULL);
INSERT INTO public.history VALUES (1, 10, '2026-12-25 12:14:01.075805+00', '2026-12-25 12:14:01.264415+00');
INSERT INTO public.history VALUES (1, 11, '2026-12-25 12:14:01.264415+00', NULL);
INSERT INTO public.history VALUES (3, 30, '2026-12-25 12:14:01.264415+00', NULL);
INSERT INTO public.history VALUES (4, 40, '2026-12-25 12:14:01.264415+00', NULL);
INSERT INTO public.raw VALUES (2, 20, '1');
INSERT INTO public.raw VALUES (1, 11, '1');
INSERT INTO public.raw VALUES (3, 30, 'none');
INSERT INTO public.raw VALUES (4, 40, '1');
INSERT INTO public.totals VALUES (0, 60);
INSERT INTO public.totals VALUES (1, 41);
ALTER TABLE ONLY _ingot.ingot_state
    ADD CONSTRAINT ingot_state_pkey PRIMARY KEY (schema_name, relation_name, kind);
CREATE INDEX totals_total_a1fc6fdb_idx ON public.totals USING btree (total);
CREATE TRIGGER ingot_capture_46993c1b438129ee_delete AFTER DELETE ON public.raw REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION _ingot.capture_46993c1b438129ee();
ALTER TABLE public.raw ENABLE ALWAYS TRIGGER ingot_capture_46993c1b438129ee_delete;
CREATE TRIGGER ingot_capture_46993c1b438129ee_insert AFTER INSERT ON public.raw REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION _ingot.capture_46993c1b438129ee();
ALTER TABLE public.raw ENABLE ALWAYS TRIGGER ingot_capture_46993c1b438129ee_insert;
CREATE TRIGGER ingot_capture_46993c1b438129ee_update AFTER UPDATE ON public.raw REFERENCING OLD TABLE AS earlier NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION _ingot.capture_46993c1b438129ee();
ALTER TABLE public.raw ENABLE ALWAYS TRIGGER ingot_capture_46993c1b438129ee_update;
REVOKE ALL ON FUNCTION _ingot.capture_46993c1b438129ee() FROM PUBLIC;
