/*
 * OpenTelemetry's environment variables. They may be meant for other programs, so a wrong one gets
 * a warning, and is ignored. libcurl must have been loaded for all but the first function.
 */
#pragma once

#include "daemon/push/server.h"

bool otel_has_endpoint(void);

/* The URL that they ask for, as new text. NULL if brood can't send there. */
char *otel_url(void);

/* Fills in what an OTLP server, which has its URL, still lacks. */
void otel_complete(struct push_server *server);
