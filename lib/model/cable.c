/* SPDX-License-Identifier: MIT */
#include "lib/model/cable.h"

#include <inttypes.h>

const char *cable_text(struct arena *arena, const struct cable *cable)
{
	if (!cable->switch_guid)
		return NULL;
	if (!*cable->switch_name)
		return text_format(arena, "switch 0x%016" PRIx64 " port %d", cable->switch_guid,
				   cable->switch_port);
	return text_format(arena, "%s port %d", text_printable(arena, cable->switch_name),
			   cable->switch_port);
}
