/* The names and marks by which the adapter recognizes the objects that it has made. */
#pragma once

#include "wire/session.h"

/* The host starts the name of every working relation with this. */
#define POSTGRES_WORKING_PREFIX "_ingot_"

/* The name of every trigger that captures changes starts with this. Promotion does not carry these
 * triggers over. */
#define POSTGRES_CAPTURE_TRIGGER "ingot_capture_"

/* This opens the comment that ends the body of each of the project's functions. */
#define POSTGRES_FUNCTION_MARK " /* made by Ingot: "

/* Returns a name for a short-lived object. It starts like `stem`, and differs for each
 * `purpose`. */
const char *postgres_interim_name(ingot_scope *scope, const char *stem, const char *purpose);
