/* SPDX-License-Identifier: MIT */
#include "cli/ucx/worker.h"

#include <stdlib.h>

#include "cli/ping/lanes.h"

/* What UCX prints about the endpoint, or without one about the context. 1.13 has no other way. */
static const char *describe(const struct worker *worker, ucp_ep_h endpoint)
{
	char *printed = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&printed, &length);

	if (!stream)
		return "";
	if (endpoint)
		ucp_ep_print_info(endpoint, stream);
	else
		ucp_context_print_info(worker->context, stream);
	fclose(stream);

	const char *kept = printed ? text_slice(worker->arena, printed, length) : "";
	free(printed);
	return kept;
}

static ucs_status_t open_context(struct worker *worker, const char *port)
{
	ucp_params_t wanted = { .field_mask = UCP_PARAM_FIELD_FEATURES,
				.features = UCP_FEATURE_TAG };
	ucp_config_t *config;
	ucs_status_t status = ucp_config_read(NULL, NULL, &config);

	if (status != UCS_OK)
		return status;
	if (port)
		status = ucp_config_modify(config, "NET_DEVICES", port);
	if (status == UCS_OK)
		status = ucp_init(&wanted, config, &worker->context);
	ucp_config_release(config);
	return status;
}

const char *worker_open(struct worker *worker, const char *port)
{
	ucp_worker_params_t wanted = { .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
				       .thread_mode = UCS_THREAD_MODE_SINGLE };
	ucs_status_t status = open_context(worker, port);

	if (status == UCS_OK)
		status = ucp_worker_create(worker->context, &wanted, &worker->ucp);
	if (status == UCS_OK)
		status = ucp_worker_get_address(worker->ucp, &worker->address,
						&worker->address_length);
	if (status != UCS_OK)
		return ucs_status_string(status);
	worker->rdma_ports = lanes_rdma_ports(worker->arena, describe(worker, NULL));
	return NULL;
}

void worker_close(struct worker *worker)
{
	if (worker->address && !worker->abandoned) {
		ucp_worker_release_address(worker->ucp, worker->address);
		ucp_worker_destroy(worker->ucp);
		ucp_cleanup(worker->context);
	}
	*worker = (struct worker){ .arena = worker->arena };
}

void worker_progress(void *worker)
{
	const struct worker *self = worker;

	if (self->ucp)
		ucp_worker_progress(self->ucp);
}

static void on_failure(void *failed, ucp_ep_h endpoint, ucs_status_t status)
{
	(void)endpoint;
	(void)status;
	*(bool *)failed = true;
}

/*
 * The handler keeps UCX from aborting when a link breaks. UCP_ERR_HANDLING_MODE_PEER is not asked
 * for: it rules out transports and protocols that an MPI job would use.
 */
ucp_ep_h worker_connect(struct worker *worker, const void *address, bool *failed)
{
	ucp_ep_params_t wanted = {
		.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER,
		.address = address,
		.err_handler.cb = on_failure,
	};
	ucp_ep_h endpoint;

	wanted.err_handler.arg = failed;
	return ucp_ep_create(worker->ucp, &wanted, &endpoint) == UCS_OK ? endpoint : NULL;
}

const char *worker_lanes(const struct worker *worker, ucp_ep_h endpoint)
{
	return lanes_of_endpoint(worker->arena, describe(worker, endpoint));
}
