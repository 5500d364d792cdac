/* SPDX-License-Identifier: MIT */
#include "lib/model/cable.h"

#include <inttypes.h>

#include "lib/base/number.h"

/* A managed switch says "MF0;NAME:MODEL/U1", and a blade of a chassis "MF0;NAME:MODEL/L05/U1". */
static const char *own_name(struct arena *arena, const char *description)
{
	const char *name = text_after(description, "MF0;");
	const char *model = name ? strchr(name, ':') : NULL;

	if (!model)
		return strstr(description, "Mellanox Technologies") ? "" : description;

	const char *place = strchrnul(model, '/');
	return text_format(arena, "%.*s%s", (int)(model - name), name,
			   text_is(place, "/U1") ? "" : place);
}

const char *cable_switch(struct arena *arena, const struct cable *cable)
{
	char *name = text_format(arena, "%s",
				 text_printable(arena, own_name(arena, cable->switch_name)));

	/* These have a meaning in a drain reason. */
	for (char *at = name; (at = strpbrk(at, "()[]\""));)
		*at = '_';
	return *name ? name : text_format(arena, "switch 0x%016" PRIx64, cable->switch_guid);
}

const char *cable_text(struct arena *arena, const struct cable *cable)
{
	if (!cable->switch_guid)
		return NULL;
	return text_format(arena, "%s port %d", cable_switch(arena, cable), cable->switch_port);
}

const char *cable_text_switch(struct arena *arena, const char *text, int *port)
{
	/* The name may hold that word too. */
	for (const char *at = text; at && (at = strstr(at, " port ")); at++)
		if (number_parse_int(at + strlen(" port "), UINT8_MAX, port) == 0)
			return text_slice(arena, text, (size_t)(at - text));
	return NULL;
}

static const struct {
	const char *name;
	double lane_rate;
} speeds[] = { { "?", 0 },    { "SDR", 2.5 }, { "DDR", 5 },   { "QDR", 10 }, { "FDR", 14 },
	       { "EDR", 25 }, { "HDR", 50 },  { "NDR", 100 }, { "XDR", 200 } };

static size_t speed_index(struct link_mode mode)
{
	return (size_t)mode.speed < LENGTH(speeds) ? (size_t)mode.speed : 0;
}

const char *link_mode_text(struct arena *arena, struct link_mode mode)
{
	return text_format(arena, "%dX %s", mode.lanes, speeds[speed_index(mode)].name);
}

double link_mode_rate(struct link_mode mode)
{
	return mode.lanes * speeds[speed_index(mode)].lane_rate;
}

const char *const error_names[] = { "symbol errors", "receive errors", "error recoveries",
				    "integrity errors", "overrun errors" };

int64_t errors_allowed(enum far_counter counter, int64_t seconds)
{
	int64_t minutes = seconds / MINUTE + 1;

	if (counter == FAR_SYMBOL)
		return SYMBOL_ERRORS_AN_HOUR * (seconds > HOUR ? minutes : HOUR / MINUTE) /
		       (HOUR / MINUTE);
	if (counter == FAR_RECEIVE)
		return RECEIVE_ERRORS_A_MINUTE * minutes;
	return counter == FAR_RECOVERY ? RECOVERIES_A_MINUTE * minutes : 0;
}

void cable_count_errors(struct far_errors *errors, const int counts[FAR_COUNTERS], int64_t now)
{
	bool comparable = errors->sampled && errors->sampled <= now;

	if (!comparable || now - errors->symbols_since > HOUR) {
		errors->symbols = 0;
		errors->symbols_since = comparable ? errors->sampled : now;
	}
	for (enum far_counter i = 0; comparable && i < FAR_COUNTERS; i++) {
		int rise = counts[i] - errors->counts[i];

		if (rise <= 0)
			continue;
		if (i == FAR_SYMBOL)
			rise = errors->symbols += rise;
		if (rise > errors_allowed(i, now - errors->sampled)) {
			errors->excess_at = now;
			errors->excess_of = i;
			errors->excess = rise;
		}
	}
	memcpy(errors->counts, counts, sizeof(errors->counts));
	errors->sampled = now;
}

void cable_forget_condition(struct cable *cable)
{
	cable->mode = cable->best_mode = (struct link_mode){ 0 };
	cable->errors = (struct far_errors){ 0 };
	cable->cut_off = false;
	cable->manager_asked = cable->silent_since = cable->due_at = 0;
	cable->misses = 0;
	cable->walk_due = true;
	if (cable->obstacle == OBSTACLE_NO_QP0)
		cable->obstacle = OBSTACLE_NONE;
}
