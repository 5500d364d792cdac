/* SPDX-License-Identifier: MIT */
#pragma once

#include "lib/model/probe_request.h"
#include "probe/selftest/endpoint.h"

/* Plays every round on the request's ports. Each is sent to the caller as soon as it is over. */
struct trials selftest_play(struct sysroot *root, const struct verbs *verbs,
			    const struct probe_request *request);
