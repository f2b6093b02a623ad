/* Turns the server's errors into Ingot's errors and statuses. */
#pragma once

#include "wire/session.h"

/* The SQLSTATEs that the adapter acts on, under the names that PostgreSQL gives them. */
#define SQLSTATE_FEATURE_NOT_SUPPORTED "0A000"
#define SQLSTATE_NULL_VALUE_NOT_ALLOWED "22004"
#define SQLSTATE_INVALID_PARAMETER_VALUE "22023"
#define SQLSTATE_INVALID_TEXT_REPRESENTATION "22P02"
#define SQLSTATE_UNIQUE_VIOLATION "23505"
#define SQLSTATE_EXCLUSION_VIOLATION "23P01"
#define SQLSTATE_ACTIVE_SQL_TRANSACTION "25001"
#define SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST "2BP01"
#define SQLSTATE_INVALID_TRANSACTION_TERMINATION "2D000"
#define SQLSTATE_SERIALIZATION_FAILURE "40001"
#define SQLSTATE_DEADLOCK_DETECTED "40P01"
#define SQLSTATE_INSUFFICIENT_PRIVILEGE "42501"
#define SQLSTATE_DATATYPE_MISMATCH "42804"
#define SQLSTATE_WRONG_OBJECT_TYPE "42809"
#define SQLSTATE_CANNOT_COERCE "42846"
#define SQLSTATE_UNDEFINED_FUNCTION "42883"
#define SQLSTATE_DUPLICATE_SCHEMA "42P06"
#define SQLSTATE_INVALID_FUNCTION_DEFINITION "42P13"
#define SQLSTATE_INVALID_TABLE_DEFINITION "42P16"
#define SQLSTATE_LOCK_NOT_AVAILABLE "55P03"
#define SQLSTATE_QUERY_CANCELED "57014"
#define SQLSTATE_INTERNAL_ERROR "XX000"

/* A class is the first two characters of a SQLSTATE. */
#define SQLSTATE_CLASS_NOT_SUPPORTED "0A"
#define SQLSTATE_CLASS_DATA_EXCEPTION "22"
#define SQLSTATE_CLASS_INVALID_SCHEMA "3F"
#define SQLSTATE_CLASS_SYNTAX_OR_ACCESS "42"

/* Codes of Ingot's own errors that one part of the adapter raises and another tests for. */
#define POSTGRES_DEPENDENT_VIEWS "dependent_views"
#define POSTGRES_PUBLISHED_DDL "published_ddl"

/* SQL that raises an error unless `condition` holds, so that a check can travel in the middle of a
 * pipeline. Plain SQL cannot choose a SQLSTATE, so this casts one of the texts below to a number,
 * and postgres_fail recognizes it in the error. The condition must not be constant, or the planner
 * evaluates the cast. */
#define POSTGRES_ASSERT(condition, word)                                                           \
    "CAST(CASE WHEN " condition " THEN NULL ELSE '" word "' END AS integer)"
#define POSTGRES_CHANGED "ingot: changed meanwhile"
#define POSTGRES_REPOINTING_FAILED "ingot: view resists"
#define POSTGRES_DUMP_RUNS "ingot: dump runs"
#define POSTGRES_CLAIM_LOST "ingot: claim lost"
#define POSTGRES_CLAIM_RELEASED "ingot: claim released"

/* Records why `statement` failed on `connection->scope`, and returns the status that fits the
 * cause. `result` is NULL when libpq itself failed; it stays the caller's to clear. */
ingot_status postgres_fail(ingot_connection *connection, const PGresult *result,
                           const char *statement);

/* Fails with INGOT_RETRY, since the change must wait for pg_dump to end. */
ingot_status postgres_wait_for_dump(ingot_connection *connection);

/* Whether the scope's error came from the server, with this SQLSTATE or one of this class. */
bool postgres_failed_with(const ingot_scope *scope, const char *sqlstate);

/* Whether the statement failed because it cannot run inside a transaction block, as VACUUM
 * cannot. */
bool postgres_forbids_block(const ingot_scope *scope);

/* Whether the statement failed because its names, types or constants do not fit the database. */
bool postgres_failed_to_bind(const ingot_scope *scope);

/* libpq's last message, on one line and without secrets. */
const char *postgres_link_message(ingot_scope *scope, const PGconn *link);
