/* SPDX-License-Identifier: MIT */
#include "lib/model/card_events.h"

enum {
	EVENTS_MAX = 1024
};

struct card_log card_log_of(const struct card_events *events, const char *address)
{
	const struct card_event *timeout = NULL;
	struct card_log log = { 0 };

	FOR_EACH (event, events) {
		if (!text_is(event->address, address))
			continue;
		if (event->kind == CARD_FAULT) {
			log.fault = event;
		} else if (event->kind == CARD_COMMAND_TIMEOUT) {
			timeout = event;
		} else if (event->kind == CARD_DEGRADED) {
			log.degraded = event;
		} else if (event->kind != CARD_STARTED || log.fault || timeout) {
			log.recovery = event;
			log.fault = event->kind == CARD_COMMAND_RECOVERED ? log.fault : NULL;
			timeout = NULL;
		}
	}
	if (timeout && (!log.fault || timeout > log.fault))
		log.fault = timeout;
	return log;
}

void card_events_add(struct arena *arena, struct card_events *events,
		     const struct card_event *event)
{
	struct card_event *same = NULL;

	FOR_EACH (earlier, events)
		if (earlier->kind == event->kind && text_is(earlier->address, event->address))
			same = earlier;
	/* Only the first start after a fault is its recovery. */
	if (same && event->kind == CARD_STARTED && !card_log_of(events, event->address).fault)
		return;
	if (same)
		memmove(same, same + 1,
			(size_t)(events->at + --events->count - same) * sizeof(*same));
	if (events->count < EVENTS_MAX)
		PUSH(arena, events, *event);
}
