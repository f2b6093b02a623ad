/* The statement behind a survey. */
#ifndef POSTGRES_SURVEY_QUERY_H
#define POSTGRES_SURVEY_QUERY_H

/* Takes a schema, a name, and the digest to insist on or NULL. No rows: no such relation. */
extern const char postgres_survey_query[];

enum { POSTGRES_FACT_KIND, POSTGRES_FACT_JSON, POSTGRES_FACT_DIGEST };

#endif
