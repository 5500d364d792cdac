// SPDX-License-Identifier: MIT
/*
 * A UCX client and server that meet by IP address, as Dask and Spark do. Under srun, task 0
 * listens and task 1 sends it a word. Usage: ucx-connect SERVER_ADDRESS
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#define LISTENING "ucx-connect.listening"
#define RECEIVED "ucx-connect.received"

static ucp_worker_h worker;

static void check(ucs_status_t status, const char *what)
{
	if (status != UCS_OK)
		errx(1, "cannot %s: %s", what, ucs_status_string(status));
}

static void finish(ucs_status_ptr_t request, const char *what)
{
	if (!UCS_PTR_IS_PTR(request)) {
		check(UCS_PTR_STATUS(request), what);
		return;
	}
	while (ucp_request_check_status(request) == UCS_INPROGRESS)
		ucp_worker_progress(worker);
	check(ucp_request_check_status(request), what);
}

/* The two tasks share an empty working directory, and keep in step through files there. */
static void announce(const char *file)
{
	FILE *stream = fopen(file, "w");

	if (!stream || fclose(stream))
		err(1, "cannot write %s", file);
}

static void await(const char *file)
{
	while (access(file, F_OK)) {
		ucp_worker_progress(worker);
		usleep(1000);
	}
}

static void accept_client(ucp_conn_request_h request, void *endpoint)
{
	ucp_ep_params_t params = { .field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST,
				   .conn_request = request };

	check(ucp_ep_create(worker, &params, endpoint), "accept");
}

static void serve(ucs_sock_addr_t address)
{
	ucp_ep_h endpoint = NULL;
	ucp_listener_params_t params = { .field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR |
						       UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
					 .sockaddr = address,
					 .conn_handler = { accept_client, &endpoint } };
	ucp_request_param_t whole = { .op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
				      .flags = UCP_STREAM_RECV_FLAG_WAITALL };
	ucp_listener_h listener;
	char word[6] = "";
	size_t length;

	check(ucp_listener_create(worker, &params, &listener), "listen");
	announce(LISTENING);
	while (!endpoint)
		ucp_worker_progress(worker);
	finish(ucp_stream_recv_nbx(endpoint, word, 5, &length, &whole), "receive");
	printf("the server received %s\n", word);
	announce(RECEIVED);
}

static void send_word(ucs_sock_addr_t address)
{
	ucp_ep_params_t params = { .field_mask =
					   UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR,
				   .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
				   .sockaddr = address };
	ucp_ep_h endpoint;

	await(LISTENING);
	check(ucp_ep_create(worker, &params, &endpoint), "connect");
	finish(ucp_stream_send_nbx(endpoint, "hello", 5, &(ucp_request_param_t){ 0 }), "send");
	await(RECEIVED);
}

int main(int argc, char **argv)
{
	/* An earlier job's port may still be in TIME_WAIT. */
	const char *job = getenv("SLURM_JOB_ID");
	uint16_t port = (uint16_t)(13337 + strtoul(job ? job : "0", NULL, 10) % 10000);
	struct sockaddr_in server = { .sin_family = AF_INET, .sin_port = htons(port) };
	ucs_sock_addr_t address = { (struct sockaddr *)&server, sizeof(server) };
	ucp_params_t params = { .field_mask = UCP_PARAM_FIELD_FEATURES,
				.features = UCP_FEATURE_STREAM };
	const char *task = getenv("SLURM_PROCID");
	ucp_context_h context;

	if (argc != 2 || !task || inet_pton(AF_INET, argv[1], &server.sin_addr) != 1)
		errx(2, "usage: srun -n2 ucx-connect SERVER_ADDRESS");
	check(ucp_init(&params, NULL, &context), "start UCX");
	check(ucp_worker_create(context, &(ucp_worker_params_t){ 0 }, &worker), "make a worker");
	if (strcmp(task, "0") == 0)
		serve(address);
	else
		send_word(address);
	return 0;
}
