/* The report: one HTML file that holds its data, style and scripts, and needs no network. */
#pragma once

#include "compile/compiled.h"

#define REPORT_FILE "target/report.html"

/* `results` is the document of the last build, which this changes; NULL if nothing has run. */
const char *html_report(ingot_scope *scope, const compiled_project *compiled, ingot_value *results);
