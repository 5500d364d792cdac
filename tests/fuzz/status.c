/* SPDX-License-Identifier: MIT */
/* The target for what slurm-ib status reads. */
#include "tests/fuzz/fuzz.h"

#include "cli/status/rows.h"
#include "lib/base/hosts.h"

/* Each node is in one printable row, whose host list names it, and once in the topology. */
void fuzz_status(struct arena *arena, const struct contents *input)
{
	struct members all = members_parse(arena, input->bytes);
	size_t in_rows = 0, placed = 0;

	cluster_judge(arena, &all, 1800000000);

	struct rows rows = rows_of(arena, &all);
	FOR_EACH (row, &rows) {
		const char *list = members_fold(arena, &row->members);

		expect_printable(arena, row->detail);
		EXPECT(!hosts_problem(list));
		FOR_EACH (member, &row->members)
			EXPECT(strlen((*member)->name) > 255 || hosts_match(list, (*member)->name));
		in_rows += row->members.count;
	}

	FOR_EACH (member, &all)
		FOR_EACH (port, &(*member)->ports)
			EXPECT(port->finding.subject && port->switch_port <= UINT8_MAX &&
			       port->since >= 0);

	struct topology topology = topology_of(arena, &all);
	FOR_EACH (group, &topology)
		placed += group->count;
	EXPECT(in_rows == all.count && placed + topology.unplaced.count == all.count);
}
