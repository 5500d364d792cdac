/* SPDX-License-Identifier: MIT */
/*
 * A job's findings in the node's log. syslog(3) would share its state and its lock with slurmstepd,
 * and would hold the job while the log is stuck. Here a line that does not fit is dropped.
 */
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include "lib/base/record.h"
#include "spank/plugin.h"

void syslog_connect(struct plugin *plugin)
{
	const struct sockaddr_un log = { .sun_family = AF_UNIX, .sun_path = "/dev/log" };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd > 0 && connect(fd, (const struct sockaddr *)&log, sizeof(log)) == 0)
		plugin->syslog = fd;
	else if (fd >= 0)
		close(fd);
}

void syslog_finding(struct plugin *plugin, const struct finding *finding)
{
	struct arena *arena = &plugin->arena;
	const char *user = environment_get(step_environment(plugin), "SLURM_JOB_USER");
	uid_t uid = (uid_t)-1;

	if (!plugin->syslog)
		return;
	spank_get_item(plugin->spank, S_JOB_UID, &uid);

	const char *line = text_format(
		arena, "<%d>slurm-ib: job=%u step=%s uid=%u user=%.64s id=%s %s",
		LOG_DAEMON | (finding->severity == SEVERITY_CRITICAL ? LOG_ERR : LOG_WARNING),
		plugin->job_id,
		step_is_batch(plugin->step_id) ? "batch"
					       : text_format(arena, "%u", plugin->step_id),
		uid, text_printable(arena, record_escape(arena, user ? user : "", "=")),
		finding_name(finding->id), finding->message);
	send(plugin->syslog, line, strlen(line), MSG_NOSIGNAL);
}
