/* Views whose rows depend on who reads them. Stored rows cannot take the place of one. */
#ifndef POSTGRES_READER_CHECKS_H
#define POSTGRES_READER_CHECKS_H

#include "survey.h"

/* Sets the survey's `reader_check`, if it is of a view with grants. */
ingot_status postgres_find_reader_check(ingot_connection *connection, postgres_survey *survey);

#endif
