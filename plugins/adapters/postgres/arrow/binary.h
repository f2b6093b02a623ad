/*
 * COPY's binary format, to and from Arrow.
 *
 * A row is a count of values, and each value is its length and bytes; every integer is big-endian.
 * A value that the other side cannot hold is described in words that follow "it has".
 */
#pragma once

#include <endian.h>
#include <postgres_ext.h>

#include "arrow/batch.h"
#include "arrow/cell.h"

/* A signature, no flags, and no extension. */
#define POSTGRES_COPY_HEADER "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"

/* The server counts from 2000, and Arrow from 1970. */
#define POSTGRES_EPOCH_DAYS 10957
#define POSTGRES_EPOCH_MICROSECONDS (INT64_C(86400) * ARROW_MICROSECONDS * POSTGRES_EPOCH_DAYS)

enum {
    POSTGRES_NUMERIC_BASE = 10000,
    POSTGRES_NUMERIC_DIGITS = 4, /* decimal ones in each of that base */
    POSTGRES_NUMERIC_NEGATIVE = 0x4000,
    POSTGRES_NUMERIC_NAN = 0xC000,
    POSTGRES_NUMERIC_INFINITY = 0xD000,
    POSTGRES_NUMERIC_MINUS_INFINITY = 0xF000,
    POSTGRES_MOST_DIMENSIONS = 6,
};

/* Bytes from the server. Reading past the end gives zeros and sets `overrun`. */
typedef struct postgres_reader {
    const char *next;
    size_t left;
    bool overrun;
} postgres_reader;

/* Adds the next row to the batch. */
ingot_status postgres_decode_row(ingot_scope *scope, postgres_reader *rows, arrow_batch *batch);

/* Nests each list field as deeply as the next row's array in it has dimensions. */
void postgres_note_dimensions(ingot_scope *scope, postgres_reader *rows, arrow_fields *fields);

/* How the server stores a field's values. */
typedef struct postgres_storage {
    const char *type;
    Oid innermost;
} postgres_storage;

postgres_storage postgres_choose_storage(ingot_scope *scope, const arrow_field *field);

typedef struct postgres_encoder {
    arrow_fields fields;
    INGOT_LIST(Oid) types; /* each field's `innermost` */
    arrow_bytes output;
    ingot_buffer digits;
} postgres_encoder;

void postgres_encode_header(postgres_encoder *encoder);
ingot_status postgres_encode_row(postgres_encoder *encoder, const struct ArrowArray *batch,
                                 int64_t row);
void postgres_encode_trailer(postgres_encoder *encoder);
