/* The ctx's services, with the structs that a materialization passes brought to full size. */
#pragma once

#include <ingot/materialization.h>

/* Puts such services in place of the ctx's. Their tables live in the ctx's present scope. */
void sized_services_install(ingot_ctx *ctx);
