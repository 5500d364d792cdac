/* SPDX-License-Identifier: MIT */
#include "lib/state/saved_jobs.h"

#define F(member) FIELD(struct watched_job, member)
static const struct field job_fields[] = { F(id),	F(node_count), F(started), F(since),
					   F(was_told), F(ended),      F(changes), F(confirmed),
					   F(claimed),	F(tried),      F(problem), { 0 } };

static const struct field list_fields[] = { FIELD(struct watched_jobs, recorded_since),
					    FIELD(struct watched_jobs, has_inherited),
					    { 0 } };

struct watched_jobs jobs_parse(struct arena *arena, const struct strings *lines)
{
	struct watched_jobs jobs = { 0 };
	bool has_job = false; /* that the incidents belong to */

	FOR_EACH (line, lines) {
		struct watched_job job = { 0 };
		struct incident incident = { 0 };

		if (record_is(*line, "jobs"))
			record_read(arena, *line, list_fields, &jobs);
		if (record_is(*line, "job")) {
			has_job = record_read(arena, *line, job_fields, &job) == 0 && job.id;
			if (has_job)
				PUSH(arena, &jobs, job);
		}
		if (has_job && record_is(*line, "incident") &&
		    record_read(arena, *line, incident_fields, &incident) == 0 && incident.id &&
		    incident.at && incident.detail)
			PUSH(arena, &jobs.at[jobs.count - 1].incidents, incident);
	}
	return jobs;
}

const char *jobs_format(struct arena *arena, const struct watched_jobs *jobs)
{
	struct text text = { 0 };

	record_add(arena, &text, "jobs", list_fields, jobs);
	FOR_EACH (job, jobs) {
		record_add(arena, &text, "job", job_fields, job);
		FOR_EACH (incident, &job->incidents)
			record_add(arena, &text, "incident", incident_fields, incident);
	}
	return text.at;
}
