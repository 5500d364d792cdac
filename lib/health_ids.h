/* SPDX-License-Identifier: MIT */
/* The findings about a node's health, which Ignore may name. */
#pragma once

#include <stddef.h>

static const char *const health_ids[] = {
	"hca-no-driver",     "too-few-ports", "port-missing",
	"port-down",	     "port-init",     "rate-low",
	"pcie-narrow",	     "pcie-slow",     "pkey-missing",
	"verbs-unusable",    "link-flapping", "link-errors",
	"ipoib-missing",     "ipoib-down",    "ipoib-address",
	"probe-timeout",     "probe-failed",  "firmware-differs",
	"counter-saturated", "config-line",   NULL,
};
