/* SPDX-License-Identifier: MIT */
/* PMIx ignores its own time limits when a rank is frozen, so nothing here blocks on a peer. */
#include "cli/ucx/job.h"

#include <pmix.h>
#include <stdatomic.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"

static const double nap_seconds = 0.001;
static const double output_seconds = 1;

/* PMIx's thread fills it in, maybe long after the deadline: the arena outlives that. */
struct reply {
	pmix_proc_t from;
	pmix_info_t directive;
	pmix_status_t status;
	struct contents value;
	atomic_bool done;
};

static pmix_proc_t self;

static pmix_value_t *get_known(pmix_rank_t rank, const char *key, pmix_data_type_t type)
{
	pmix_proc_t proc = self;
	pmix_value_t *value = NULL;
	pmix_info_t local = { 0 };

	proc.rank = rank;
	PMIX_INFO_LOAD(&local, PMIX_OPTIONAL, &(bool){ true }, PMIX_BOOL);
	return PMIx_Get(&proc, key, &local, 1, &value) == PMIX_SUCCESS && value->type == type
		       ? value
		       : NULL;
}

const char *job_join(struct job *job)
{
	pmix_status_t status = PMIx_Init(&self, NULL, 0);

	if (status != PMIX_SUCCESS)
		return PMIx_Error_string(status);

	const pmix_value_t *size = get_known(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32);
	if (!size)
		return "it does not know the step's size";
	job->rank = (int)self.rank;
	job->size = (int)size->data.uint32;
	return NULL;
}

void job_leave(void)
{
	PMIx_Finalize(NULL, 0);
}

void job_abort(int status)
{
	clock_sleep(output_seconds); /* Slurm drops what it has not yet passed on */
	PMIx_Abort(status, "slurm-ib ping lost a rank", NULL, 0);
}

void job_offer(struct job *job, const char *key, const void *bytes, size_t length)
{
	pmix_value_t value = { .type = PMIX_BYTE_OBJECT, .data.bo = { (char *)bytes, length } };

	if (PMIx_Put(PMIX_GLOBAL, key, &value) != PMIX_SUCCESS || PMIx_Commit() != PMIX_SUCCESS)
		job->broken = true;
}

static void on_fence(pmix_status_t status, void *context)
{
	struct reply *reply = context;

	reply->status = status;
	reply->done = true;
}

static void on_value(pmix_status_t status, pmix_value_t *value, void *context)
{
	struct reply *reply = context;

	if (status == PMIX_SUCCESS && value && value->type == PMIX_BYTE_OBJECT &&
	    (reply->value.bytes = calloc(value->data.bo.size + 1, 1))) {
		reply->value.length = value->data.bo.size;
		memcpy(reply->value.bytes, value->data.bo.bytes, reply->value.length);
	}
	on_fence(status, reply);
}

static bool succeeds(const struct job *job, const struct reply *reply, double deadline)
{
	while (!reply->done && clock_now() < deadline) {
		job->idle(job->idle_context);
		clock_sleep(nap_seconds);
	}
	return reply->done && reply->status == PMIX_SUCCESS;
}

void job_wait(const struct job *job, double deadline)
{
	succeeds(job, &(struct reply){ 0 }, deadline);
}

/* It always collects data: in a step smaller than TreeWidth, Slurm's bare fence waits for none. */
void job_meet(struct job *job, double deadline)
{
	struct reply *reply = arena_alloc(job->arena, 1, sizeof(*reply));

	if (job->broken)
		return;
	PMIX_INFO_LOAD(&reply->directive, PMIX_COLLECT_DATA, &(bool){ true }, PMIX_BOOL);

	pmix_status_t status = PMIx_Fence_nb(NULL, 0, &reply->directive, 1, on_fence, reply);
	if (status != PMIX_OPERATION_SUCCEEDED)
		job->broken = status != PMIX_SUCCESS || !succeeds(job, reply, deadline);
}

struct contents *job_fetch(struct job *job, const char *key, int count, double deadline)
{
	struct reply *replies = arena_alloc(job->arena, (size_t)count, sizeof(*replies));
	struct contents *values = arena_alloc(job->arena, (size_t)count, sizeof(*values));

	for (int rank = 0; rank < count; rank++) {
		struct reply *reply = &replies[rank];

		reply->from = self;
		reply->from.rank = (pmix_rank_t)rank;
		if (PMIx_Get_nb(&reply->from, key, NULL, 0, on_value, reply) != PMIX_SUCCESS)
			on_fence(PMIX_ERROR, reply);
	}
	for (int rank = 0; rank < count; rank++)
		if (succeeds(job, &replies[rank], deadline))
			values[rank] = replies[rank].value;
	return values;
}

const char *job_host(const struct job *job, int rank)
{
	const pmix_value_t *host = get_known((pmix_rank_t)rank, PMIX_HOSTNAME, PMIX_STRING);

	return host ? host->data.string : text_format(job->arena, "rank-%d", rank);
}
