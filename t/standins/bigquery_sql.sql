-- GoogleSQL's functions for PostgreSQL, as far as the printed scripts use them.

CREATE FUNCTION "if"(boolean, anycompatible, anycompatible) RETURNS anycompatible
  LANGUAGE sql AS 'SELECT CASE WHEN $1 THEN $2 ELSE $3 END';
CREATE FUNCTION to_json_string(anyelement) RETURNS text
  LANGUAGE sql AS $$SELECT coalesce(to_json($1)::text, 'null')$$;
CREATE FUNCTION parse_json(text, wide_number_mode text) RETURNS json RETURN $1::json;
CREATE FUNCTION error(text) RETURNS float8 STABLE
  LANGUAGE plpgsql AS $$BEGIN RAISE '%', $1; END$$;
CREATE FUNCTION split(text, text) RETURNS text[] RETURN string_to_array($1, $2);
CREATE FUNCTION sha256(text) RETURNS bytea RETURN sha256(convert_to($1, 'UTF8'));
CREATE FUNCTION regexp_extract_all(text, text) RETURNS text[]
  RETURN ARRAY(SELECT found[1] FROM regexp_matches($1, $2, 'g') AS found);
CREATE FUNCTION safe_parse_timestamp(format text, text) RETURNS timestamptz
  RETURN CASE WHEN format = '%Y%m%d' AND $2 ~ '^\d{8}$' THEN to_timestamp($2, 'YYYYMMDD') END;
CREATE FUNCTION array_length(bigint[]) RETURNS int RETURN cardinality($1);

CREATE FUNCTION unix_millis(timestamptz) RETURNS bigint RETURN floor(extract(epoch FROM $1) * 1000);
CREATE FUNCTION timestamp_millis(bigint) RETURNS timestamptz
  RETURN timestamptz 'epoch' + $1 * interval '1 millisecond';
CREATE FUNCTION today(zone text) RETURNS date RETURN date(now() AT TIME ZONE zone);
CREATE FUNCTION date(timestamptz, zone text) RETURNS date RETURN date($1 AT TIME ZONE zone);
CREATE FUNCTION midnight(date, zone text) RETURNS timestamptz RETURN $1::timestamp AT TIME ZONE zone;
CREATE FUNCTION last_day(date, unit text) RETURNS date
  RETURN date(date_trunc(unit, $1) + ('1 ' || unit)::interval) - 1;
CREATE FUNCTION generate_date_array(date, date) RETURNS date[]
  RETURN ARRAY(SELECT date(generate_series($1, $2, '1 day')));
CREATE FUNCTION timestamp_diff(timestamptz, timestamptz, unit text) RETURNS bigint
  RETURN trunc(extract(epoch FROM $1 - $2) / extract(epoch FROM ('1 ' || unit)::interval));

-- For DATE_ADD, DATETIME_ADD, TIMESTAMP_ADD and their like, which keep their argument's type.
CREATE FUNCTION time_add(anyelement, interval) RETURNS anyelement
  LANGUAGE plpgsql AS 'BEGIN RETURN $1 + $2; END';
CREATE FUNCTION time_sub(anyelement, interval) RETURNS anyelement
  LANGUAGE plpgsql AS 'BEGIN RETURN $1 - $2; END';
CREATE FUNCTION time_trunc(anyelement, unit text) RETURNS anyelement
  LANGUAGE plpgsql AS 'BEGIN RETURN date_trunc(unit, $1); END';

-- An aggregate skips NULL if its step is STRICT.
CREATE FUNCTION later(anyelement, anyelement) RETURNS anyelement STRICT LANGUAGE sql AS 'SELECT $2';
CREATE AGGREGATE last_not_null(anyelement) (SFUNC = later, STYPE = anyelement);

-- The state is the fraction, followed by the values.
CREATE FUNCTION gather(numeric[], value numeric, fraction numeric) RETURNS numeric[]
  RETURN fraction || $1[2:] || value;
CREATE FUNCTION pick(numeric[]) RETURNS numeric
  RETURN (SELECT percentile_disc($1[1]) WITHIN GROUP (ORDER BY v) FROM unnest($1[2:]) AS v);
CREATE AGGREGATE percentile(numeric, numeric) (SFUNC = gather, STYPE = numeric[], FINALFUNC = pick);

-- STRUCT(x AS value). Without the second field, one that holds a NULL would itself be NULL.
CREATE FUNCTION make_struct(kind text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TYPE %1$I AS (value %2$s, present boolean);
    CREATE FUNCTION struct(%2$s) RETURNS %1$I RETURN ($1, TRUE)::%1$I', 'struct ' || kind, kind);
END $$;
SELECT make_struct(kind), make_struct(kind || '[]') FROM unnest(
  '{text, bigint, numeric, float8, boolean, date, time, timestamp, timestamptz, interval, json, bytea}'::text[]
) AS kind;

-- Of INFORMATION_SCHEMA.COLUMN_FIELD_PATHS: a row for each column, and for each field in one.
CREATE FUNCTION field_paths(dataset text) RETURNS TABLE (table_name name) LANGUAGE sql AS $$
  WITH RECURSIVE paths(owner, inner_fields, is_field) AS (
    SELECT relname, oid, FALSE FROM pg_class WHERE relnamespace = dataset::regnamespace
    UNION ALL
    SELECT owner, coalesce(E.typrelid, T.typrelid), TRUE
    FROM paths
    JOIN pg_attribute ON attrelid = inner_fields AND attnum > 0
    JOIN pg_type AS T ON T.oid = atttypid
    LEFT JOIN pg_type AS E ON E.oid = T.typelem
  )
  SELECT owner FROM paths WHERE is_field
$$;

CREATE FUNCTION generate_array(first bigint, last bigint) RETURNS bigint[]
RETURN ARRAY(SELECT generate_series(first, last));
CREATE FUNCTION date_from_unix_date(days bigint) RETURNS date RETURN DATE '1970-01-01' + days::int;
CREATE FUNCTION to_hex(bytes bytea) RETURNS text RETURN encode(bytes, 'hex');
CREATE FUNCTION rand() RETURNS float8 RETURN random();
